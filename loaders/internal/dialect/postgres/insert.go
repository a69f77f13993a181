package postgres

import (
	"context"

	"toolctl/loaders/internal/database"
	"toolctl/loaders/internal/schema"
)

// Insert asks the key's sequence where RETURNING gives no row, as when a trigger or a rule routes it to another table.
func (d *dialect) Insert(ctx context.Context, b *database.Builder, text string, table *schema.Table, key []*schema.Column, given []any) (values []any, err error) {
	if table.InsertRules { // through a pooler, the session's last number may be another client's
		if err = b.Conn.Exec(ctx, "DISCARD SEQUENCES"); err == nil {
			_, err = b.Exec(ctx, text)
		}
		values = given
	} else {
		values, err = database.InsertReturning(ctx, b, text, table, key, given)
	}
	for i, column := range key {
		if err == nil && values[i] == nil && column.HasDefault {
			values[i], err = d.lastNumber(ctx, b.Conn, table, column)
		}
	}
	return values, err
}

// lastNumber returns what a column's sequence last gave this session, or nil if it has none.
func (d *dialect) lastNumber(ctx context.Context, conn *database.Conn, table *schema.Table, column *schema.Column) (any, error) {
	rows, err := conn.Query(ctx, `
		SELECT currval(coalesce(pg_get_serial_sequence($1::text, $2::text), substring(pg_get_expr(adbin, adrelid) FROM '^nextval\(''(.*)''::regclass\)$')))
		FROM pg_attribute LEFT JOIN pg_attrdef ON adrelid = attrelid AND adnum = attnum
		WHERE attrelid = $1::text::regclass AND attname = $2::text`, database.QuoteTable(d, table.TableName), column.Name)
	if len(rows) == 0 {
		return nil, err
	}
	return database.PlainValue(rows[0][0]), nil
}

func (d *dialect) IsPlainTable(ctx context.Context, conn *database.Conn, table *schema.Table) (bool, error) {
	rows, err := conn.Query(ctx, `SELECT 1 FROM pg_class c WHERE oid = to_regclass($1) AND relkind = 'r' AND NOT (relhasrules OR relrowsecurity OR relhassubclass)
		AND NOT EXISTS (SELECT FROM pg_trigger WHERE tgrelid = c.oid AND NOT tgisinternal)`, database.QuoteTable(d, table.TableName))
	return len(rows) > 0, err
}

func (*dialect) InsertAll(ctx context.Context, b *database.Builder, text, columns string, _ int, each func(row []any) error) ([]any, error) {
	return nil, b.Select(ctx, text+" RETURNING "+columns, each)
}
