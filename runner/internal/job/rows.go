package job

import (
	"cmp"
	"errors"
	"slices"
	"strconv"
	"strings"

	"toolctl/definitions"
	"toolctl/definitions/jsonvalue"
	"toolctl/loaders/source"
	"toolctl/validation"
)

// RowStream is the caller's wish to get the rows of an output as they are read. Each row has been checked, but the call
// may still fail after any of them.
type RowStream struct {
	Output string
	// Writer is called by tool_belt:entity_list, and by a `sql` tool that does not modify.
	Writer source.RowWriter
	// Items has it called for a list that a program has printed as JSON too, with no header.
	Items bool
	// Flat gives an entity the columns _id and _bundle in place of _metadata, as in a table.
	Flat bool
	// Compact leaves _id out of such rows where the fields of the key are among their columns.
	Compact bool
	// Cells gives a field that holds JSON as JSON text, so that a batch reads it back as it was.
	Cells bool
	// Revisions adds the column _rev to such rows, if their entities can be updated.
	Revisions bool
	// Held says that the caller keeps the rows in memory, so that the limit on output still applies.
	Held bool
}

// Streams reports whether a tool can give its rows so. It cannot where they are needed whole: until a commit, by the
// message, to load entities, or because there may be too many.
func (h *Handler) Streams(tool *definitions.Tool, stream *RowStream) bool {
	if stream == nil || stream.Output != h.Rows || tool.Program != nil && !stream.Items || h.Transactional && tool.Operation.Modifies() {
		return false
	}
	list := tool.Outputs.Get(stream.Output)
	shows := func(p *definitions.Placeholder) bool {
		return p.Path[0] == "outputs" && slices.Contains(p.Path, stream.Output)
	}
	return list != nil && list.Items != nil && list.Count.Max == "" && !list.Contains((*definitions.Value).IsEntity) &&
		!slices.ContainsFunc(tool.Message.Placeholders(), shows)
}

// Rows is the source.RowWriter for an output. It checks each row and passes it to the caller's Writer or, if there is
// none, adds it to a list.
type Rows struct {
	RowStream
	Room Room

	call    *Call
	columns []string
	list    []any // of rows that were passed on, enough to satisfy the list's least count in the check of the outputs
	count   int

	keep      int
	item      *definitions.Value
	allowsAny bool
	checker   *validation.Checker
	values    []any
}

// RowsOf returns where to write the rows of an output.
func (c *Call) RowsOf(output string) *Rows {
	if c.Stream == nil || c.Stream.Output != output {
		return &Rows{RowStream: RowStream{Output: output, Held: true}, Room: c.NewRoom(), list: []any{}}
	}
	list := c.Tool.Outputs.Get(output)
	least, _ := list.Count.Min.Int64()
	c.streamed = &Rows{RowStream: *c.Stream, call: c, list: []any{}, keep: int(max(least, 1)), item: list.Items, allowsAny: validation.AllowsAnyMap(list.Items)}
	return c.streamed
}

// HasStreamed reports whether any rows have gone to the Stream.
func (c *Call) HasStreamed() bool { return c.streamed != nil && c.streamed.count > 0 }

// Columns returns the order of the rows' members, for the Reply.
func (r *Rows) Columns() []string { return r.columns }

// List returns the value of the output, for the Reply. It is never nil.
func (r *Rows) List() []any { return r.list }

// WriteHeader implements source.RowWriter.
func (r *Rows) WriteHeader(columns []string) error {
	if r.columns = columns; r.Writer == nil {
		return nil
	} else if r.item.Properties != nil {
		columns = r.item.Properties.Names()
	}
	return r.Writer.WriteHeader(columns)
}

// WriteRow implements source.RowWriter.
func (r *Rows) WriteRow(values []any) error {
	for i := 0; i < len(values) && r.Held && r.Room.tooLarge != nil; i++ {
		if _, absent := values[i].(source.Absent); absent {
			continue
		} else if err := r.Room.Take(len(r.columns[i]) + len(`"":,`) + len(jsonvalue.AsText(values[i]))); err != nil {
			return err
		}
	}
	switch {
	case r.Writer == nil:
		r.list = append(r.list, source.RowMap(r.columns, values))
		return nil
	case r.allowsAny && r.count >= r.keep:
		r.count++
		return r.Writer.WriteRow(values)
	}
	checked, err := r.check(source.RowMap(r.columns, values))
	if err != nil {
		return err
	}
	if row, _ := checked.(map[string]any); r.item.Properties != nil {
		r.values = source.RowValues(r.values[:0], r.item.Properties.Names(), row)
		for i, property := range r.item.Properties {
			r.values[i] = validation.InOrder(property, r.values[i])
		}
		values = r.values
	}
	return r.Writer.WriteRow(values)
}

// WriteItem passes on an item of a list that has no header.
func (r *Rows) WriteItem(item any) error {
	checked, err := r.check(item)
	if err != nil {
		return err
	}
	return r.Writer.WriteRow([]any{validation.InOrder(r.item, checked)})
}

func (r *Rows) check(item any) (any, error) {
	if r.count++; r.count <= r.keep {
		r.list = append(r.list, item)
	}
	if _, isMap := item.(map[string]any); isMap && r.allowsAny {
		return item, nil
	}
	if r.checker == nil {
		r.checker = validation.Compile(r.item, *r.call.OutputView)
	}
	checked, err := r.checker.Check(item)
	if violations, ok := errors.AsType[validation.Violations](err); ok {
		for i, violation := range violations {
			violations[i].Path = strings.TrimSuffix(r.Output+"."+strconv.Itoa(r.count-1)+"."+violation.Path, ".")
		}
	}
	return checked, cmp.Or(InvalidOutputs(r.call.Tool.ID, err), err)
}
