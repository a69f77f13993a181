package table

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"toolctl/definitions"
	"toolctl/loaders/internal/compare"
	"toolctl/loaders/internal/database"
	"toolctl/loaders/internal/schema"
	"toolctl/loaders/source"
)

// rowWrite is one write under way.
type rowWrite struct {
	*mapping
	conn   *database.Conn
	action source.Action
	before *definitions.Entity // nil for a create
	values map[string]any      // the fields to set
	bound  map[int]string      // by a parameter's number, the field that it holds
}

// write judges each statement by reading the row back. A trigger or a row-level policy can skip it in silence, and
// the count is 0 for a view or a routing trigger that did the work.
func (m *mapping) write(ctx context.Context, conn *database.Conn, write source.Write) (before, after *definitions.Entity, err error) {
	if len(m.key) == 0 {
		return nil, nil, source.ErrNoKey
	}
	if err := conn.CheckRollsBack(ctx, m.table.Name); err != nil {
		return nil, nil, err
	}
	w := &rowWrite{mapping: m, conn: conn, action: write.Action, values: write.Fields, bound: map[int]string{}}
	conn.ExplainViolation = func(v *database.Violation) error { return w.explain(ctx, v) }
	if write.Action == source.Create {
		after, err = w.insert(ctx)
		return nil, after, err
	}
	w.before, err = m.find(ctx, conn, write.ID, conn.RowLock())
	if err == source.ErrNotFound { // a row-level policy may show a row, yet keep it from being locked
		w.before, err = m.find(ctx, conn, write.ID, "")
	}
	if err != nil {
		return nil, nil, err
	}
	if w.values, err = compare.FieldsToSet(write, w.before.Fields); err != nil {
		return nil, nil, err
	}
	if write.Action == source.Delete {
		return w.before, nil, w.delete(ctx)
	}
	after, err = w.update(ctx, write.Touch)
	return w.before, after, err
}

func (w *rowWrite) insert(ctx context.Context) (*definitions.Entity, error) {
	given := w.key.values(w.values)
	if source.FormatID(given) != "" { // or a row that was there before could pass for one that the database skipped
		b := w.conn.Builder()
		if found, err := w.firstTwo(ctx, b, w.key.matchValues(b, given), ""); err != nil || len(found) > 0 {
			return nil, cmp.Or(err, w.duplicateID())
		}
	}
	b := w.conn.Builder()
	names, values, err := w.assignments(ctx, b)
	if err != nil {
		return nil, err
	}
	row := " DEFAULT VALUES"
	if len(names) > 0 {
		row = " (" + strings.Join(names, ", ") + ") VALUES (" + strings.Join(values, ", ") + ")"
	}
	keyColumns := make([]*schema.Column, len(w.key))
	for i, c := range w.key {
		keyColumns[i] = c.Column
	}
	stored, err := w.conn.Catalog().Insert(ctx, b, "INSERT INTO "+w.quoted+row, w.table, keyColumns, given)
	if err != nil {
		return nil, err
	}
	if source.FormatID(stored) == "" {
		return nil, missingID(w.key[max(slices.Index(stored, nil), 0)])
	}
	b = w.conn.Builder()
	return w.readBack(ctx, b, w.key.matchValues(b, stored))
}

func missingID(c *column) error {
	if c.HasDefault {
		return database.Reject("", "The database skipped the row, or did not report its ID. Check the table's triggers, or give "+c.Name+".")
	}
	return database.Reject(c.Name, "This field is the ID, and the database does not assign it. Give a value that is not empty.")
}

func (w *rowWrite) update(ctx context.Context, touch []string) (*definitions.Entity, error) {
	for _, c := range w.key {
		if value, given := w.values[c.Name]; given && definitions.AsText(value) != definitions.AsText(w.before.Fields[c.Name]) {
			return nil, database.Reject(c.Name, "This field is the ID, which cannot be changed. Leave it out.")
		}
		delete(w.values, c.Name)
	}
	b := w.conn.Builder()
	names, values, err := w.assignments(ctx, b)
	for _, name := range touch {
		if c := w.column(name); w.conn.CountsRows && c != nil && !c.Generated && !slices.Contains(w.key, c) && !slices.Contains(names, b.Quote(name)) {
			names, values = append(names, b.Quote(name)), append(values, b.Quote(name))
		}
	}
	if err != nil || len(names) == 0 {
		return w.before, err
	}
	for i := range names {
		names[i] += " = " + values[i]
	}
	result, err := b.Exec(ctx, "UPDATE "+w.quoted+" SET "+strings.Join(names, ", ")+" WHERE "+w.key.matchID(b, w.before.ID))
	if err != nil {
		return nil, err
	}
	b = w.conn.Builder()
	after, err := w.readBack(ctx, b, w.key.matchID(b, w.before.ID))
	count, _ := result.RowsAffected()
	if err == nil && w.wasSkipped(w.values, w.before, after, count > 0) {
		return nil, database.Skipped(source.Update, w.table.Name)
	}
	return after, err
}

func (w *rowWrite) delete(ctx context.Context) error {
	b := w.conn.Builder()
	if _, err := b.Exec(ctx, "DELETE FROM "+w.quoted+" WHERE "+w.key.matchID(b, w.before.ID)); err != nil {
		return err
	}
	b = w.conn.Builder()
	found, err := w.firstTwo(ctx, b, w.key.matchID(b, w.before.ID), "")
	if len(found) > 0 {
		return database.Skipped(source.Delete, w.table.Name)
	}
	return err
}

// readBack returns what defaults and triggers made of a row that has just been written.
func (w *rowWrite) readBack(ctx context.Context, b *database.Builder, condition string) (*definitions.Entity, error) {
	switch found, err := w.firstTwo(ctx, b, condition, ""); {
	case err != nil:
		return nil, err
	case len(found) == 0:
		return nil, database.Reject("", "With these values the row is not found in '"+w.table.Name+"' by its ID: "+
			"a trigger skipped it, or a view or policy leaves it out. Give values that keep it there.")
	case len(found) > 1:
		return nil, w.duplicateID()
	default:
		return found[0], nil
	}
}

func (w *rowWrite) duplicateID() error {
	if len(w.key) > 1 {
		return database.Reject("", describeDuplicate(w.key.names()))
	}
	return database.Reject(w.key[0].Name, "Another row already has this ID. Choose a different one.")
}

// assignments returns quoted column names, and the expression to store in each.
func (w *rowWrite) assignments(ctx context.Context, b *database.Builder) (names, values []string, err error) {
	for _, name := range slices.Sorted(maps.Keys(w.values)) {
		c := w.column(name)
		switch {
		case c == nil:
			return nil, nil, database.Reject(name, w.noColumn(name))
		case w.values[name] == nil && (c.Generated || slices.Contains(w.key, c)):
			continue
		case c.Generated:
			return nil, nil, database.Reject(name, "The database computes this field. Leave it out.")
		}
		w.bound[b.Bound()+1] = name
		value, err := c.Encode(ctx, b, w.values[name])
		if err != nil {
			return nil, nil, err
		}
		names, values = append(names, b.Quote(name)), append(values, value)
	}
	return names, values, nil
}
