package table

import (
	"cmp"
	"context"
	"slices"

	"toolctl/definitions"
	"toolctl/loaders/internal/database"
	"toolctl/loaders/source"
)

func (m *mapping) scan(ctx context.Context, conn *database.Conn, query source.Query, each func(*definitions.Entity) error) error {
	b := conn.Builder()
	conditions, err := m.conditions(b, query)
	if err != nil {
		return err
	}
	var sortField *database.Field
	if query.SortField != "" {
		if sortField, err = m.field(query.SortField); err != nil {
			return err
		}
	}
	page := b.Page(query, sortField, m.tieBreakers()...)
	wanted := query.Fields
	if wanted != nil {
		wanted = append(slices.Clip(wanted), b.FieldsInMemory()...)
	}
	return b.ScanEntities(ctx, m.selection(wanted, conditions), page, query, each)
}

func (m *mapping) count(ctx context.Context, conn *database.Conn, query source.Query) (int, error) {
	b := conn.Builder()
	conditions, err := m.conditions(b, query)
	if err != nil {
		return 0, err
	}
	return b.Count(ctx, m.selection(b.FieldsInMemory(), conditions))
}

func (m *mapping) conditions(b *database.Builder, query source.Query) (conditions []string, err error) {
	if query.Bundle != "" && query.Bundle != m.entityType.ID {
		conditions = append(conditions, database.Never)
	}
	if query.NeedsID {
		if len(m.key) == 0 {
			return nil, source.ErrNoKey
		}
		for _, c := range m.key {
			conditions = append(conditions, b.Quote(c.Name)+" IS NOT NULL")
		}
	}
	for _, c := range query.Conditions() {
		field, err := m.field(c.Field)
		if err != nil {
			return nil, err
		}
		conditions = append(conditions, b.Condition(*field, c))
	}
	var label database.Operand
	if c := m.column(m.entityType.LabelField); c != nil {
		label = c
	}
	return append(conditions, b.Search(query, m.key.text(b), label)...), nil
}

func (m *mapping) field(name string) (*database.Field, error) {
	c := m.column(name)
	if c == nil {
		return nil, database.Reject(name, m.noColumn(name))
	}
	return &database.Field{Operand: c, Name: name, As: c.Type, NotNull: !c.Nullable}, nil
}

// tieBreakers put the rows in a fixed order, so that pages never overlap. Without a key, that takes every column.
func (m *mapping) tieBreakers() (sortKeys []string) {
	columns := m.key
	if len(columns) == 0 && m.rowID != nil {
		columns = key{m.rowID}
	} else if len(columns) == 0 {
		columns = slices.DeleteFunc(slices.Clone(m.shown), func(c *column) bool { return c.Binary || c.SortKey() == "" })
	}
	for _, c := range columns {
		sortKeys = append(sortKeys, cmp.Or(c.SortKey(), c.Text()))
	}
	return sortKeys
}
