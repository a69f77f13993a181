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
			value, err = p.read(name, jsonvalue.AsText(value), text, before)
		}
		return value, &definitions.Value{Type: definitions.TypeAny}, err
	})
}

// read gives a pair's text the type that its place in a statement calls for. PostgreSQL finds that by itself.
func (p *parameters) read(name, value, statement, before string) (any, error) {
	ambiguous := func(kind string) error {
		return validation.Violate(ParamsInput+"."+name, `This may be %s or text. Write %s:=%s or %[2]s:='"%[3]s"'.`, kind, name, value)
	}
	follows := func(pattern string) bool { return regexp.MustCompile(`(?i)` + pattern + `\s*$`).MatchString(before) }
	switch {
	case p.kind == sqltext.PostgreSQL:
	case value == "true" || value == "false": // which as text would be zero
		return nil, ambiguous("a boolean")
	case !regexp.MustCompile(`^-?(0|[1-9]\d{0,17})(\.\d+)?$`).MatchString(value):
	case follows(`\b(LIMIT|OFFSET)`):
		return json.Number(value), nil
	case p.kind == sqltext.MySQL: // it converts text wherever it needs a number, but would compare a text column with one as a number

	// SQLite converts a value only for a column, and otherwise sorts any text above every number.
	case meetsColumn(statement, before) || sqltext.FirstKeyword(statement, p.kind) == "INSERT" && follows(`(^\s*,|VALUES\s*\((.*,)?|\)\s*,\s*\()`):
		if !strings.Contains(value, ".") || !strings.HasSuffix(value, "0") && len(value) < len("1234567890.123456") { // or a text column would lose digits
			return json.Number(value), nil
		}
	case computesText(statement):
		return nil, ambiguous("a number")
	default:
		return json.Number(value), nil
	}
	return value, nil
}

// meetsColumn reports whether the parameter after some text is assigned to a column, or compared with one, and not with an alias.
func meetsColumn(statement, before string) bool {
	found := regexp.MustCompile(`(?i)(^\s*,|[(,]|\b(WHERE|AND|OR|ON|SET|WHEN))\s*(\w+\.)?"?(\w+)"?\s*([<>=!]+|\bIN\s*\()\s*$`).FindStringSubmatch(before)
	return found != nil && !regexp.MustCompile(`(?i)(\bAS\s|\))\s*"?`+found[4]+`\b`).MatchString(statement)
}

// computesText reports whether a statement of SQLite has an expression whose value may be digits as text.
func computesText(statement string) bool {
	functions := []string{
		"CAST", "CHAR", "CONCAT", "CONCAT_WS", "DATE", "DATETIME", "FORMAT", "GROUP_CONCAT", "HEX", "LOWER", "LTRIM", "PRINTF", "QUOTE", "REPLACE", "RTRIM",
		"STRFTIME", "SUBSTR", "SUBSTRING", "TIME", "TRIM", "UPPER", "COALESCE", "IFNULL", "JSON_EXTRACT",
	}
	return strings.Contains(statement, "||") || strings.Contains(statement, "->") ||
		slices.ContainsFunc(sqltext.Calls(statement, sqltext.SQLite), func(name string) bool { return slices.Contains(functions, name) })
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
