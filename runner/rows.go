package runner

import (
	"errors"
	"slices"
	"strconv"
	"strings"
	"sync"

	"toolctl/definitions"
	"toolctl/loaders/source"
	"toolctl/runner/internal/job"
	"toolctl/validation"
)

// RowStream asks for the rows of a list one at a time, so that they need not fit in memory. A tool that gives them so
// leaves that output empty; any other returns it as usual. Each row has been checked, but the call may still fail after
// any of them.
type RowStream struct {
	Output string
	// Writer is called by tool_belt:entity_list, and by a `sql` tool that does not modify.
	Writer source.RowWriter
	// WriteItem, unless it is nil, is called for a program that has printed the list as JSON, with each item as it is shown.
	WriteItem func(item any) error
	// Flat gives an entity the columns _id and _bundle in place of _metadata, as in a table.
	Flat bool
	// Cells gives a field that holds JSON as JSON text, so that a batch reads it back as it was.
	Cells bool
	// Revisions adds the column _rev to such rows, if their entities can be updated.
	Revisions bool
	// Held says that the caller keeps the rows in memory, so that the limit on output still applies.
	Held bool
}

// StreamedOutput returns the output that the tool could give to a RowStream, or "".
func (t *Tool) StreamedOutput() string { return t.tool.Handler.Rows }

// newRowStream returns nil where the rows are needed whole: until a commit, by the message, to load entities, or
// because there may be too many.
func (c *call) newRowStream() *job.RowStream {
	if c.Rows == nil || c.Rows.Output != c.tool.Handler.Rows || c.tool.Program != nil && c.Rows.WriteItem == nil {
		return nil
	}
	list := c.tool.Outputs.Get(c.Rows.Output)
	shows := func(p *definitions.Placeholder) bool {
		return p.Path[0] == "outputs" && slices.Contains(p.Path, c.Rows.Output)
	}
	switch {
	case list == nil, list.Items == nil, list.Count.Max != "", list.Contains((*definitions.Value).IsEntity):
		return nil
	case c.tool.Handler.Transactional && c.tool.Operation.Modifies(), slices.ContainsFunc(c.tool.Message.Placeholders(), shows):
		return nil
	}
	least, _ := list.Count.Min.Int64()
	c.streamed = &checkedRows{call: c, item: list.Items, keep: int(max(least, 1)), first: []any{}}
	c.streamed.checker = sync.OnceValue(func() *validation.Checker { return validation.Compile(list.Items, c.tool.View("", false, true)) })
	return &job.RowStream{
		Rows: c.streamed, WriteItem: c.streamed.writeItem, Output: c.Rows.Output,
		Flat: c.Rows.Flat, Cells: c.Rows.Cells, Revisions: c.Rows.Revisions, Held: c.Rows.Held,
	}
}

// checkedRows holds each row to the output's schema on its way to the caller.
type checkedRows struct {
	call    *call
	item    *definitions.Value
	checker func() *validation.Checker

	first       []any // enough rows to satisfy the list's least count, in the check of the outputs
	keep, count int

	given, shown []string // the columns that the handler writes, and those that the caller gets
	allowsAny    bool
	values       []any
}

func (r *checkedRows) Columns() []string { return r.given }
func (r *checkedRows) List() []any       { return r.first }

func (r *checkedRows) WriteHeader(columns []string) error {
	r.given, r.shown, r.allowsAny = columns, columns, validation.AllowsAnyMap(r.item)
	if r.item.Properties != nil {
		r.shown = r.item.Properties.Names()
	}
	return r.call.Rows.Writer.WriteHeader(r.shown)
}

func (r *checkedRows) WriteRow(values []any) error {
	if r.allowsAny && r.count >= r.keep {
		r.count++
		return r.call.Rows.Writer.WriteRow(values)
	}
	checked, err := r.check(source.RowMap(r.given, values))
	if err != nil {
		return err
	}
	if !r.allowsAny {
		row, _ := checked.(map[string]any)
		r.values = source.RowValues(r.values[:0], r.shown, row)
		for i, property := range r.item.Properties {
			r.values[i] = validation.InOrder(property, r.values[i])
		}
		values = r.values
	}
	return r.call.Rows.Writer.WriteRow(values)
}

func (r *checkedRows) writeItem(item any) error {
	checked, err := r.check(item)
	if err != nil {
		return err
	}
	return r.call.Rows.WriteItem(validation.InOrder(r.item, checked))
}

func (r *checkedRows) check(item any) (any, error) {
	r.count++
	if r.count <= r.keep {
		r.first = append(r.first, item)
	}
	if _, isMap := item.(map[string]any); isMap && validation.AllowsAnyMap(r.item) {
		return item, nil
	}
	checked, err := r.checker().Check(item)
	if violations, ok := errors.AsType[validation.Violations](err); ok {
		for i, violation := range violations {
			violations[i].Path = strings.TrimSuffix(r.call.Rows.Output+"."+strconv.Itoa(r.count-1)+"."+violation.Path, ".")
		}
	}
	if err != nil {
		return nil, r.call.badOutputs(err)
	}
	return checked, nil
}
