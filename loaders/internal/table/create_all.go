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

// createAll makes the first of some rows in a few statements, where that is the same as making them one by one.
func (m *mapping) createAll(ctx context.Context, conn *database.Conn, given []source.Write) ([]source.Written, error) {
	w, err := m.newWrite(ctx, conn, given[0], true)
	if err != nil {
		return nil, err
	}
	conn.ExplainViolation = nil
	most, err := w.mostToCreate(ctx)
	if err != nil {
		return nil, err
	}
	if isShown := w.journal != nil && !w.journal.IsFull(w.exact.Info); !isShown && !m.table.RefersToItself() {
		if err := w.readOnlyNeeded(ctx); err != nil {
			return nil, err
		}
	}
	set := w.with(database.FirstWrites(given, most)[1:])
	for _, w := range set {
		if w.values, err = m.normalize(ctx, conn, w.Fields); err != nil {
			return nil, err
		}
	}
	err = set.journaled(ctx, nil, func() error {
		for left := set; len(left) > 0; {
			next := left.nextStatement()
			inserted, err := next.insertAll(ctx)
			for i := 0; i < len(next) && err == nil; i++ {
				next[i].after, err = inserted[i], conn.NoteInsert(ctx, m.table, next[i].values, next[i].Notes)
			}
			if err != nil {
				return err
			}
			w.noteStatement(int64(len(next)))
			left = left[len(next):]
		}
		return nil
	})
	return set.results(), err
}

// mostToCreate takes a table that keeps its IDs apart itself. One with triggers must return its rows, as those may set the key.
// It is first tried on a few, since a set that is rolled back still uses up its numbers.
func (w *rowWrite) mostToCreate(ctx context.Context) (int, error) {
	const trial, most = 4, 1000
	switch plain := w.isPlain(ctx); {
	case !slices.Equal(w.key.names(), w.table.PrimaryKey):
		return 0, errors.ErrUnsupported
	case plain, w.passedTriggers.Load() && !w.failedTriggers.Load():
		return most, nil
	case !w.conn.Traits().Returning || w.caveats != (schema.Caveats{}) || w.table.InsertRules || w.failedTriggers.Load():
		return 0, errors.ErrUnsupported
	}
	return trial, nil
}

// gives reports whether the write has a value for a column, as assignments judges it.
func (w *rowWrite) gives(c *column) bool {
	value, given := w.values[c.Name]
	return value != nil || given && !c.Generated && !slices.Contains(w.key, c)
}

// nextStatement returns the first creates that can share an INSERT. They must agree on whether they give the key, and
// where a row cannot ask for a default, on which defaults they use.
func (s changeSet) nextStatement() changeSet {
	first := s[0]
	s = s[:min(len(s), database.MaxValues/len(first.shown))]
	for _, c := range first.shown {
		if !slices.Contains(first.key, c) && (!c.HasDefault || first.conn.Traits().Default != "") {
			continue
		}
		if i := slices.IndexFunc(s, func(w *rowWrite) bool { return w.gives(c) != first.gives(c) }); i > 0 {
			s = s[:i]
		}
	}
	return s
}

func (s changeSet) insertAll(ctx context.Context) (created []row, err error) {
	for _, w := range s {
		if w.values, err = w.conn.NumberRow(ctx, w.table, w.values); err != nil {
			return nil, err
		}
	}
	w := s[0]
	plain := w.isPlain(ctx)
	if !plain { // which may replace a row that has the same ID
		if taken, err := w.findWritten(ctx, slices.DeleteFunc(s.newIDs(nil), func(id string) bool { return id == "" })); len(taken) > 0 || err != nil {
			return nil, cmp.Or(err, w.duplicateID())
		}
	}
	b := w.conn.Builder()
	text, err := s.insertText(ctx, b)
	if err != nil {
		return nil, err
	}
	numbers, err := w.conn.Catalog().InsertAll(ctx, b, text, w.columns, len(s), func(values []any) error {
		created = append(created, w.decode(values))
		return nil
	})
	if err == nil && !w.conn.Traits().Returning {
		created, err = w.readAllBack(ctx, s.newIDs(numbers))
	}
	if err != nil {
		return nil, err
	}
	isWhole := len(created) == len(s) && !slices.ContainsFunc(created, func(r row) bool { return r.Entity == nil || r.IsNew() })
	if !plain {
		if isWhole {
			isWhole, err = w.areAsReturned(ctx, created)
		}
		w.passedTriggers.Store(isWhole)
		w.failedTriggers.Store(!isWhole)
	}
	if !isWhole {
		return nil, cmp.Or(err, errors.ErrUnsupported)
	}
	return created, w.checkParentsFirst(created)
}

