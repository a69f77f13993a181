package table

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"toolctl/definitions/jsonvalue"
	"toolctl/loaders/internal/database"
	"toolctl/loaders/internal/schema"
	"toolctl/loaders/source"
)

// createAll makes rows in a few statements, where that is the same as making them one by one.
func (m *mapping) createAll(ctx context.Context, conn *database.Conn, given []source.Write) (created []source.Written, err error) {
	if plain, err := conn.IsPlainTable(ctx, m.table); !plain || !m.rowsAreIndependent() {
		return nil, cmp.Or(err, errors.ErrUnsupported)
	}
	w, err := m.newWrite(ctx, conn, given[0], false)
	if err != nil {
		return nil, err
	}
	conn.ExplainViolation = nil
	writes := slices.Clone(given)
	for i := range writes {
		if writes[i].Fields, err = m.normalize(ctx, conn, writes[i].Fields); err != nil {
			return nil, err
		}
	}
	err = w.journaled(ctx, nil, nil, func() error {
		for len(created) < len(writes) {
			inserted, err := w.insertAll(ctx, m.nextStatement(conn, writes[len(created):]))
			if err != nil {
				return err
			}
			w.noteStatement(int64(len(inserted)))
			for _, row := range inserted {
				write := writes[len(created)]
				if err := conn.NoteInsert(ctx, m.table, write.Fields, write.Notes); err != nil {
					return err
				}
				w.Write, w.values = given[len(created)], write.Fields
				w.noteChange(row)
				created = append(created, source.Written{After: row.Entity})
			}
		}
		return nil
	})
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
		if !slices.Contains(m.key, c) && (!c.HasDefault || conn.Traits().Default != "") {
			continue
		}
		if i := slices.IndexFunc(writes, func(w source.Write) bool { return m.gives(w, c) != m.gives(writes[0], c) }); i > 0 {
			writes = writes[:i]
		}
	}
	return writes
}

func (w *rowWrite) insertAll(ctx context.Context, writes []source.Write) (created []row, err error) {
	for i := range writes {
		if writes[i].Fields, err = w.conn.NumberRow(ctx, w.table, writes[i].Fields); err != nil {
			return nil, err
		}
	}
	b := w.conn.Builder()
	text, err := w.insertText(ctx, b, writes)
	if err != nil {
		return nil, err
	}
	numbers, err := w.conn.Catalog().InsertAll(ctx, b, text, w.columns, len(writes), func(values []any) error {
		created = append(created, w.decode(values))
		return nil
	})
	if err == nil && created == nil {
		created, err = w.readAllBack(ctx, writes, numbers)
	}
	if len(created) != len(writes) || slices.ContainsFunc(created, func(r row) bool { return r.Entity == nil || r.IsNew() }) {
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
	text.WriteString("INSERT INTO " + m.quoted + " (" + strings.Join(names, ", ") + ")" + m.override(b.Conn, names) + " VALUES ")
	for i, write := range writes {
		before := "("
		if i > 0 {
			before = ", ("
		}
		for _, c := range columns {
			value, err := b.Conn.Traits().Default, error(nil)
			if value == "" || m.gives(write, c) {
				value, err = c.encode(ctx, b, write.Fields[c.Name], write, nil)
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

// readAllBack finds new rows by the keys that they were given, or else the numbers that they got. It returns an empty
// row for any that it does not find so.
func (w *rowWrite) readAllBack(ctx context.Context, writes []source.Write, numbers []any) ([]row, error) {
	b := w.conn.Builder()
	ids, conditions := make([]string, len(writes)), make([]string, len(writes))
	for i, write := range writes {
		ids[i] = w.key.id(write.Fields)
		if ids[i] == "" && numbers != nil && w.key[0].AutoIncrement {
			ids[i] = jsonvalue.AsText(numbers[i])
		}
		conditions[i] = w.key.matchID(b, ids[i])
	}
	found, err := w.selectRows(ctx, b, strings.Join(conditions, " OR "))
	ordered := make([]row, len(writes))
	for _, row := range found {
		if i := slices.Index(ids, row.ID); i >= 0 {
			ordered[i] = row
		}
	}
	return ordered, err
}
