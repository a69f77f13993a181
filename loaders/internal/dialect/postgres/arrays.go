package postgres

import (
	"maps"
	"slices"
	"strings"

	"toolctl/loaders/internal/database"
	"toolctl/loaders/internal/schema"
)

func (*dialect) SelectRows(b *database.Builder, columns []*schema.Column, rows int, values database.Values) (string, error) {
	selected := make([]string, len(columns))
	for i, column := range columns {
		array, err := bindArray(b, column, i, rows, values)
		if err != nil {
			return "", err
		}
		selected[i] = "unnest(" + array + ")::" + column.Cast + " AS " + database.ArrayColumn(i)
	}
	return "SELECT " + strings.Join(selected, ", "), nil
}

func (d *dialect) IsAnyOf(b *database.Builder, table *schema.Table, column *schema.Column, rows int, values database.Values) (string, error) {
	array, err := bindArray(b, column, 0, rows, values)
	return isAnyOf(table, column, array), err
}

// isAnyOf uses ANY only with an index. Without one, the server might compare each row with every item.
func isAnyOf(table *schema.Table, column *schema.Column, array string) string {
	leads := func(index []string) bool { return len(index) > 0 && index[0] == column.Name }
	switch quoted := database.DoubleQuote(column.Name); {
	case column.Array:
		return quoted + " IN (SELECT unnest(" + array + ")::" + column.Cast + ")"
	case leads(table.PrimaryKey), slices.ContainsFunc(slices.Collect(maps.Values(table.UniqueIndexes)), leads):
		return quoted + " = ANY (" + array + ")"
	default:
		return quoted + " IN (SELECT unnest(" + array + "))"
	}
}

// bindArray gives the array the column's own type, which refuses a value that a cast would cut short. Only an array of arrays
// would lose its shape, and a box has commas of its own, so those go as text.
func bindArray(b *database.Builder, column *schema.Column, place, rows int, values database.Values) (string, error) {
	var array arrayLiteral
	for row, bound := 0, b.Bound(); row < rows; row++ {
		if _, err := values(b, row, place); err != nil {
			return "", err
		}
		array.add(append(b.Unbind(bound), nil)[0]) // a codec binds the whole of a value, or nothing for null
	}
	if strings.HasSuffix(column.Cast, "[]") || column.Native == "box" {
		return b.Bind(array.String()) + "::text[]", nil
	}
	return b.Bind(array.String()) + "::" + column.Cast + "[]", nil
}

// arrayLiteral is the text of an array with one dimension.
type arrayLiteral struct {
	items []byte
}

// add takes a driver's value.
func (a *arrayLiteral) add(value any) {
	if value == nil {
		a.items = append(a.items, ",NULL"...)
		return
	}
	a.items = append(a.items, `,"`...)
	for _, char := range []byte(database.DriverText(value)) {
		if char == '"' || char == '\\' {
			a.items = append(a.items, '\\')
		}
		a.items = append(a.items, char)
	}
	a.items = append(a.items, '"')
}

func (a *arrayLiteral) String() string { return "{" + string(a.items[min(len(a.items), 1):]) + "}" }
