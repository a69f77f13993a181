package table

import (
	"context"
	"maps"
	"slices"

	"toolctl/loaders/internal/database"
	"toolctl/loaders/source"
)

// Describe implements source.Describer.
func (r *repository) Describe(ctx context.Context) (described source.TableDetails, err error) {
	err = r.db.Read(ctx, r.mapped(ctx, func(conn *database.Conn, m *mapping) error {
		for _, index := range slices.Sorted(maps.Keys(m.table.UniqueIndexes)) {
			described.Unique = append(described.Unique, m.table.UniqueIndexes[index])
		}
		for _, key := range m.table.ForeignKeys {
			described.References = append(described.References, source.Reference{Table: key.Target.Qualified(), Fields: key.Columns, Targets: key.TargetColumns})
		}
		referrers, err := conn.Referrers(ctx, m.table)
		if err != nil {
			return err
		}
		for _, key := range referrers {
			described.Referrers = append(described.Referrers, source.Reference{Table: key.Table.Qualified(), Fields: key.Columns, Targets: key.TargetColumns})
		}
		described.Defaults, err = conn.Defaults(ctx, m.table)
		return err
	}))
	return described, err
}
