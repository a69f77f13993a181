package store

import (
	"context"
	"maps"
	"slices"
	"strings"

	"toolctl/definitions"
	"toolctl/loaders/internal/database"
	"toolctl/loaders/source"
)

func (r *repository) Scan(ctx context.Context, query source.Query, each func(*definitions.Entity) error) error {
	err := r.db.Read(ctx, func(conn *database.Conn) error {
		b := conn.Builder()
		return b.ScanEntities(ctx, r.selection(b, query), query, func(row []any) (*definitions.Entity, error) {
			stored, err := r.decode(row)
			return r.entity(stored), err
		}, each)
	})
	if err == database.ErrNotCreated {
		return nil
	}
	return err
}

func (r *repository) selection(b *database.Builder, query source.Query) string {
	conditions := []string{"type = " + b.Bind(r.entityType.ID)}
	if query.Bundle != "" {
		conditions = append(conditions, "bundle = "+b.Bind(query.Bundle))
	}
	for _, name := range slices.Sorted(maps.Keys(query.Filter)) {
		conditions = append(conditions, r.operand(b, query.Bundle, name).Equals(b, query.Filter[name]))
	}
	var label, sortField database.Operand
	if r.entityType.LabelField != "" {
		label = r.operand(b, query.Bundle, r.entityType.LabelField)
	}
	if query.SortField != "" {
		sortField = r.operand(b, query.Bundle, query.SortField)
	}
	conditions = append(conditions, b.Search(query, "CAST(id AS TEXT)", label)...)
	return selectRecords(b) + strings.Join(conditions, " AND ") + b.Page(query, "id", sortField, r.declared(query.Bundle).AsMap().Member(query.SortField).Leaf().Type)
}

// operand is a field as it is shown: null for an entity whose bundle does not declare it, whatever is stored.
func (r *repository) operand(b *database.Builder, bundleID, name string) database.Operand {
	field := r.declared(bundleID).Get(name)
	switch {
	case field == nil:
		return b.Conn.Store().Member("'{}'", &definitions.Value{Name: name, Type: definitions.TypeAny})
	case bundleID != "" || r.entityType.Fields.Get(name) != nil:
		return b.Conn.Store().Member("fields", field)
	}
	var declaring []string
	for _, bundle := range r.entityType.Bundles {
		if bundle.Fields.Get(name) != nil {
			// An operand may stand in a statement more than once, so it cannot hold bound values.
			declaring = append(declaring, "'"+strings.ReplaceAll(bundle.ID, "'", "''")+"'")
		}
	}
	return b.Conn.Store().Member("CASE WHEN bundle IN ("+strings.Join(declaring, ", ")+") THEN fields END", field)
}
