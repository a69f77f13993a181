package postgres

import (
	"context"

	"toolctl/loaders/internal/database"
	"toolctl/loaders/internal/schema"
)

// Exact is the server's text, which under toolctl's settings is what pg_dump would restore a value from.
func (c *codec) Exact() string { return c.Quoted }

func (c *codec) DecodeExact(stored any) any {
	if text, ok := stored.(string); ok {
		return c.of.inUTC(text)
	}
	return stored
}

func (*codec) EncodeExact(b *database.Builder, exact any) string { return b.Bind(exact) }

// Identity is the number that initdb gave the server's data, which its replicas share.
func (*dialect) Identity(ctx context.Context, conn *database.Conn) (string, error) {
	rows, err := conn.QueryTexts(ctx, "SELECT has_function_privilege('pg_control_system()', 'EXECUTE')::int")
	if err != nil || rows[0][0] != "1" {
		return "", err
	}
	if rows, err = conn.QueryTexts(ctx, "SELECT system_identifier FROM pg_control_system()"); err != nil {
		return "", err
	}
	return rows[0][0], nil
}

func (d *dialect) Defaults(ctx context.Context, conn *database.Conn, table *schema.Table) (map[string]string, error) {
	rows, err := conn.QueryTexts(ctx, `SELECT attname, coalesce(pg_get_expr(adbin, adrelid), (SELECT typdefault FROM pg_type WHERE oid = atttypid))
		FROM pg_attribute LEFT JOIN pg_attrdef ON (adrelid, adnum) = (attrelid, attnum) WHERE attrelid = to_regclass($1) AND attnum > 0`, database.QuoteTable(d, table.TableName))
	defaults := map[string]string{}
	for _, row := range rows {
		if row[1] != "" {
			defaults[row[0]] = row[1]
		}
	}
	return defaults, err
}

func (d *dialect) Caveats(ctx context.Context, conn *database.Conn, table *schema.Table) (schema.Caveats, error) {
	return database.ReadCaveats(ctx, conn, `
		SELECT (relkind <> 'p' AND (relkind <> 'r' OR EXISTS (SELECT FROM pg_inherits WHERE inhparent = c.oid)))::int, (relkind = 'f')::int, 0,
			(NOT has_table_privilege(c.oid, 'SELECT'))::int
		FROM pg_class c WHERE c.oid = to_regclass($1)`, database.QuoteTable(d, table.TableName))
}

// Referrers includes the keys that refer to one of the table's partitions, and leaves out the copies of a key that the
// server makes for the partitions of the table that has it.
func (d *dialect) Referrers(ctx context.Context, conn *database.Conn, table *schema.Table) ([]*schema.Referrer, error) {
	return database.ReadReferrers(ctx, conn, `
		SELECT n.nspname, r.relname, conname, (SELECT attname FROM pg_attribute WHERE (attrelid, attnum) = (conrelid, k.number)),
			(SELECT attname FROM pg_attribute WHERE (attrelid, attnum) = (confrelid, k.target)),
			(confdeltype NOT IN ('a', 'r'))::int, (confupdtype NOT IN ('a', 'r'))::int, (confdeltype = 'c')::int,
			(has_schema_privilege(n.oid, 'USAGE') AND has_table_privilege(r.oid, 'SELECT'))::int
		FROM pg_constraint c JOIN pg_class r ON r.oid = conrelid JOIN pg_namespace n ON n.oid = r.relnamespace
			CROSS JOIN unnest(conkey, confkey) WITH ORDINALITY k (number, target, position)
		WHERE contype = 'f' AND (confrelid = to_regclass($1) OR conparentid = 0 AND confrelid IN (SELECT relid FROM pg_partition_tree(to_regclass($1))))
			AND (conparentid = 0 OR conrelid = (SELECT conrelid FROM pg_constraint WHERE oid = c.conparentid))
		ORDER BY 1, 2, 3, k.position`, database.QuoteTable(d, table.TableName))
}
