package runner

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"toolctl/definitions"
	"toolctl/loaders/source"
	"toolctl/runner/internal/job"
	"toolctl/validation"
)

// RowStream asks for the rows of a list one at a time, so that they need not fit in memory. tool_belt:entity_list, and
// a `sql` tool that does not modify, then call the Writer and leave that output empty. Other tools never call it.
// Each row has been checked, but the call may still fail after any of them.
type RowStream struct {
	Output string
	Writer source.RowWriter
	// Flat gives an entity the columns _id and _bundle in place of _metadata, as in a table.
	Flat bool
	// Held says that the Writer keeps the rows in memory, so that the limit on output still applies.
	Held bool
}

// StreamedOutput returns the output that the tool could give to a RowStream, or "".
func (t *Tool) StreamedOutput() string { return t.tool.Handler.Rows }

// newRowStream returns nil where the rows are needed whole: until a commit, by the message, or to load entities.
func (c *call) newRowStream() *job.RowStream {
	if c.Rows == nil || c.Rows.Output != c.tool.Handler.Rows || c.tool.Operation.Modifies() {
		return nil
	}
	list := c.tool.Outputs.Get(c.Rows.Output)
	shows := func(p *definitions.Placeholder) bool {
		return p.Path[0] == "outputs" && slices.Contains(p.Path, c.Rows.Output)
	}
	if list == nil || list.Items == nil || list.Contains((*definitions.Value).IsEntity) || slices.ContainsFunc(c.tool.Message.Placeholders(), shows) {
		return nil
	}
	least, _ := list.Count.Min.Int64()
	most, _ := list.Count.Max.Int64()
	c.streamed = &checkedRows{to: c.Rows.Writer, call: c, item: list.Items, keep: int(max(least, most+1))}
	return &job.RowStream{Rows: c.streamed, Output: c.Rows.Output, Flat: c.Rows.Flat, Held: c.Rows.Held}
}

// checkedRows holds each row to the output's schema on its way to the caller.
type checkedRows struct {
	source.RowMaps // the first rows: enough for the check of the outputs to judge the list's count
	keep, count    int

	to      source.RowWriter
	call    *call
	item    *definitions.Value
	checker *validation.Checker // nil if any row will do
	columns []string            // those that the caller gets
	values  []any
}

func (r *checkedRows) WriteHeader(columns []string) error {
	r.columns = columns
	if r.item.Properties != nil {
		r.columns = r.item.Properties.Names()
	}
	if !validation.AllowsAnyMap(r.item) {
		r.checker = validation.Compile(r.item, validation.View{Output: true})
	}
	return errors.Join(r.RowMaps.WriteHeader(columns), r.to.WriteHeader(r.columns))
}

func (r *checkedRows) WriteRow(values []any) error {
	if r.count++; r.count <= r.keep {
		_ = r.RowMaps.WriteRow(values)
	}
	if r.checker == nil {
		return r.to.WriteRow(values)
	}
	checked, err := r.checker.Check(source.RowMap(r.Columns(), values))
	if violations, ok := errors.AsType[validation.Violations](err); ok {
		for i, violation := range violations {
			violations[i].Path = strings.TrimSuffix(r.call.Rows.Output+"."+strconv.Itoa(r.count-1)+"."+violation.Path, ".")
		}
	}
	if err != nil {
		return r.call.badOutputs(err)
	}
	row, _ := checked.(map[string]any)
	r.values = source.RowValues(r.values[:0], r.columns, row)
	for i, property := range r.item.Properties {
		if property.Leaf().Properties != nil {
			r.values[i] = validation.InOrder(property, r.values[i])
		}
	}
	return r.to.WriteRow(r.values)
}

// Columns returns the order of the members of an output's maps, where the tool has one that it does not declare.
func (r *Result) Columns(output string) []string { return r.columns[output] }

// inheritColumns gives each output the order of the latest result of a step that has all its members.
func inheritColumns(outputs map[string]any, orders [][]string) job.Columns {
	columns := job.Columns{}
	for name, value := range outputs {
		if rows, isList := value.([]any); isList && len(rows) > 0 {
			value = rows[0]
		}
		row, _ := value.(map[string]any)
		for _, order := range orders {
			if len(row) > 0 && hasOnly(row, order) {
				columns[name] = order
			}
		}
	}
	return columns
}

func hasOnly(row map[string]any, columns []string) bool {
	for name := range row {
		if !slices.Contains(columns, name) {
			return false
		}
	}
	return true
}
