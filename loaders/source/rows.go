package source

import "toolctl/definitions"

// RowWriter receives a result as ordered columns, then one row at a time. An error stops the statement.
type RowWriter interface {
	WriteHeader(columns []string) error
	// WriteRow takes a JSON value, or Absent, for each column. The slice is used again once it returns.
	WriteRow(values []any) error
}

// Absent stands in a row for a member that it lacks, such as a field of another bundle.
type Absent struct{}

// RowMap returns a row as a JSON value.
func RowMap(columns []string, values []any) map[string]any {
	row := make(map[string]any, len(values))
	for i, name := range columns {
		if _, absent := values[i].(Absent); !absent {
			row[name] = values[i]
		}
	}
	return row
}

// RowValues is the reverse of RowMap. It appends to values.
func RowValues(values []any, columns []string, row map[string]any) []any {
	for _, name := range columns {
		value, has := row[name]
		if !has {
			value = Absent{}
		}
		values = append(values, value)
	}
	return values
}

// RowMaps is the RowWriter that collects rows as JSON values.
type RowMaps struct {
	columns []string
	rows    []any
}

// WriteHeader implements RowWriter.
func (r *RowMaps) WriteHeader(columns []string) error {
	r.columns = columns
	return nil
}

// WriteRow implements RowWriter.
func (r *RowMaps) WriteRow(values []any) error {
	r.rows = append(r.rows, RowMap(r.columns, values))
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

// LimitRows returns a writer that passes rows on until they are past the limit on output, and then returns
// definitions.ErrTooLarge.
func LimitRows(to RowWriter) RowWriter { return &limitedRows{RowWriter: to} }

type limitedRows struct {
	RowWriter
	namesSize, size int
}

func (l *limitedRows) WriteHeader(columns []string) error {
	for _, name := range columns {
		l.namesSize += len(name) + len(`"":,`)
	}
	return l.RowWriter.WriteHeader(columns)
}

func (l *limitedRows) WriteRow(values []any) error {
	l.size += l.namesSize
	for _, value := range values {
		l.size += len(definitions.AsText(value))
	}
	if l.size > definitions.MaxOutputBytes {
		return definitions.ErrTooLarge
	}
	return l.RowWriter.WriteRow(values)
}
