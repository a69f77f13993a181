package runner

import (
	"context"
	"toolctl/runner/internal/cells"
	"toolctl/runner/internal/columns"
)

// Columns are what the headers of a table can name, where each of its rows is to be a call of one tool.
type Columns = columns.Columns

// RowReader turns the rows of a table into arguments.
type RowReader = columns.Reader

// CellFormat says how a file writes what could be read in two ways.
type CellFormat = cells.Format

// DateOrder is "dmy" or "mdy".
type DateOrder = cells.DateOrder

// CellError is a cell that cannot be read.
type CellError = columns.CellError

// NotUTF8 is the Reason of a CellError for bytes in another encoding.
const NotUTF8 = columns.NotUTF8

// Columns returns the tool's inputs and, for a built-in tool, the fields of the type that the request names. The error
// is that of Run.
func (t *Tool) Columns(ctx context.Context, request Request) (*Columns, error) {
	c, all := t.newCall(request), &Columns{}
	err := c.admit()
	if err == nil && c.tool.IsEntityTool() {
		err = c.timed(ctx, func(ctx context.Context) error { return all.AddEntity(ctx, c.access, c.tool, c.given) })
	}
	if err != nil {
		return nil, c.classify(ctx, err)
	}
	all.AddInputs(c.inputsWithSecrets())
	return all, nil
}
