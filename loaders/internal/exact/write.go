package exact

import (
	"context"
	"slices"
	"strings"

	"toolctl/loaders/internal/database"
	"toolctl/loaders/source"
)

// exactValues is for rows of exact values, and never fails.
func exactValues(columns []*Column, rows [][]string) database.Values {
	return func(b *database.Builder, row, column int) (string, error) {
		return columns[column].EncodeExact(b, database.ParseExact(rows[row][column])), nil
	}
}

func selectExact(b *database.Builder, arrays database.ArraySyntax, columns []*Column, rows [][]string) string {
	text, _ := arrays.SelectRows(b, schemaColumns(columns), len(rows), exactValues(columns, rows))
	return text
}

// Insert makes rows that have these exact values in some columns.
func (t *Table) Insert(ctx context.Context, conn *database.Conn, columns []*Column, rows [][]string) (database.Written, error) {
	b := conn.Builder()
	text := "INSERT INTO " + t.Quoted + " (" + strings.Join(QuoteAll(b, columns), ", ") + ")" + conn.Traits().Override + " "
	if arrays, able := b.Syntax.(database.ArraySyntax); able && len(rows) > 1 {
		return exec(ctx, b, text+selectExact(b, arrays, columns, rows))
	}
	items := make([]string, len(rows))
	for i, row := range rows {
		items[i] = "(" + strings.Join(encode(b, columns, row), ", ") + ")"
	}
	return exec(ctx, b, text+"VALUES "+strings.Join(items, ", "))
}

// Returning gets each row that an update has written, and may keep it. It is nil for none; see MayReturn.
type Returning func(Row)

// MayReturn reports whether an update can return its rows as they will stay, which saves reading them back.
func (t *Table) MayReturn(ctx context.Context, conn *database.Conn, columns []string) (bool, error) {
	spreads, err := conn.Spreads(ctx, t.Table, source.Update, columns)
	return !spreads && conn.Traits().Returning, err
}

// ExecUpdate runs the text of one. The table may be nil, unless there is something to return.
func (t *Table) ExecUpdate(ctx context.Context, b *database.Builder, text string, returning Returning) (written database.Written, err error) {
	if returning == nil {
		return exec(ctx, b, text)
	}
	err = b.Select(ctx, text+" RETURNING "+t.List, func(values []any) error {
		written.Rows++
		returning(slices.Clone(values))
		return nil
	})
	written.Statements = 1
	return written, err
}

// Update gives the row that has each key the exact values at the same place in rows.
func (t *Table) Update(ctx context.Context, conn *database.Conn, keys [][]string, columns []*Column, rows [][]string, returning Returning) (database.Written, error) {
	if slices.ContainsFunc(rows, func(row []string) bool { return !slices.Equal(row, rows[0]) }) {
		return t.UpdateEach(ctx, conn, keys, columns, exactValues(columns, rows), returning)
	}
	b := conn.Builder()
	assignments := encode(b, columns, rows[0])
	for i, name := range QuoteAll(b, columns) {
		assignments[i] = name + " = " + assignments[i]
	}
	return t.ExecUpdate(ctx, b, "UPDATE "+t.From+" SET "+strings.Join(assignments, ", ")+" WHERE "+Match(b, t.Key, keys), returning)
}

// UpdateEach gives the row that has each key its own values in some columns.
func (t *Table) UpdateEach(ctx context.Context, conn *database.Conn, keys [][]string, columns []*Column, values database.Values, returning Returning) (written database.Written, _ error) {
	size, assign := 250, t.byCases // each row goes through half of the cases
	if _, takesArrays := conn.Catalog().(database.ArraySyntax); takesArrays {
		size, assign = len(keys), t.fromArrays
	} else if conn.Traits().Embedded {
		size = 25
	}
	for start := 0; start < len(keys); start += size {
		b := conn.Builder()
		text, err := assign(b, keys[start:min(start+size, len(keys))], columns, func(b *database.Builder, row, column int) (string, error) {
			return values(b, start+row, column)
		})
		if err != nil {
			return written, err
		}
		one, err := t.ExecUpdate(ctx, b, "UPDATE "+t.From+" SET "+text, returning)
		if written.Add(one); err != nil {
			return written, err
		}
	}
	return written, nil
}

// fromArrays returns what follows SET.
func (t *Table) fromArrays(b *database.Builder, keys [][]string, columns []*Column, values database.Values) (string, error) {
	all, keyValues := slices.Concat(t.Key, columns), exactValues(t.Key, keys)
	given, err := b.Syntax.(database.ArraySyntax).SelectRows(b, schemaColumns(all), len(keys), func(b *database.Builder, row, column int) (string, error) {
		if column < len(t.Key) {
			return keyValues(b, row, column)
		}
		return values(b, row, column-len(t.Key))
	})
	pairs := QuoteAll(b, all)
	for i := range pairs {
		pairs[i] += " = " + database.ArrayColumn(i)
	}
	conditions := slices.Clip(pairs[:len(t.Key)])
	if len(t.Key) == 1 { // or the server may rather scan the table for each set
		conditions = append(conditions, Match(b, t.Key, keys))
	}
	return strings.Join(pairs[len(t.Key):], ", ") + " FROM (" + given + ") AS toolctl_values WHERE " + strings.Join(conditions, " AND "), err
}

// byCases is fromArrays for other databases. It joins no table of values, whose rows MySQL would count among those written.
func (t *Table) byCases(b *database.Builder, keys [][]string, columns []*Column, values database.Values) (string, error) {
	assignments := QuoteAll(b, columns)
	for column := range columns {
		var cases strings.Builder
		for row := range keys {
			condition := Match(b, t.Key, keys[row:row+1])
			value, err := values(b, row, column)
			if err != nil {
				return "", err
			}
			cases.WriteString(" WHEN " + condition + " THEN " + value)
		}
		assignments[column] += " = CASE" + cases.String() + " END"
	}
	return strings.Join(assignments, ", ") + " WHERE " + Match(b, t.Key, keys), nil
}

// Delete removes the rows that have these keys.
func (t *Table) Delete(ctx context.Context, conn *database.Conn, keys [][]string) (database.Written, error) {
	b := conn.Builder()
	return exec(ctx, b, "DELETE FROM "+t.From+" WHERE "+Match(b, t.Key, keys))
}

func encode(b *database.Builder, columns []*Column, row []string) []string {
	expressions := make([]string, len(columns))
	for i, c := range columns {
		expressions[i] = c.EncodeExact(b, database.ParseExact(row[i]))
	}
	return expressions
}

func exec(ctx context.Context, b *database.Builder, text string) (database.Written, error) {
	result, err := b.Exec(ctx, text)
	if err != nil {
		return database.Written{}, err
	}
	count, err := result.RowsAffected()
	return database.Written{Rows: count, Statements: 1}, err
}
