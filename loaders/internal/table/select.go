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
	s, err := m.selection(ctx, b, query, query.Fields)
	if err == nil && query.SortField != "" {
		s.SortField, err = m.field(query.SortField)
	}
	if err != nil {
		return err
	}
	s.TieBreakers = m.tieBreakers(b)
	return s.Scan(ctx, b, query, each)
}

func (m *mapping) count(ctx context.Context, conn *database.Conn, query source.Query) (int, error) {
	b := conn.Builder()
	s, err := m.selection(ctx, b, query, []string{})
	if err != nil {
		return 0, err
	}
	return s.Count(ctx, b)
}

// selection reads the fields that are wanted, or for nil all, of the entities that match.
func (m *mapping) selection(ctx context.Context, b *database.Builder, query source.Query, wanted []string) (s database.Selection, err error) {
	if s.Filter, err = m.filter(ctx, b, query); err != nil {
		return s, err
	}
	if wanted != nil {
		wanted = append(slices.Clip(wanted), query.SortField)
		for _, test := range s.InMemory {
			wanted = append(wanted, test.Field)
		}
	}
	columns := m.columnsFor(wanted)
	selected := make([]string, len(columns))
	for i, c := range columns {
		selected[i] = c.Selected()
	}
	s.Table, s.Columns = m.quoted, cmp.Or(strings.Join(selected, ", "), "1")
	s.Decode = func(row []any, last *definitions.Entity) (*definitions.Entity, error) {
		return m.entity(columns, row, last), nil
	}
	return s, nil
}

func (m *mapping) filter(ctx context.Context, b *database.Builder, query source.Query) (f database.Filter, err error) {
	if query.Bundle != "" && query.Bundle != m.entityType.ID {
		f.SQL = append(f.SQL, database.Never)
	}
	if query.NeedsID {
		if len(m.key) == 0 {
			return f, source.ErrNoKey
		}
		for _, c := range m.key {
			f.SQL = append(f.SQL, b.Quote(c.Name)+" IS NOT NULL")
		}
	}
	for _, c := range query.Conditions() {
		name, member, _ := strings.Cut(c.Field, ".")
		if within := m.column(name); m.column(c.Field) == nil && within != nil && within.JSON {
			f.SQL = append(f.SQL, b.MemberCondition(within.Member(strings.Split(member, ".")), c))
			continue
		}
		field, err := m.field(c.Field)
		if err == nil {
			c.Value, err = m.column(c.Field).normalizeCondition(ctx, b.Conn, c)
		}
		if err != nil {
			return f, err
		}
		f.Add(b, *field, c)
	}
	var label database.Operand
	if c := m.column(m.entityType.LabelField); c != nil {
		label = c
	}
	f.SQL = append(f.SQL, b.Search(query, m.key.text(b), label)...)
	return f, nil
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
