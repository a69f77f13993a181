package mysql

import (
	"context"
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"toolctl/loaders/internal/database"
	"toolctl/loaders/internal/schema"
)

// Insert uses RETURNING only where it must, as MariaDB alone has it.
func (*dialect) Insert(ctx context.Context, b *database.Builder, text string, table *schema.Table, key []*schema.Column, given []any) ([]any, error) {
	if start, blank := strings.CutSuffix(text, " DEFAULT VALUES"); blank {
		text = start + " () VALUES ()"
	}
	numbered := slices.IndexFunc(key, func(column *schema.Column) bool { return column.AutoIncrement })
	if isMariaDB(table) && numbered < 0 {
		return database.InsertReturning(ctx, b, text, table, key, given)
	}
	result, err := b.Exec(ctx, text)
	if err != nil || numbered < 0 || given[numbered] != nil && given[numbered] != json.Number("0") {
		return given, err
	}
	id, err := result.LastInsertId()
	given[numbered] = json.Number(strconv.FormatUint(uint64(id), 10))
	return given, err
}

// IsPlainTable takes only InnoDB, which gives the rows of one INSERT consecutive numbers.
func (*dialect) IsPlainTable(ctx context.Context, conn *database.Conn, table *schema.Table) (bool, error) {
	rows, err := conn.Query(ctx, "SELECT 1 FROM information_schema.tables"+whereTable+` AND engine = 'InnoDB'
		AND NOT EXISTS (SELECT 1 FROM information_schema.triggers WHERE event_object_schema = ? AND event_object_table = ?)`,
		table.Schema, table.Name, table.Schema, table.Name)
	return len(rows) > 0, err
}

func (*dialect) InsertAll(ctx context.Context, b *database.Builder, text, _ string, count int, _ func([]any) error) (numbers []any, err error) {
	result, err := b.Exec(ctx, text)
	if err != nil {
		return nil, err
	}
	first, _ := result.LastInsertId()
	if first == 0 {
		return nil, nil
	}
	rows, err := b.Conn.QueryTexts(ctx, "SELECT @@auto_increment_increment")
	if err != nil {
		return nil, err
	}
	step, err := strconv.ParseUint(rows[0][0], 10, 64)
	for i := range uint64(count) {
		numbers = append(numbers, json.Number(strconv.FormatUint(uint64(first)+i*step, 10)))
	}
	return numbers, err
}
