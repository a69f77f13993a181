package postgres

import (
	"context"
	"slices"

	"toolctl/definitions"
	"toolctl/loaders/internal/database"
	"toolctl/loaders/internal/schema"
)

const fromTables = `FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace WHERE c.relkind IN ('r', 'p', 'v', 'm', 'f')`

// version is the version of the table t. Altering a column gives its catalog row a new xmin.
const version = `concat(ARRAY(SELECT xmin FROM pg_attribute WHERE attrelid = t.oid ORDER BY attnum),
	ARRAY(SELECT oid FROM pg_constraint WHERE conrelid = t.oid ORDER BY oid))`

func (*dialect) TableNames(ctx context.Context, conn *database.Conn) ([]string, error) {
	rows, err := conn.QueryTexts(ctx, `SELECT CASE WHEN pg_table_is_visible(c.oid) THEN '' ELSE nspname || '.' END || relname `+fromTables+
		` AND nspname NOT IN ('pg_catalog', 'information_schema') ORDER BY 1`)
	return slices.Concat(rows...), err
}

func (d *dialect) TableVersion(ctx context.Context, conn *database.Conn, table *schema.Table) (string, error) {
	rows, err := conn.QueryTexts(ctx, "SELECT "+version+" FROM (SELECT to_regclass($1)::oid) t (oid)", database.QuoteTable(d, table))
	if err != nil {
		return "", err
	}
	return rows[0][0], nil
}

func (*dialect) Table(ctx context.Context, conn *database.Conn, name string) (*schema.Table, error) {
	rows, err := conn.Query(ctx, `
		SELECT t.nspname, t.relname, `+version+`, attname, atttypid::int8, atttypmod,
			coalesce((SELECT array_position(conkey, attnum) FROM pg_constraint WHERE conrelid = t.oid AND contype = 'p'), 0),
			NOT (attnotnull OR typnotnull), attgenerated <> '' OR attidentity = 'a', atthasdef OR attidentity <> '' OR typdefault IS NOT NULL
		FROM (SELECT c.oid, nspname, relname `+fromTables+`
			AND (relname = $1::text AND pg_table_is_visible(c.oid) OR nspname || '.' || relname = $1::text)
			ORDER BY relname = $1::text DESC LIMIT 1) t
		JOIN pg_attribute ON attrelid = t.oid AND attnum > 0 AND NOT attisdropped
		JOIN pg_type ON pg_type.oid = atttypid
		ORDER BY attnum`, name)
	if len(rows) == 0 {
		return nil, err
	}
	oids := make([]int64, len(rows))
	for i, row := range rows {
		oids[i] = row[4].(int64)
	}
	types, err := readTypes(ctx, conn, oids)
	if err != nil {
		return nil, err
	}
	table := &schema.Table{Schema: rows[0][0].(string), Name: rows[0][1].(string), Version: rows[0][2].(string)}
	for i, row := range rows {
		t := types[oids[i]]
		column := &schema.Column{
			Name: row[3].(string), Type: t.As, Native: t.base, Array: t.array, Binary: t.Binary && !t.array,
			Nullable: row[7] == true, Generated: row[8] == true, HasDefault: row[9] == true,
		}
		const header = 4 // what a type's modifier adds to its length
		if t.array {
			column.Type = definitions.TypeAny // its items may be null, or arrays
		} else if t.base == "varchar" || t.base == "bpchar" {
			column.MaxLength = int(max(row[5].(int64), t.modifier, header) - header)
		}
		table.AddColumn(column, int(row[6].(int64)))
	}
	return table, nil
}

// Insert asks the key's sequence if RETURNING gives no row, as when a trigger routes it to another table.
func (d *dialect) Insert(ctx context.Context, b *database.Builder, text string, table *schema.Table, key *schema.Column, given string) (string, error) {
	id, err := database.InsertReturning(ctx, b, text, d.Codec(table, key), given)
	if id != "" || err != nil || !key.HasDefault {
		return id, err
	}
	rows, err := b.Conn.QueryTexts(ctx, `
		SELECT currval(coalesce(pg_get_serial_sequence($1::text, $2::text), substring(pg_get_expr(adbin, adrelid) FROM '^nextval\(''(.*)''::regclass\)$')))
		FROM pg_attribute LEFT JOIN pg_attrdef ON adrelid = attrelid AND adnum = attnum
		WHERE attrelid = $1::text::regclass AND attname = $2::text`, database.QuoteTable(d, table), key.Name)
	if len(rows) == 0 {
		return "", err
	}
	return rows[0][0], nil
}
