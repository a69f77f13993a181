package sqlite

import (
	"context"

	"toolctl/loaders/internal/database"
	"toolctl/loaders/internal/schema"
)

func (c codec) Exact() string { return "+" + c.quoted }

func (codec) DecodeExact(stored any) any { return stored }

func (codec) EncodeExact(b *database.Builder, exact any) string { return b.Bind(exact) }

func (*dialect) Caveats(ctx context.Context, conn *database.Conn, table *schema.Table) (schema.Caveats, error) {
	return database.ReadCaveats(ctx, conn, `SELECT type = 'view', type = 'table' AND sql LIKE '%on%conflict%replace%', 0, 0
		FROM sqlite_schema WHERE type IN ('table', 'view') AND name = ?`, table.Name)
}

func (*dialect) Cascades(ctx context.Context, conn *database.Conn, table *schema.Table) ([]*schema.Cascade, error) {
	return database.ReadCascades(ctx, conn, `
		SELECT '', t.name, k.id, k."from",
			(SELECT name FROM pragma_table_info(?1) WHERE name = k."to" COLLATE NOCASE OR k."to" IS NULL AND pk = k.seq + 1),
			k.on_delete NOT IN ('NO ACTION', 'RESTRICT') AS on_delete_acts, k.on_update NOT IN ('NO ACTION', 'RESTRICT') AS on_update_acts, 1
		FROM pragma_table_list AS t, pragma_foreign_key_list(t.name) AS k
		WHERE t.schema = 'main' AND t.type = 'table' AND k."table" = ?1 COLLATE NOCASE AND (on_delete_acts OR on_update_acts)
		ORDER BY t.name, k.id, k.seq`, table.Name)
}

func (*dialect) WriteCounter() string { return "SELECT total_changes()" }
