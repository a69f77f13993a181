package query

import (
	"fmt"
	"slices"

	"toolctl/definitions"
	"toolctl/definitions/jsonvalue"
	"toolctl/definitions/sqltext"
	"toolctl/loaders/source"
	"toolctl/runner/internal/job"
	"toolctl/validation"
)

// maxParameters is what every database can bind in one statement.
const maxParameters = 32766

// Parsed is what a statement's text says on one kind of database.
type Parsed struct {
	text                   string
	kind                   definitions.Kind
	parts, names           []string
	isQuery, leavesNoState bool
}

// ParseText finds a statement's parameters.
func ParseText(text string, kind definitions.Kind) (*Parsed, error) {
	parts, names, err := sqltext.Split(text, kind)
	return &Parsed{text, kind, parts, names, sqltext.OnlyReads(text, kind), sqltext.LeavesNoSessionState(text, kind)}, err
}

// Bind gets each parameter's value by its name and the text before it. It gives a list that stands alone in IN (...) a
// parameter for each item.
func (p *Parsed) Bind(call *job.Call, valueOf func(name, before string) (any, *definitions.Value, error)) (source.Statement, error) {
	kind, parts := p.kind, p.parts
	s := source.Statement{Text: p.text, Parts: []string{parts[0]}, Modifies: call.Tool.Operation.Modifies(), IsQuery: p.isQuery, LeavesNoSessionState: p.leavesNoState}
	for i, name := range p.names {
		value, declared, err := valueOf(name, parts[i])
		if err != nil {
			return s, err
		}
		items, isList := value.([]any)
		ifEmpty, inList := "", false
		if isList {
			ifEmpty, inList = sqltext.InList(parts[i], parts[i+1], kind)
		}
		switch {
		case !inList:
			s.Parameters, s.Parts = append(s.Parameters, parameter(name, value, declared)), append(s.Parts, parts[i+1])
		case len(items) == 0:
			s.Parts[len(s.Parts)-1] += ifEmpty
		case len(s.Parameters)+len(items) > maxParameters:
			return s, validation.Violate(name, "A statement takes at most %d values in all. Give fewer items at a time.", maxParameters)
		default:
			for _, item := range items {
				s.Parameters, s.Parts = append(s.Parameters, parameter(name, item, declared.Item())), append(s.Parts, ",")
			}
			s.Parts[len(s.Parts)-1] = parts[i+1]
		}
	}
	if s.Modifies {
		s.Secrets = call.Secrets()
		s.BindsSecret = slices.ContainsFunc(s.Parameters, func(p source.Parameter) bool { return source.HoldsSecret(p.Value, s.Secrets) })
	}
	return s, nil
}

// lookUp finds the value that a parameter names. An entity stands for its ID.
func lookUp(call *job.Call, name string) (value any, declared *definitions.Value, err error) {
	placeholder := &definitions.Placeholder{Path: call.Tool.Query.ParameterPath(name, call.Tool.Inputs)}
	if placeholder.Path == nil {
		return nil, nil, fmt.Errorf("The parameter :%s names no input.", name)
	}
	declared = declaration(call.Tool, placeholder.Path)
	value, err = call.Scope.CheckedValue(placeholder)
	return validation.ReplaceEntities(declared, value, func(e *definitions.Entity) any { return jsonvalue.NullIfEmpty(e.ID) }), declared, err
}

func declaration(tool *definitions.Tool, path []string) *definitions.Value {
	declared := tool.Inputs.AsMap()
	for i, part := range path {
		if i > 0 {
			declared = declared.Member(part)
		} else if part == definitions.LoopItem {
			declared = tool.Query.Item
		}
	}
	return declared
}

func parameter(name string, value any, declared *definitions.Value) source.Parameter {
	if declared.IsEntity() {
		return source.Parameter{Name: name, Value: value, Type: definitions.TypeString}
	}
	return source.Parameter{Name: name, Value: value, Type: declared.Type}
}

// instants returns the members of a tool's rows that it declares as date-times.
func instants(tool *definitions.Tool) (names []string) {
	for _, output := range tool.Outputs {
		for _, column := range output.Leaf().Properties {
			if column.Type == definitions.TypeDatetime {
				names = append(names, column.Name)
			}
		}
	}
	return names
}
