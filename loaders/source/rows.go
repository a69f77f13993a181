package source

import "toolctl/definitions"

// RowWriter receives a result as ordered columns, then one row at a time. An error stops the statement.
type RowWriter interface {
	WriteHeader(columns []string) error
	// WriteRow takes a JSON value for each column, and may keep the slice.
	WriteRow(values []any) error
}

// RowMaps is the RowWriter that collects rows for a JSON result. Past the limit on output it returns
// definitions.ErrTooLarge.
type RowMaps struct {
	columns []string
	rows    []any
	size    int
}

// WriteHeader implements RowWriter.
func (r *RowMaps) WriteHeader(columns []string) error {
	r.columns = columns
	return nil
}

// WriteRow implements RowWriter.
func (r *RowMaps) WriteRow(values []any) error {
	row := make(map[string]any, len(values))
	for i, name := range r.columns {
		row[name] = values[i]
		r.size += len(name) + len(`"":,`) + len(definitions.AsText(values[i]))
	}
	if r.size > definitions.MaxOutputBytes {
		return definitions.ErrTooLarge
	}
	r.rows = append(r.rows, row)
	return nil
}

// Columns returns the names in the order of the result.
func (r *RowMaps) Columns() []string { return r.columns }

// List returns a map for each row. It is never nil.
func (r *RowMaps) List() []any {
	if r.rows == nil {
		return []any{}
	}
	return r.rows
}
