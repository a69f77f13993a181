package sqlite

import (
	"context"

	"toolctl/loaders/internal/database"
	"toolctl/loaders/internal/schema"
)

func (*dialect) Insert(ctx context.Context, b *database.Builder, text string, table *schema.Table, key []*schema.Column, given []any) ([]any, error) {
	return database.InsertReturning(ctx, b, text, table, key, given)
}

// IsPlainTable looks for ON CONFLICT in the table's own text, which may make a write skip or replace a row.
func (*dialect) IsPlainTable(ctx context.Context, conn *database.Conn, table *schema.Table) (bool, error) {
	rows, err := conn.Query(ctx, `SELECT 1 FROM sqlite_schema WHERE tbl_name = ? COLLATE NOCASE
		AND (type IN ('trigger', 'view') OR type = 'table' AND (rootpage = 0 OR sql LIKE '%conflict%'))`, table.Name)
	return len(rows) == 0, err
}

// InsertAll gets its rows in the order of the VALUES. SQLite does not promise that, so a test holds it to it.
func (*dialect) InsertAll(ctx context.Context, b *database.Builder, text, columns string, _ int, each func(row []any) error) ([]any, error) {
	return nil, b.Select(ctx, text+" RETURNING "+columns, each)
}
