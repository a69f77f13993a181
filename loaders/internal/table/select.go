package table

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"toolctl/definitions"
	"toolctl/loaders/internal/database"
	"toolctl/loaders/source"
)

func (m *mapping) scan(ctx context.Context, conn *database.Conn, query source.Query, each func(*definitions.Entity) error) error {
	if query.Bundle != "" && query.Bundle != m.entityType.ID {
		return nil
	}
	b := conn.Builder()
	conditions := []string{b.Quote(m.key.Name) + " IS NOT NULL"} // a row that has no key has no ID, so it is no entity
	for _, name := range slices.Sorted(maps.Keys(query.Filter)) {
		column := m.column(name)
		if column == nil {
			return database.Reject(name, m.noColumn(name))
		}
		conditions = append(conditions, column.Equals(b, query.Filter[name]))
	}
	var label, sortField database.Operand
	if column := m.column(m.entityType.LabelField); column != nil {
		label = column
	}
	sortType := definitions.TypeAny
	if column := m.column(query.SortField); column != nil {
		sortField, sortType = column, column.Type
	} else if query.SortField != "" {
		return database.Reject(query.SortField, m.noColumn(query.SortField))
	}
	conditions = append(conditions, b.Search(query, m.key.Text(), label)...)
	text := m.selectWhere + strings.Join(conditions, " AND ") + b.Page(query, cmp.Or(m.key.SortKey(), m.key.Text()), sortField, sortType)
	return b.ScanEntities(ctx, text, query, func(row []any) (*definitions.Entity, error) { return m.entity(row), nil }, each)
}

// find refuses an ID that several rows have, so that no write reaches more than one.
func (m *mapping) find(ctx context.Context, conn *database.Conn, id, lock string) (*definitions.Entity, error) {
	switch rows, err := m.rowsWithID(ctx, conn, id, lock); {
	case err != nil:
		return nil, err
	case len(rows) == 0:
		return nil, source.ErrNotFound
	case len(rows) > 1:
		return nil, m.mistake("id_field", "Several rows of '%s' have the %s '%s'. Set id_field to a column whose values are unique.",
			m.table.Name, m.key.Name, id)
	default:
		return m.entity(rows[0]), nil
	}
}

func (m *mapping) rowsWithID(ctx context.Context, conn *database.Conn, id, lock string) ([][]any, error) {
	b := conn.Builder()
	return b.Query(ctx, m.selectWhere+m.key.MatchID(b, id)+" LIMIT 2"+lock)
}
