package sqlite

import (
	"cmp"
	"context"
	"os"
	"path/filepath"

	"toolctl/definitions"
	"toolctl/loaders/internal/database"
	"toolctl/loaders/internal/schema"
)

func (c codec) Exact() string { return "+" + c.quoted }

// DecodeExact makes up for RETURNING and the hook, which may give a whole number in a REAL column as an integer.
func (c codec) DecodeExact(stored any) any {
	if whole, isInteger := stored.(int64); isInteger && c.column.Type == definitions.TypeFloat {
		return float64(whole)
	}
	return stored
}

func (codec) EncodeExact(b *database.Builder, exact any) string { return b.Bind(exact) }

func (*dialect) Caveats(ctx context.Context, conn *database.Conn, table *schema.Table) (schema.Caveats, error) {
	return database.ReadCaveats(ctx, conn, `SELECT type = 'view', type = 'table' AND rootpage = 0, 0, 0
		FROM sqlite_schema WHERE type IN ('table', 'view') AND name = ?`, table.Name)
}

func (*dialect) Referrers(ctx context.Context, conn *database.Conn, table *schema.Table) ([]*schema.Referrer, error) {
	return database.ReadReferrers(ctx, conn, `
		SELECT '', t.name, k.id, k."from",
			(SELECT name FROM pragma_table_info(?1) WHERE name = k."to" COLLATE NOCASE OR k."to" IS NULL AND pk = k.seq + 1),
			k.on_delete NOT IN ('NO ACTION', 'RESTRICT'), k.on_update NOT IN ('NO ACTION', 'RESTRICT'), k.on_delete = 'CASCADE', 1
		FROM pragma_table_list AS t, pragma_foreign_key_list(t.name) AS k
		WHERE t.schema = 'main' AND t.type = 'table' AND k."table" = ?1 COLLATE NOCASE
		ORDER BY t.name, k.id, k.seq`, table.Name)
}

func (*dialect) Defaults(context.Context, *database.Conn, *schema.Table) (map[string]string, error) {
	return nil, nil
}

// Identity is the file's place, unless the history moves with the project, as its Address does.
func (d *dialect) Identity(context.Context, *database.Conn) (string, error) {
	if d.config.OwnsStore {
		return "", nil
	}
	host, _ := os.Hostname()
	path, _ := filepath.EvalSymlinks(d.path)
	return host + ":" + cmp.Or(path, d.path), nil
}
