// Package query is the handler behind `sql`.
package query

import (
	"context"
	"encoding/json"
	"fmt"
	"strconv"
	"sync/atomic"

	"toolctl/definitions"
	"toolctl/definitions/sqltext"
	"toolctl/loaders"
	"toolctl/loaders/source"
	"toolctl/runner/handler"
	"toolctl/runner/internal/job"
	"toolctl/runner/internal/placeholders"
	"toolctl/validation"
)

// Handler returns the handler of one statement.
func Handler(query *definitions.Query) job.Handler {
	return job.Handler{Prepare: new(handlerState).prepare, Transactional: true, Rows: query.Rows}
}

type handlerState struct {
	parsed atomic.Pointer[Parsed] // from the last call
}

// prepare binds a call's inputs to its statement. It connects to nothing.
func (h *handlerState) prepare(_ context.Context, call *job.Call) (*job.Prepared, error) {
	query, sources := call.Tool.Query, call.Access.Sources
	kind, err := sources.Kind(query.Source)
	if err != nil {
		return nil, err
	}
	text := h.parsed.Load()
	if text == nil || text.kind != kind {
		if text, err = ParseText(query.Text, kind); err != nil {
			return nil, fmt.Errorf("The source '%s' is %s, which cannot take this statement. %w", query.Source, kind, err)
		}
		h.parsed.Store(text)
	}
	statement, err := text.Bind(call, func(name, _ string) (any, *definitions.Value, error) { return lookUp(call, name) })
	if err != nil {
		return nil, err
	}
	statement.WantsRows, statement.Instants = query.Rows != "" || query.Row != "", instants(call.Tool)
	if query.Guard != nil {
		err = call.Scope.CheckFields(query.Guard.Else)
	}
	return &job.Prepared{Run: func(ctx context.Context) (job.Reply, error) { return run(ctx, call, statement) }}, err
}

// ErrTooManyRows is for rows that are held in memory.
const ErrTooManyRows job.TooMuchOutput = "The rows are more than the limit of 64 MiB. Select fewer, or stream them with --format=csv or jsonl."

func run(ctx context.Context, call *job.Call, statement source.Statement) (reply job.Reply, err error) {
	query := call.Tool.Query
	rows := call.RowsOf(query.Rows)
	rows.Room.Limit(ErrTooManyRows)
	var writer source.RowWriter = rows
	if query.Rows == "" {
		writer = &firstRow{RowWriter: writer}
	}
	count, err := call.Access.Sources.Execute(ctx, query.Source, statement, writer)
	switch {
	case err != nil:
		return reply, err
	case query.Guard != nil && (count < query.Guard.Min || count > query.Guard.Max):
		return reply, guardFailure(query.Guard, count, call.Scope)
	}
	first, _ := validation.Lookup(rows.List(), validation.Path{"0"})
	reply.Outputs = map[string]any{query.Rows: rows.List(), query.Row: first, query.Affected: json.Number(strconv.FormatInt(count, 10))}
	delete(reply.Outputs, "")
	reply.Columns = job.Columns{query.Rows: rows.Columns(), query.Row: rows.Columns()}
	return reply, nil
}

// firstRow drops every row but the first.
type firstRow struct {
	source.RowWriter
	written bool
}

func (f *firstRow) WriteRow(values []any) error {
	if f.written {
		return nil
	}
	f.written = true
	return f.RowWriter.WriteRow(values)
}

func guardFailure(guard *definitions.Guard, count int64, scope placeholders.Scope) error {
	if guard.Else != nil {
		return handler.Fail(handler.Input, "%s", placeholders.Fill(guard.Else, scope.Shown))
	}
	return handler.Fail(handler.Input, "The statement's count of rows is %d, and %s was expected.", count, guard)
}

// Parse has the database check a tool's statement, and runs nothing.
func Parse(ctx context.Context, sources *loaders.Sources, tool *definitions.Tool) error {
	kind, err := sources.Kind(tool.Query.Source)
	if err != nil {
		return err
	}
	parts, names, err := sqltext.Split(tool.Query.Text, kind)
	if err != nil {
		return err
	}
	statement := source.Statement{Parts: parts}
	for i, name := range names {
		declared := declaration(tool, tool.Query.ParameterPath(name, tool.Inputs))
		if _, inList := sqltext.InList(parts[i], parts[i+1], kind); inList && declared.Items != nil {
			declared = declared.Items
		}
		statement.Parameters = append(statement.Parameters, parameter(name, nil, declared))
	}
	return sources.Parse(ctx, tool.Query.Source, statement)
}
