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

// Reverse implements source.Reverser.
func (r *repository) Reverse(ctx context.Context, place source.Place, records []*source.Record) (reversals []source.Reversal, err error) {
	err = r.db.Write(ctx, r.mapped(ctx, func(conn *database.Conn, m *mapping) error {
		if now := m.place(conn); now != place {
			return &source.Irreversible{Reason: "the type " + r.entityType.ID + " was " + place.Table + " in " + place.Database +
				", and is now " + now.Table + " in " + now.Database}
		}
		for _, record := range records {
			record.ID = m.key.respellDatetimes(record.ID, (*column).readsWithZ)
		}
		if plain, err := conn.IsPlainTable(ctx, m.table); err != nil {
			return err
		} else if plain && m.canDeleteTogether(records) {
			reversals, err = m.deleteTogether(ctx, conn, records)
			return err
		}
		for _, record := range records {
			reversal, err := m.reverse(ctx, conn, record)
			if err != nil {
				return err
			}
			reversals = append(reversals, reversal)
		}
		return nil
	}))
	return reversals, err
}

// newReversal returns the write that takes a record's back.
func (m *mapping) newReversal(ctx context.Context, conn *database.Conn, record *source.Record) (*rowWrite, error) {
	opposite := map[source.Action]source.Action{source.Create: source.Delete, source.Update: source.Update, source.Delete: source.Create}
	w, err := m.newWrite(ctx, conn, opposite[record.Action()], true)
	if err != nil {
		return nil, err
	}
	w.values = map[string]any{}
	for name, exact := range record.Before {
		if _, restorable := w.storedAt[name]; !restorable {
			return nil, &source.Irreversible{Reason: "the column '" + name + "' of '" + m.table.Name + "' has since been dropped or hidden"}
		}
		w.values[name] = w.columnOrRowID(name).Decode(database.ParseExact(exact)) // for the words of a violation
	}
	conn.ExplainViolation = func(v *database.Violation) error {
		if slices.Contains([]database.Rule{database.WrongType, database.TooLong, database.OutOfRange, database.Charset}, v.Rule) {
			return w.notExact(record.ID, w.blame(v))
		}
		return w.explain(ctx, v)
	}
	return w, nil
}

// readsWithZ reports whether a date-time column's values end in Z.
func (c *column) readsWithZ() bool {
	return strings.HasSuffix(definitions.AsText(c.Decode("2000-01-01 00:00:00")), "Z")
}

func (m *mapping) columnOrRowID(name string) *column { return cmp.Or(m.column(name), m.rowID) }

func (m *mapping) reverse(ctx context.Context, conn *database.Conn, record *source.Record) (source.Reversal, error) {
	w, err := m.newReversal(ctx, conn, record)
	if err != nil {
		return source.Reversal{}, err
	}
	var after row
	w.before, err = w.lock(ctx, conn, record.ID)
	switch {
	case err == source.ErrNotFound && w.action == source.Create:
		after, err = w.recreate(ctx, record)
	case err == source.ErrNotFound:
		err = database.DeletedSince()
	case err != nil:
	case w.action == source.Create:
		err = database.IDInUse()
	default:
		after, err = w.revert(ctx, record)
	}
	if err != nil {
		return source.Reversal{}, err
	}
	return w.reversal(after), nil
}

func (w *rowWrite) reversal(after row) source.Reversal {
	record := new(source.Record)
	w.fillRecord(record, after, "")
	return source.Reversal{Before: w.before.Entity, After: after.Entity, Record: record}
}

// revert takes back a create or an update, unless that would touch later work.
func (w *rowWrite) revert(ctx context.Context, record *source.Record) (row, error) {
	if err := cmp.Or(checkUnchanged(record, w.before), w.checkNoCascade(ctx, w.matchBefore)); err != nil {
		return row{}, err
	}
	if w.action == source.Delete {
		return row{}, w.delete(ctx)
	}
	return w.restore(ctx, w.before, record.Before)
}

func checkUnchanged(record *source.Record, current row) error {
	changed := record.Conflicts(current.stored)
	if record.Hidden != "" && record.Hidden != current.hidden {
		changed = append(changed, "a hidden column")
	}
	if len(changed) > 0 {
		return database.ChangedSince(changed)
	}
	return nil
}

func (w *rowWrite) checkNoCascade(ctx context.Context, match func(*database.Builder) string) error {
	cascadesTo, err := w.findCascade(ctx, match)
	if cascadesTo != "" && err == nil {
		return database.Reject("", "Its "+string(w.action)+" would cascade to "+cascadesTo+".")
	}
	return err
}

// recreate then restores whatever a trigger has changed, such as the time of creation.
func (w *rowWrite) recreate(ctx context.Context, record *source.Record) (row, error) {
	b := w.conn.Builder()
	names, values := w.exactAssignments(b, slices.Sorted(maps.Keys(record.Before)), record.Before)
	if _, err := b.Exec(ctx, "INSERT INTO "+w.quoted+" ("+strings.Join(names, ", ")+")"+w.conn.Traits().Override+" VALUES ("+strings.Join(values, ", ")+")"); err != nil {
		return row{}, err
	}
	created, err := w.find(ctx, w.conn, record.ID, "")
	if err == source.ErrNotFound {
		return row{}, w.notExact(record.ID, w.key.names())
	} else if err != nil {
		return row{}, err
	}
	return w.restore(ctx, created, record.Before)
}

// restore gives a row these values, and reads it back to be sure that it has them.
func (w *rowWrite) restore(ctx context.Context, current row, wanted source.Stored) (row, error) {
	differing := func(r row) []string {
		return slices.DeleteFunc(slices.Sorted(maps.Keys(wanted)), func(name string) bool { return r.stored[name] == wanted[name] })
	}
	b := w.conn.Builder()
	names, values := w.exactAssignments(b, differing(current), wanted)
	if len(names) == 0 {
		return current, nil
	}
	if _, err := w.set(ctx, b, names, values, current.ID); err != nil {
		return row{}, err
	}
	b = w.conn.Builder()
	after, err := w.readBack(ctx, b, w.key.matchID(b, current.ID))
	if err == nil && len(differing(after)) > 0 {
		err = w.notExact(current.ID, differing(after))
	}
	return after, err
}

func (w *rowWrite) exactAssignments(b *database.Builder, fields []string, stored source.Stored) (names, values []string) {
	for _, name := range fields {
		w.bound[b.Bound()+1] = name
		names, values = append(names, b.Quote(name)), append(values, w.columnOrRowID(name).EncodeExact(b, database.ParseExact(stored[name])))
	}
	return names, values
}

func (w *rowWrite) notExact(id string, fields []string) error {
	return &source.Irreversible{Reason: "the database would not hold the old value of " + cmp.Or(strings.Join(fields, ", "), "a field") +
		" in " + w.entityType.ID + " " + id + " exactly"}
}
