package source

// RowWriter receives a result as ordered columns, then one row at a time. An error stops the statement.
// Where there is no header, each row is a single value that stands for itself.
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
