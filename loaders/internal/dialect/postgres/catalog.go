package postgres

import (
	"context"

	"toolctl/definitions"
	"toolctl/loaders/internal/database"
	"toolctl/loaders/internal/schema"
)

const fromTables = `FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace WHERE c.relkind IN ('r', 'p', 'v', 'm', 'f')`

// version is the version of the table t. Altering a column, or any enum, gives a row of the catalog a new xmin.
const version = `concat(ARRAY(SELECT xmin FROM pg_attribute WHERE attrelid = t.oid ORDER BY attnum),
	ARRAY(SELECT oid FROM pg_constraint WHERE conrelid = t.oid ORDER BY oid), ARRAY(SELECT indexrelid FROM pg_index WHERE indrelid = t.oid ORDER BY 1),
	ARRAY(SELECT oid FROM pg_rewrite WHERE ev_class = t.oid ORDER BY oid), (SELECT sum(xmin::text::int8) FROM pg_enum))`

// selectKeys leaves out the copies of a foreign key that the server makes for each partition of its target. It has
// subqueries in place of joins, which take several times as long to plan.
const selectKeys = `
	SELECT (SELECT relname FROM pg_class WHERE oid = indexrelid), (SELECT attname FROM pg_attribute WHERE (attrelid, attnum) = (indrelid, k.number)), '', '', '', k.position
	FROM pg_index CROSS JOIN unnest(indkey::int2[]) WITH ORDINALITY k (number, position)
	WHERE indrelid = $1::oid AND indisunique AND indisvalid AND indpred IS NULL AND indexprs IS NULL AND k.position <= indnkeyatts
	UNION ALL
	SELECT conname, (SELECT attname FROM pg_attribute WHERE (attrelid, attnum) = (conrelid, k.number)),
		(SELECT nspname FROM pg_namespace WHERE oid = (SELECT relnamespace FROM pg_class WHERE oid = confrelid)), (SELECT relname FROM pg_class WHERE oid = confrelid),
		(SELECT attname FROM pg_attribute WHERE (attrelid, attnum) = (confrelid, k.target)), k.position
	FROM pg_constraint c CROSS JOIN unnest(conkey, confkey) WITH ORDINALITY k (number, target, position)
	WHERE conrelid = $1::oid AND contype = 'f' AND conrelid IS DISTINCT FROM (SELECT conrelid FROM pg_constraint WHERE oid = c.conparentid)
	ORDER BY 6, 1`

func (*dialect) TableNames(ctx context.Context, conn *database.Conn) ([]schema.TableName, error) {
	return database.TableNames(ctx, conn, `SELECT CASE WHEN pg_table_is_visible(c.oid) THEN '' ELSE nspname END, relname `+fromTables+
		` AND nspname NOT IN ('pg_catalog', 'information_schema') AND relpersistence <> 't' ORDER BY 1, 2`)
}

func (d *dialect) TableVersion(ctx context.Context, conn *database.Conn, table *schema.Table) (string, error) {
	rows, err := conn.QueryTexts(ctx, "SELECT "+version+" FROM (SELECT to_regclass($1)::oid) t (oid)", database.QuoteTable(d, table.TableName))
	if err != nil {
		return "", err
	}
	return rows[0][0], nil
}

func (*dialect) Table(ctx context.Context, conn *database.Conn, name string) (*schema.Table, error) {
	rows, err := conn.Query(ctx, `
		SELECT t.nspname, t.relname, `+version+`, attname, atttypid::int8, atttypmod,
			coalesce((SELECT array_position(conkey, attnum) FROM pg_constraint WHERE conrelid = t.oid AND contype = 'p'), 0),
			NOT (attnotnull OR typnotnull), attgenerated <> '' OR attidentity = 'a', atthasdef OR attidentity <> '' OR typdefault IS NOT NULL,
			t.oid::text, EXISTS (SELECT FROM pg_rewrite WHERE ev_class = t.oid AND ev_type = '3' AND is_instead)
		FROM (SELECT c.oid, nspname, relname `+fromTables+`
			AND relname = ANY (ARRAY(SELECT substr($1::text, n)::name FROM generate_series(1, length($1::text)) n)) -- for the index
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
	table := &schema.Table{
		TableName: schema.TableName{Schema: rows[0][0].(string), Name: rows[0][1].(string)},
		Version:   rows[0][2].(string), InsertRules: rows[0][11] == true,
	}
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
		} else {
			column.Choices = t.labels
		}
		table.AddColumn(column, int(row[6].(int64)))
	}
	keys, err := conn.QueryTexts(ctx, selectKeys, rows[0][10])
	table.AddKeys(keys)
	return table, err
}
