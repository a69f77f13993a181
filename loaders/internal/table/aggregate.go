package table

import (
	"context"
	"errors"

	"toolctl/loaders/internal/compare"
	"toolctl/loaders/internal/database"
	"toolctl/loaders/source"
)

func (r *repository) Aggregate(ctx context.Context, query source.Query, a source.Aggregation, each func(row []any) error) error {
	err := r.db.Read(ctx, r.mapped(ctx, func(conn *database.Conn, m *mapping) error {
		b, fields := conn.Builder(), map[string]database.Field{}
		for _, name := range a.Fields() {
			field, err := m.field(name)
			if err != nil {
				return err
			}
			fields[name] = *field
		}
		s, err := m.selection(ctx, b, query, []string{})
		if err != nil {
			return err
		}
		return s.Aggregate(ctx, b, a, fields, each)
	}))
	if errors.Is(err, errors.ErrUnsupported) {
		return compare.AggregateByScan(ctx, r, query, a, each)
	}
	return err
}
