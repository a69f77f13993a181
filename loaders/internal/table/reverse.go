package table

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"toolctl/definitions/jsonvalue"
	"toolctl/loaders/internal/database"
	"toolctl/loaders/source"
)

// Reverse implements source.Reverser.
func (r *repository) Reverse(ctx context.Context, changes []source.Change) error {
	return r.db.Write(ctx, r.mapped(ctx, func(conn *database.Conn, m *mapping) error {
		if then, now := changes[0].Table.Place, m.place(conn); now != then {
			return &source.Irreversible{Reason: "the type " + r.entityType.ID + " was " + then.Table + " in " + then.Database +
				", and is now " + now.Table + " in " + now.Database}
		}
		for i := range changes {
			changes[i].ID = m.key.respellDatetimes(changes[i].ID, (*column).readsWithZ)
		}
		plain, err := conn.IsPlainTable(ctx, m.table)
		if plain && m.canDeleteTogether(changes) {
			return m.deleteTogether(ctx, conn, changes)
		}
		for i := 0; i < len(changes) && err == nil; i++ {
			err = m.reverse(ctx, conn, changes[i])
		}
		return err
	}))
}

// newReversal returns the write that takes a change's back.
func (m *mapping) newReversal(ctx context.Context, conn *database.Conn, change source.Change) (*rowWrite, error) {
	w, err := m.newWrite(ctx, conn, source.Write{Action: change.Action.Inverse(), JournalIfUnchanged: true}, true)
	if err != nil {
		return nil, err
	}
	w.values = map[string]any{}
	for name, exact := range change.Before.Stored {
		if _, restorable := w.storedAt[name]; !restorable {
			return nil, &source.Irreversible{Reason: "the column '" + name + "' of '" + m.table.Name + "' has since been dropped or hidden"}
		}
		w.values[name] = w.columnOrRowID(name).Decode(database.ParseExact(exact)) // for the words of a violation
	}
	conn.ExplainViolation = func(v *database.Violation) error {
		if slices.Contains([]database.Rule{database.WrongType, database.TooLong, database.OutOfRange, database.Charset}, v.Rule) {
			return w.notExact(change.ID, w.blame(v))
		}
		return w.explain(ctx, v)
	}
	return w, nil
}

// readsWithZ reports whether a date-time column's values end in Z.
func (c *column) readsWithZ() bool {
	return strings.HasSuffix(jsonvalue.AsText(c.Decode("2000-01-01 00:00:00")), "Z")
}

func (m *mapping) columnOrRowID(name string) *column { return cmp.Or(m.column(name), m.rowID) }

func (m *mapping) reverse(ctx context.Context, conn *database.Conn, change source.Change) error {
	w, err := m.newReversal(ctx, conn, change)
	if err != nil {
		return err
	}
	var after row
	w.before, err = w.lock(ctx, conn, change.ID)
	switch {
	case err == source.ErrNotFound && w.Action == source.Create:
		after, err = w.recreate(ctx, change)
	case err == source.ErrNotFound:
		err = database.DeletedSince()
	case err != nil:
	case w.Action == source.Create:
		err = database.IDInUse()
	default:
		after, err = w.revert(ctx, change)
	}
	if err == nil {
		w.addToJournal(after, source.Gap{})
	}
	return err
}

// revert takes back a create or an update, unless that would touch later work.
func (w *rowWrite) revert(ctx context.Context, change source.Change) (row, error) {
	if err := cmp.Or(checkUnchanged(change, w.before), w.checkNoCascade(ctx, w.matchBefore)); err != nil {
		return row{}, err
	}
	if w.Action == source.Delete {
		return row{}, w.delete(ctx)
	}
	return w.restore(ctx, w.before, change.Before.Stored)
}

func checkUnchanged(change source.Change, current row) error {
	changed := change.Conflicts(current.stored)
	if change.After.Hidden != "" && change.After.Hidden != current.hidden {
		changed = append(changed, "a hidden column")
	}
	if len(changed) > 0 {
		return database.ChangedSince(changed)
	}
	return nil
}

func (w *rowWrite) checkNoCascade(ctx context.Context, match func(*database.Builder) string) error {
	cascade, err := w.findCascade(ctx, match)
	if cascade.Reason != "" && err == nil {
		return database.Reject("", "Its "+string(w.Action)+" would cascade to "+cascade.Reason+".")
	}
	return err
}

// recreate then restores whatever a trigger has changed, such as the time of creation.
func (w *rowWrite) recreate(ctx context.Context, change source.Change) (row, error) {
	b := w.conn.Builder()
	names, values := w.exactAssignments(b, slices.Sorted(maps.Keys(change.Before.Stored)), change.Before.Stored)
	if _, err := b.Exec(ctx, "INSERT INTO "+w.quoted+" ("+strings.Join(names, ", ")+")"+w.conn.Traits().Override+" VALUES ("+strings.Join(values, ", ")+")"); err != nil {
		return row{}, err
	}
	created, err := w.find(ctx, w.conn, change.ID, "")
	if err == source.ErrNotFound {
		return row{}, w.notExact(change.ID, w.key.names())
	} else if err != nil {
		return row{}, err
	}
	return w.restore(ctx, created, change.Before.Stored)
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
