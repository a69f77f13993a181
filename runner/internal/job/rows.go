package job

import "toolctl/loaders/source"

// Rows takes the rows of one output from a handler.
type Rows interface {
	source.RowWriter
	// Columns and List return what belongs in the Reply. Where the rows have gone on to the caller, the list has
	// only the first few.
	Columns() []string
	List() []any
}

// RowStream is the caller's wish to get the rows of an output as they are read.
type RowStream struct {
	Rows
	// WriteItem takes, in place of a header and rows, the items of a list that a program has printed.
	WriteItem func(item any) error

	Output string
	Flat   bool // they are for a table, whose cells should be plain values
	// Cells says that they are for a file that a batch can read back, and Revisions that it should have the column _rev.
	Cells, Revisions bool
	Held             bool // the caller keeps them all, so the limit on output applies
}

// RowsOf returns where to write the rows of an output: the caller's stream, or else memory.
func (c *Call) RowsOf(output string) *RowStream {
	if c.Stream != nil && c.Stream.Output == output {
		return c.Stream
	}
	var rows Rows = &source.RowMaps{}
	if c.MaxResult > 0 {
		rows = limitedRows{source.LimitRows(rows, c.MaxResult, ErrResultTooLarge), rows}
	}
	return &RowStream{Rows: rows, Output: output, Held: true}
}

type limitedRows struct {
	source.RowWriter
	kept Rows
}

func (r limitedRows) Columns() []string { return r.kept.Columns() }
func (r limitedRows) List() []any       { return r.kept.List() }
