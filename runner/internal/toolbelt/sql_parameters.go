package toolbelt

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"

	"toolctl/definitions"
	"toolctl/definitions/jsonvalue"
	"toolctl/definitions/sqltext"
	"toolctl/loaders/source"
	"toolctl/runner/internal/query"
	"toolctl/validation"
)

// parameters are the values for the :names of a script, which no manifest gives a type.
type parameters struct {
	kind    definitions.Kind
	values  map[string]any
	untyped map[string]int // by name, how many pairs have given it as plain text
	used    map[string]bool
}

func (c *call) newParameters(kind definitions.Kind) *parameters {
	p := &parameters{kind: kind, untyped: map[string]int{}, used: map[string]bool{}}
	p.values, _ = c.Inputs[ParamsInput].(map[string]any)
	for _, argument := range c.Arguments {
		path, value := nameAndValue(argument)
		if name, isParameter := strings.CutPrefix(path, ParamsInput+"."); isParameter {
			_, isPair := argument.(validation.Pair)
			if _, isUntyped := value.(jsonvalue.Untyped); !isUntyped {
				p.untyped[name] = 0
			} else if p.untyped[name]++; !isPair { // a cell overrides a pair
				p.untyped[name] = 1
			}
		}
	}
	return p
}

func (p *parameters) bind(c *call, text string) (source.Statement, error) {
	parsed, err := query.ParseText(text, p.kind)
	if err != nil {
		return source.Statement{}, validation.Violate(SQLInput, "%v", err)
	}
	keyword := sqltext.FirstKeyword(text, p.kind)
	return parsed.Bind(c.Call, func(name, before string) (any, *definitions.Value, error) {
		path := ParamsInput + "." + name
		value, given := validation.Lookup(p.values, strings.Split(name, "."))
		root, _, _ := strings.Cut(name, ".")
		switch p.used[root] = true; {
		case !given:
			return nil, nil, validation.Violate(path, "The statement has :%s, which needs a value.", name)
		case p.untyped[name] > 1:
			return nil, nil, validation.Violate(path, "It is given twice. For a list, as in IN (:%s), write %[1]s:='[1, 2]'.", name)
		case p.untyped[name] == 1:
			value, err = p.read(name, jsonvalue.AsText(value), keyword, sqltext.Words(before, p.kind))
		}
		return value, &definitions.Value{Type: definitions.TypeAny}, err
	})
}

// read gives a pair's text the type with which it means what it would as a literal. PostgreSQL finds that by itself.
func (p *parameters) read(name, text, keyword string, before []string) (any, error) {
	last := strings.Join(before[max(len(before)-2, 0):], " ")
	isNumber := regexp.MustCompile(`^-?(0|[1-9]\d{0,17})(\.\d+)?$`).MatchString(text) && len(text) <= len("-123456789012345678")
	switch {
	case p.kind == sqltext.PostgreSQL:
	case text == "true" || text == "false": // which as text would be zero
		return nil, validation.Violate(ParamsInput+"."+name, `This may be a boolean or text. Write %s:=%s or %[1]s:='"%[2]s"'.`, name, text)
	case !isNumber:
	case p.kind == sqltext.MySQL: // it converts text wherever it needs a number, but would compare a text column with one as a number
		if strings.HasSuffix(last, "LIMIT") || strings.HasSuffix(last, "OFFSET") {
			return json.Number(text), nil
		}
	case strings.Contains(text, ".") && (strings.HasSuffix(text, "0") || len(text) > 16) && (keyword == "INSERT" || strings.HasSuffix(last, "=") && last != ") ="):
		// As a number it would lose digits that a text column keeps, and a column of numbers converts it.
	default: // SQLite sorts any text above every number
		return json.Number(text), nil
	}
	return text, nil
}

// checkAllUsed finds a value whose name is misspelt in the statement, or that was meant as a flag.
func (p *parameters) checkAllUsed() error {
	for _, name := range slices.Sorted(maps.Keys(p.values)) {
		if !p.used[name] {
			return validation.Violate(ParamsInput+"."+name, "The SQL has no :%s. Use it there, or leave it out.", name)
		}
	}
	return nil
}

// declared returns a definition for each :name in a script.
func (s Script) declared() (params definitions.Values) {
	for _, statement := range s.Statements {
		_, names, _ := sqltext.Split(statement.Text, s.Kind)
		for _, name := range names {
			if name, _, _ = strings.Cut(name, "."); params.Get(name) == nil {
				params = append(params, &definitions.Value{Name: name, Label: name, Type: definitions.TypeAny, Optional: true})
			}
		}
	}
	return params
}
