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

func (d *dialect) Caveats(ctx context.Context, conn *database.Conn, table *schema.Table) (schema.Caveats, error) {
	return database.ReadCaveats(ctx, conn, `
		SELECT (relkind <> 'p' AND (relkind <> 'r' OR EXISTS (SELECT FROM pg_inherits WHERE inhparent = c.oid)))::int, 0, 0,
			(NOT has_table_privilege(c.oid, 'SELECT'))::int
		FROM pg_class c WHERE c.oid = to_regclass($1)`, database.QuoteTable(d, table.TableName))
}

// Cascades includes the keys that refer to one of the table's partitions, and leaves out the copies of a key that the
// server makes for the partitions of the table that has it.
func (d *dialect) Cascades(ctx context.Context, conn *database.Conn, table *schema.Table) ([]*schema.Cascade, error) {
	return database.ReadCascades(ctx, conn, `
		SELECT n.nspname, r.relname, conname, (SELECT attname FROM pg_attribute WHERE (attrelid, attnum) = (conrelid, k.number)),
			(SELECT attname FROM pg_attribute WHERE (attrelid, attnum) = (confrelid, k.target)),
			(confdeltype NOT IN ('a', 'r'))::int, (confupdtype NOT IN ('a', 'r'))::int,
			(has_schema_privilege(n.oid, 'USAGE') AND has_table_privilege(r.oid, 'SELECT') AND NOT row_security_active(r.oid))::int
		FROM pg_constraint c JOIN pg_class r ON r.oid = conrelid JOIN pg_namespace n ON n.oid = r.relnamespace
			CROSS JOIN unnest(conkey, confkey) WITH ORDINALITY k (number, target, position)
		WHERE contype = 'f' AND (confdeltype NOT IN ('a', 'r') OR confupdtype NOT IN ('a', 'r'))
			AND (confrelid = to_regclass($1) OR conparentid = 0 AND confrelid IN (SELECT relid FROM pg_partition_tree(to_regclass($1))))
			AND (conparentid = 0 OR conrelid = (SELECT conrelid FROM pg_constraint WHERE oid = c.conparentid))
		ORDER BY 1, 2, 3, k.position`, database.QuoteTable(d, table.TableName))
}

// WriteCounter includes the catalog, and so a change of schema. Where the server does not count, it always changes.
func (*dialect) WriteCounter() string {
	return `SELECT sum(n_tup_ins + n_tup_upd + n_tup_del)::text, CASE WHEN NOT current_setting('track_counts')::bool THEN clock_timestamp()::text END
		FROM pg_stat_xact_all_tables`
}