// areAsReturned reports whether no trigger has written any of the new rows since, as that of another among them may have.
func (w *rowWrite) areAsReturned(ctx context.Context, created []row) (bool, error) {
	ids := make([]string, len(created))
	for i, row := range created {
		ids[i] = row.ID
	}
	now, err := w.findWritten(ctx, ids)
	return err == nil && len(now) == len(created) && !slices.ContainsFunc(created, func(r row) bool {
		return now[r.ID].raw == nil || w.exact.Differing(r.raw, now[r.ID].raw) != nil
	}), err
}

func (s changeSet) insertText(ctx context.Context, b *database.Builder) (string, error) {
	var columns []*column
	var names []string
	var described []*schema.Column
	m, needsDefault := s[0].mapping, false
	for _, c := range m.shown {
		if slices.ContainsFunc(s, func(w *rowWrite) bool { return w.gives(c) }) {
			columns, names, described = append(columns, c), append(names, b.Quote(c.Name)), append(described, c.Column)
			needsDefault = needsDefault || slices.ContainsFunc(s, func(w *rowWrite) bool { return !w.gives(c) })
		}
	}
	if len(columns) == 0 || slices.ContainsFunc(s, func(w *rowWrite) bool { return (needsDefault || len(w.values) > len(columns)) && w.hasUnknownField() }) {
		return "", errors.ErrUnsupported
	}
	start := "INSERT INTO " + m.quoted + " (" + strings.Join(names, ", ") + ")" + m.override(b.Conn, names) + " "
	if arrays, able := b.Syntax.(database.ArraySyntax); able && !needsDefault { // which an array cannot ask for
		rows, err := arrays.SelectRows(b, described, len(s), func(b *database.Builder, row, column int) (string, error) {
			return columns[column].encode(ctx, b, s[row].values[columns[column].Name], s[row].Write, nil)
		})
		return start + rows, err
	}
	var text strings.Builder
	text.WriteString(start + "VALUES ")
	for i, w := range s {
		before := "("
		if i > 0 {
			before = ", ("
		}
		for _, c := range columns {
			value, err := b.Conn.Traits().Default, error(nil)
			if value == "" || w.gives(c) {
				value, err = c.encode(ctx, b, w.values[c.Name], w.Write, nil)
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

func (w *rowWrite) hasUnknownField() bool {
	for name := range w.values {
		if w.column(name) == nil {
			return true
		}
	}
	return false
}

// newIDs returns the IDs that new rows were given, or else the numbers that they got, or "".
func (s changeSet) newIDs(numbers []any) []string {
	ids := make([]string, len(s))
	for i, w := range s {
		if ids[i] = w.key.id(w.values); ids[i] == "" && numbers != nil && w.key[0].AutoIncrement {
			ids[i] = jsonvalue.AsText(numbers[i])
		}
	}
	return ids
}

// readAllBack returns an empty row for any ID that finds none.
func (w *rowWrite) readAllBack(ctx context.Context, ids []string) ([]row, error) {
	found, err := w.findWritten(ctx, ids)
	rows := make([]row, len(ids))
	for i, id := range ids {
		rows[i] = found[id]
		delete(found, id)
	}
	return rows, err
}
