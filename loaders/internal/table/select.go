package table

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"toolctl/definitions"
	"toolctl/loaders/internal/compare"
	"toolctl/loaders/internal/database"
	"toolctl/loaders/source"
)

func (m *mapping) scan(ctx context.Context, conn *database.Conn, query source.Query, each func(*definitions.Entity) error) error {
	b := conn.Builder()
	conditions, err := m.conditions(ctx, b, query)
	if err != nil {
		return err
	}
	var sortField *database.Field
	if query.SortField != "" {
		if sortField, err = m.field(query.SortField); err != nil {
			return err
		}
	}
	page := b.Page(query, sortField, m.tieBreakers(b)...)
	wanted := query.Fields
	if wanted != nil {
		wanted = append(slices.Clip(wanted), b.FieldsInMemory()...)
	}
	return b.ScanEntities(ctx, m.selection(wanted, conditions), page, query, each)
}

func (m *mapping) count(ctx context.Context, conn *database.Conn, query source.Query) (int, error) {
	b := conn.Builder()
	conditions, err := m.conditions(ctx, b, query)
	if err != nil {
		return 0, err
	}
	return b.Count(ctx, m.selection(b.FieldsInMemory(), conditions))
}

func (m *mapping) conditions(ctx context.Context, b *database.Builder, query source.Query) (conditions []string, err error) {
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
		condition, err := m.condition(ctx, b, c)
		if err != nil {
			return nil, err
		}
		conditions = append(conditions, condition)
	}
	var label database.Operand
	if c := m.column(m.entityType.LabelField); c != nil {
		label = c
	}
	return append(conditions, b.Search(query, m.key.text(b), label)...), nil
}

func (m *mapping) condition(ctx context.Context, b *database.Builder, c source.Condition) (string, error) {
	name, member, _ := strings.Cut(c.Field, ".")
	if within := m.column(name); m.column(c.Field) == nil && within != nil && within.JSON {
		return b.MemberCondition(within.Member(strings.Split(member, ".")), c), nil
	}
	field, err := m.field(c.Field)
	if err != nil {
		return "", err
	}
	if c.Value, err = m.column(c.Field).normalizeCondition(ctx, b.Conn, c); err != nil {
		return "", err
	}
	return b.Condition(*field, c), nil
}

// normalizeCondition returns a condition's value as Codec.Normalize gives it.
func (c *column) normalizeCondition(ctx context.Context, conn *database.Conn, condition source.Condition) (_ any, err error) {
	switch condition.Operator {
	case source.Contains, source.StartsWith:
		return condition.Value, nil
	case source.In:
		items := slices.Clone(compare.Items(condition.Value))
		for i := 0; i < len(items) && err == nil; i++ {
			items[i], err = c.Normalize(ctx, conn, items[i])
		}
		return items, err
	}
	return c.Normalize(ctx, conn, condition.Value)
}

func (m *mapping) field(name string) (*database.Field, error) {
	c := m.column(name)
	if c == nil {
		return nil, database.Reject(name, m.noColumn(name))
	}
	return &database.Field{Operand: c, Name: name, As: c.Type, NotNull: !c.Nullable}, nil
}

// tieBreakers put the rows in a fixed order, so that pages never overlap. Without a key, that takes every column.
func (m *mapping) tieBreakers(b *database.Builder) (sortKeys []string) {
	columns := m.key
	if len(columns) == 0 && m.rowID != nil {
		columns = key{m.rowID}
	} else if len(columns) == 0 {
		columns = slices.DeleteFunc(slices.Clone(m.shown), func(c *column) bool { return c.Binary || c.SortKey() == "" })
	}
	for _, c := range columns {
		sortKeys = append(sortKeys, cmp.Or(c.SortKey(), c.Text()))
		if len(m.key) == 0 && c.isText() { // a collation may take two rows for the same
			sortKeys = append(sortKeys, b.Bytewise(c.Text()))
		}
	}
	return sortKeys
}
