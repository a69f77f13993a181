package exact

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"toolctl/loaders/internal/database"
)

// Insert makes rows that have these exact values in some columns.
func (t *Table) Insert(ctx context.Context, conn *database.Conn, columns []*Column, rows [][]string) (database.Written, error) {
	b := conn.Builder()
	text := "INSERT INTO " + t.Quoted + " (" + strings.Join(QuoteAll(b, columns), ", ") + ")" + conn.Traits().Override + " "
	if arrays, able := b.Syntax.(database.ArraySyntax); able && len(rows) > 1 {
		return exec(ctx, b, text+arrays.SelectRows(b, schemaColumns(columns), rows))
	}
	items := make([]string, len(rows))
	for i, row := range rows {
		items[i] = "(" + strings.Join(encode(b, columns, row), ", ") + ")"
	}
	return exec(ctx, b, text+"VALUES "+strings.Join(items, ", "))
}

// Update gives the row that has each key the exact values at the same place in rows.
func (t *Table) Update(ctx context.Context, conn *database.Conn, keys [][]string, columns []*Column, rows [][]string) (written database.Written, err error) {
	sameAsFirst := func(start int) (count int) {
		for count = 1; start+count < len(rows) && slices.Equal(rows[start], rows[start+count]); {
			count++
		}
		return count
	}
	if arrays, able := conn.Catalog().(database.ArraySyntax); able && sameAsFirst(0) < len(rows) {
		return t.updateFromArrays(ctx, conn.Builder(), arrays, keys, columns, rows)
	}
	for start, count := 0, 0; start < len(rows) && err == nil; start += count {
		count = sameAsFirst(start)
		b := conn.Builder()
		assignments := encode(b, columns, rows[start])
		for i, name := range QuoteAll(b, columns) {
			assignments[i] = name + " = " + assignments[i]
		}
		var one database.Written
		one, err = exec(ctx, b, "UPDATE "+t.From+" SET "+strings.Join(assignments, ", ")+" WHERE "+Match(b, t.Key, keys[start:start+count]))
		written.Rows, written.Statements = written.Rows+one.Rows, written.Statements+1
	}
	return written, err
}

func (t *Table) updateFromArrays(ctx context.Context, b *database.Builder, arrays database.ArraySyntax, keys [][]string, columns []*Column, rows [][]string) (database.Written, error) {
	all, joined := slices.Concat(t.Key, columns), make([][]string, len(rows))
	for i := range rows {
		joined[i] = slices.Concat(keys[i], rows[i])
	}
	pairs := QuoteAll(b, all)
	for i := range pairs {
		if pairs[i] += fmt.Sprint(" = given.c", i); i < len(t.Key) {
			pairs[i] = "stored." + pairs[i]
		}
	}
	return exec(ctx, b, "UPDATE "+t.From+" AS stored SET "+strings.Join(pairs[len(t.Key):], ", ")+
		" FROM ("+arrays.SelectRows(b, schemaColumns(all), joined)+") AS given WHERE "+strings.Join(pairs[:len(t.Key)], " AND "))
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
