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

// LimitRows returns a writer that passes rows on until they take about limit bytes as JSON, and then returns tooLarge.
func LimitRows(to RowWriter, limit int, tooLarge error) RowWriter {
	return &limitedRows{RowWriter: to, left: limit, tooLarge: tooLarge}
}

type limitedRows struct {
	RowWriter
	names    []string
	left     int
	tooLarge error
}

func (l *limitedRows) WriteHeader(columns []string) error {
	l.names = columns
	return l.RowWriter.WriteHeader(columns)
}

func (l *limitedRows) WriteRow(values []any) error {
	for i, value := range values {
		if _, absent := value.(Absent); !absent {
			l.left -= len(l.names[i]) + len(`"":,`) + len(definitions.AsText(value))
		}
	}
	if l.left < 0 {
		return l.tooLarge
	}
	return l.RowWriter.WriteRow(values)
}
