// Package query is the handler behind `sql`.
package query

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"toolctl/definitions"
	"toolctl/loaders"
	"toolctl/loaders/source"
	"toolctl/runner/internal/job"
	"toolctl/runner/internal/placeholders"
	"toolctl/validation"
)

// maxParameters is what every database can bind in one statement.
const maxParameters = 32766

// Prepare binds a call's inputs to its statement. It connects to nothing.
func Prepare(_ context.Context, call *job.Call) (*job.Plan, error) {
	query, sources := call.Tool.Query, call.Access.Sources
	kind, err := sources.Kind(query.Source)
	if err != nil {
		return nil, err
	}
	statement, err := bind(call, kind)
	if err != nil {
		return nil, err
	}
	return &job.Plan{Run: func(ctx context.Context) (job.Reply, error) {
		var rows source.RowMaps
		count, err := sources.Execute(ctx, query.Source, statement, &rows)
		if errors.Is(err, definitions.ErrTooLarge) {
			return job.Reply{}, job.BadOutput("The rows are more than the limit of 64 MiB. Select fewer.")
		}
		outputs := map[string]any{query.Rows: rows.List(), query.Affected: json.Number(strconv.FormatInt(count, 10))}
		delete(outputs, "")
		return job.Reply{Outputs: outputs, Columns: job.Columns{query.Rows: rows.Columns()}}, err
	}}, nil
}

// Parse has the database check a tool's statement, and runs nothing.
func Parse(ctx context.Context, sources *loaders.Sources, tool *definitions.Tool) error {
	kind, err := sources.Kind(tool.Query.Source)
	if err != nil {
		return err
	}
	parts, names, err := tool.Query.Split(kind)
	if err != nil {
		return err
	}
	statement := source.Statement{Parts: parts}
	for i, name := range names {
		declared := declaration(tool, strings.Split(name, "."))
		if _, inList := definitions.InList(parts[i], parts[i+1], kind); inList && declared.Items != nil {
			declared = declared.Items
		}
		statement.Parameters = append(statement.Parameters, parameter(nil, declared))
	}
	return sources.Parse(ctx, tool.Query.Source, statement)
}

// bind gives a list that stands alone in IN (...) a parameter for each item.
func bind(call *job.Call, kind definitions.Kind) (source.Statement, error) {
	query := call.Tool.Query
	parts, names, err := query.Split(kind)
	if err != nil {
		return source.Statement{}, fmt.Errorf("The source '%s' is %s, which cannot take this statement. %w", query.Source, kind, err)
	}
	s := source.Statement{Parts: []string{parts[0]}, Modifies: call.Tool.Operation.Modifies(), WantsRows: query.Rows != ""}
	for i, name := range names {
		value, declared, err := lookUp(call, strings.Split(name, "."))
		if err != nil {
			return s, err
		}
		items, isList := value.([]any)
		ifEmpty, inList := "", false
		if isList {
			ifEmpty, inList = definitions.InList(parts[i], parts[i+1], kind)
		}
		switch {
		case !inList:
			s.Parameters, s.Parts = append(s.Parameters, parameter(value, declared)), append(s.Parts, parts[i+1])
		case len(items) == 0:
			s.Parts[len(s.Parts)-1] += ifEmpty
		case len(s.Parameters)+len(items) > maxParameters:
			return s, validation.Violate(name, "A statement takes at most %d values in all. Give fewer items at a time.", maxParameters)
		default:
			for _, item := range items {
				s.Parameters, s.Parts = append(s.Parameters, parameter(item, declared.Item())), append(s.Parts, ",")
			}
			s.Parts[len(s.Parts)-1] = parts[i+1]
		}
	}
	return s, nil
}

// lookUp finds the value that a parameter names. An entity stands for its ID.
func lookUp(call *job.Call, path []string) (value any, declared *definitions.Value, err error) {
	if call.Tool.Inputs.Get(path[0]) == nil {
		return nil, nil, fmt.Errorf("The parameter :%s names no input.", path[0])
	}
	scope := placeholders.Scope{"inputs": call.Inputs}
	placeholder := &definitions.Placeholder{Path: append([]string{"inputs"}, path...)}
	declared = declaration(call.Tool, path)
	value = validation.ReplaceEntities(declared, scope.Value(placeholder), func(e *definitions.Entity) any { return definitions.NullIfEmpty(e.ID) })
	return value, declared, scope.CheckFields(definitions.Template{{Placeholder: placeholder}})
}

func declaration(tool *definitions.Tool, path []string) *definitions.Value {
	declared := tool.Inputs.AsMap()
	for _, part := range path {
		declared = declared.Member(part)
	}
	return declared
}

func parameter(value any, declared *definitions.Value) source.Parameter {
	if declared.IsEntity() {
		return source.Parameter{Value: value, Type: definitions.TypeString}
	}
	return source.Parameter{Value: value, Type: declared.Type}
}
