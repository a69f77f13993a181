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
	"toolctl/loaders/source"
)

// write judges each statement by reading the row back. A trigger or a row-level policy can skip it in silence, and
// the count is 0 for a view or a routing trigger that did the work.
func (m *mapping) write(ctx context.Context, conn *database.Conn, write source.Write) (before, after *definitions.Entity, err error) {
	if write.Action == source.Create {
		after, err = m.insert(ctx, conn, write.Fields)
		return nil, after, err
	}
	before, err = m.find(ctx, conn, write.ID, conn.RowLock())
	if err == source.ErrNotFound { // a row-level policy may show a row, yet keep it from being locked
		before, err = m.find(ctx, conn, write.ID, "")
	}
	if err != nil {
		return nil, nil, err
	}
	fields, err := compare.FieldsToSet(write, before.Fields)
	if err != nil {
		return nil, nil, err
	}
	if write.Action == source.Delete {
		return before, nil, m.delete(ctx, conn, write.ID)
	}
	after, err = m.update(ctx, conn, before, fields)
	return before, after, err
}

func (m *mapping) insert(ctx context.Context, conn *database.Conn, fields map[string]any) (*definitions.Entity, error) {
	given := definitions.AsText(fields[m.key.Name])
	if given != "" { // or a row that was there before could pass for one that the database skipped
		if rows, err := m.rowsWithID(ctx, conn, given, ""); err != nil || len(rows) > 0 {
			return nil, cmp.Or(err, m.duplicateID())
		}
	}
	b := conn.Builder()
	names, values, err := m.assignments(ctx, b, fields)
	if err != nil {
		return nil, err
	}
	row := " DEFAULT VALUES"
	if len(names) > 0 {
		row = " (" + strings.Join(names, ", ") + ") VALUES (" + strings.Join(values, ", ") + ")"
	}
	id, err := conn.Catalog().Insert(ctx, b, "INSERT INTO "+m.quoted+row, m.table, m.key.Column, given)
	switch {
	case err != nil:
		return nil, err
	case id == "" && m.key.HasDefault:
		return nil, database.Reject("", "The database skipped the row, or did not report its ID. Check the table's triggers, or give "+m.key.Name+".")
	case id == "":
		return nil, database.Reject(m.key.Name, "This field is the ID, and the database does not assign it. Give a value that is not empty.")
	}
	return m.readBack(ctx, conn, id)
}

func (m *mapping) update(ctx context.Context, conn *database.Conn, before *definitions.Entity, fields map[string]any) (*definitions.Entity, error) {
	if key, given := fields[m.key.Name]; given && definitions.AsText(key) != before.ID {
		return nil, database.Reject(m.key.Name, "This field is the ID, which cannot be changed. Leave it out.")
	}
	fields = maps.Clone(fields)
	delete(fields, m.key.Name)
	b := conn.Builder()
	names, values, err := m.assignments(ctx, b, fields)
	if err != nil || len(names) == 0 {
		return before, err
	}
	for i := range names {
		names[i] += " = " + values[i]
	}
	result, err := b.Exec(ctx, "UPDATE "+m.quoted+" SET "+strings.Join(names, ", ")+" WHERE "+m.key.MatchID(b, before.ID))
	if err != nil {
		return nil, err
	}
	after, err := m.readBack(ctx, conn, before.ID)
	count, _ := result.RowsAffected()
	if err == nil && m.wasSkipped(fields, before, after, count > 0) {
		return nil, database.Skipped(source.Update, m.table.Name)
	}
	return after, err
}

func (m *mapping) delete(ctx context.Context, conn *database.Conn, id string) error {
	b := conn.Builder()
	if _, err := b.Exec(ctx, "DELETE FROM "+m.quoted+" WHERE "+m.key.MatchID(b, id)); err != nil {
		return err
	}
	rows, err := m.rowsWithID(ctx, conn, id, "")
	if len(rows) > 0 {
		return database.Skipped(source.Delete, m.table.Name)
	}
	return err
}

// readBack returns what defaults and triggers made of a row that has just been written.
func (m *mapping) readBack(ctx context.Context, conn *database.Conn, id string) (*definitions.Entity, error) {
	switch rows, err := m.rowsWithID(ctx, conn, id, ""); {
	case err != nil:
		return nil, err
	case len(rows) == 0:
		return nil, database.Reject("", "With these values the row is not found in '"+m.table.Name+"' by its ID: "+
			"a trigger skipped it, or a view or policy leaves it out. Give values that keep it there.")
	case len(rows) > 1:
		return nil, m.duplicateID()
	default:
		return m.entity(rows[0]), nil
	}
}

func (m *mapping) duplicateID() error {
	return database.Reject(m.key.Name, "Another row already has this ID. Choose a different one.")
}

// assignments returns quoted column names, and the expression to store in each.
func (m *mapping) assignments(ctx context.Context, b *database.Builder, fields map[string]any) (names, values []string, err error) {
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		column := m.column(name)
		switch {
		case column == nil:
			return nil, nil, database.Reject(name, m.noColumn(name))
		case fields[name] == nil && (column == m.key || column.Generated):
			continue
		case column.Generated:
			return nil, nil, database.Reject(name, "The database computes this field. Leave it out.")
		}
		value, err := column.Encode(ctx, b, fields[name])
		if err != nil {
			return nil, nil, err
		}
		names, values = append(names, b.Quote(name)), append(values, value)
	}
	return names, values, nil
}
