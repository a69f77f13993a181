package table

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"toolctl/definitions"
	"toolctl/loaders/internal/database"
	"toolctl/loaders/internal/schema"
	"toolctl/loaders/source"
)

// CreateAll implements source.BulkCreator.
func (r *repository) CreateAll(ctx context.Context, writes []source.Write) (created []*definitions.Entity, err error) {
	err = r.db.Write(ctx, r.mapped(ctx, func(conn *database.Conn, m *mapping) error {
		if plain, err := conn.IsPlain(ctx, m.table); !plain || !r.entityType.Writable || !m.rowsAreIndependent() {
			return cmp.Or(err, errors.ErrUnsupported)
		}
		conn.ExplainViolation = nil
		for len(created) < len(writes) {
			inserted, err := m.insertAll(ctx, conn, m.nextStatement(conn, writes[len(created):]))
			if err != nil {
				return err
			}
			created = append(created, inserted...)
		}
		return nil
	}))
	return created, err
}

// rowsAreIndependent reports whether rows that are inserted at once fare as they would one by one. The database must
// keep their IDs apart itself, and none may refer to a later one.
func (m *mapping) rowsAreIndependent() bool {
	refersToItself := func(foreign *schema.ForeignKey) bool { return foreign.Target == m.table.TableName }
	return len(m.key) > 0 && slices.Equal(m.key.names(), m.table.PrimaryKey) && !slices.ContainsFunc(m.table.ForeignKeys, refersToItself)
}

// gives reports whether a write has a value for a column, as assignments judges it.
func (m *mapping) gives(write source.Write, c *column) bool {
	value, given := write.Fields[c.Name]
	return value != nil || given && !c.Generated && !slices.Contains(m.key, c)
}

// nextStatement returns the first writes that can share an INSERT. They must agree on whether they give the key, and
// where a row cannot ask for a default, on which defaults they use.
func (m *mapping) nextStatement(conn *database.Conn, writes []source.Write) []source.Write {
	writes = writes[:min(len(writes), database.MaxValues/len(m.shown))]
	for _, c := range m.shown {
		if !slices.Contains(m.key, c) && (!c.HasDefault || conn.Default() != "") {
			continue
		}
		if i := slices.IndexFunc(writes, func(w source.Write) bool { return m.gives(w, c) != m.gives(writes[0], c) }); i > 0 {
			writes = writes[:i]
		}
	}
	return writes
}

func (m *mapping) insertAll(ctx context.Context, conn *database.Conn, writes []source.Write) (created []*definitions.Entity, err error) {
	b := conn.Builder()
	text, err := m.insertText(ctx, b, writes)
	if err != nil {
		return nil, err
	}
	selection := m.selection(nil, nil)
	numbers, err := conn.Catalog().InsertAll(ctx, b, text, selection.Columns, len(writes), func(row []any) error {
		entity, err := selection.Decode(row, nil)
		created = append(created, entity)
		return err
	})
	if err == nil && created == nil {
		created, err = m.readAllBack(ctx, conn, writes, numbers)
	}
	if len(created) != len(writes) || slices.ContainsFunc(created, func(e *definitions.Entity) bool { return e == nil || e.IsNew() }) {
		err = cmp.Or(err, errors.ErrUnsupported)
	}
	return created, err
}

func (m *mapping) insertText(ctx context.Context, b *database.Builder, writes []source.Write) (string, error) {
	var columns []*column
	var names []string
	for _, c := range m.shown {
		if slices.ContainsFunc(writes, func(w source.Write) bool { return m.gives(w, c) }) {
			columns, names = append(columns, c), append(names, b.Quote(c.Name))
		}
	}
	if len(columns) == 0 || slices.ContainsFunc(writes, m.hasUnknownField) {
		return "", errors.ErrUnsupported
	}
	var text strings.Builder
	text.WriteString("INSERT INTO " + m.quoted + " (" + strings.Join(names, ", ") + ") VALUES ")
	for i, write := range writes {
		before := "("
		if i > 0 {
			before = ", ("
		}
		for _, c := range columns {
			value, err := b.Conn.Default(), error(nil)
			if value == "" || m.gives(write, c) {
				value, err = c.Encode(ctx, b, write.Fields[c.Name])
			}
			if err != nil {
				return "", err
			}
			text.WriteString(before)
			text.WriteString(value)
			before = ", "
		}
		text.WriteByte(')')
	}
	return text.String(), nil
}

func (m *mapping) hasUnknownField(write source.Write) bool {
	for name := range write.Fields {
		if m.column(name) == nil {
			return true
		}
	}
	return false
}

// readAllBack finds new rows by the keys that they were given, or else the numbers that they got. It returns nil for
// any that it does not find so.
func (m *mapping) readAllBack(ctx context.Context, conn *database.Conn, writes []source.Write, numbers []any) ([]*definitions.Entity, error) {
	b := conn.Builder()
	ids, conditions := make([]string, len(writes)), make([]string, len(writes))
	for i, write := range writes {
		if ids[i] = m.key.id(write.Fields); ids[i] == "" && numbers != nil && m.key[0].AutoIncrement {
			ids[i] = definitions.AsText(numbers[i])
		}
		conditions[i] = m.key.matchID(b, ids[i])
	}
	found := make([]*definitions.Entity, len(writes))
	selection := m.selection(nil, []string{strings.Join(conditions, " OR ")})
	return found, b.ScanEntities(ctx, selection, "", source.Query{}, func(entity *definitions.Entity) error {
		if i := slices.Index(ids, entity.ID); i >= 0 {
			found[i] = entity
		}
		return nil
	})
}
