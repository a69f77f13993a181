package table

import (
	"context"
	"slices"

	"toolctl/definitions/jsonvalue"
	"toolctl/loaders/internal/compare"
	"toolctl/loaders/internal/database"
	"toolctl/loaders/internal/exact"
	"toolctl/loaders/source"
)

// changeSet is writes of different rows, with one action. They are locked, written and read back together.
type changeSet []*rowWrite

// change makes the first of some updates or deletes: as many as the width of their rows allows.
func (m *mapping) change(ctx context.Context, conn *database.Conn, writes []source.Write) ([]source.Written, error) {
	first, err := m.newWrite(ctx, conn, writes[0], len(writes) > 1)
	if err != nil {
		return nil, err
	}
	set := changeSet{first}
	if len(writes) > 1 {
		if err := first.checkIndependent(); err != nil {
			return nil, err
		}
		conn.ExplainViolation = nil // nothing says which row it is about
		if err := first.readOnlyNeeded(ctx); err != nil {
			return nil, err
		}
		set = first.with(database.FirstWrites(writes, m.key.setSize(conn, first.exact))[1:])
	}
	for err = set.lock(ctx); err == exact.ErrTooWide; err = set.lock(ctx) {
		set = set[:min(len(set)/2, first.exact.SetSize(conn))]
	}
	var sets []string
	for i := 0; i < len(set) && err == nil; i++ {
		err = set[i].chooseValues(ctx)
		for name := range set[i].values {
			if !slices.Contains(sets, name) {
				sets = append(sets, name)
			}
		}
	}
	if err != nil {
		return nil, err
	}
	set = set.beforeFreeing(sets)
	err = set.journaled(ctx, sets, func() error {
		if first.Action == source.Delete {
			return set.delete(ctx)
		}
		return set.update(ctx, sets)
	})
	return set.results(), err
}

// readOnlyNeeded spares a set the columns that its caller does not want, where nothing but itself can change them.
func (w *rowWrite) readOnlyNeeded(ctx context.Context) error {
	if w.Needs == nil || w.Locked.Row != nil {
		return nil
	}
	spreads, err := w.conn.Spreads(ctx, w.table, w.Action, w.Needs)
	if !spreads && err == nil {
		w.rowReader, err = w.exactReader(ctx, w.conn, w.caveats.Unreadable, w.Needs)
	}
	return err
}

func (s changeSet) results() []source.Written {
	written := make([]source.Written, len(s))
	for i, w := range s {
		written[i] = source.Written{Before: w.before.Entity, After: w.after.Entity}
	}
	return written
}

func (s changeSet) ids() []string {
	ids := make([]string, len(s))
	for i, w := range s {
		ids[i] = w.ID
	}
	return ids
}

// lock reads the rows, unless that has just been done and no other write can have reached them since. A row-level policy may show
// a row, yet keep it from being locked.
func (s changeSet) lock(ctx context.Context) error {
	first, conn := s[0], s[0].conn
	if !slices.ContainsFunc(s, func(w *rowWrite) bool { return w.Locked.Row == nil }) && first.isPlain(ctx) && !first.table.RefersToItself() {
		for _, w := range s {
			w.before = row{w.Locked.Entity, w.Locked.Row}
		}
		return nil
	}
	found, err := first.findAll(ctx, conn, s.ids(), conn.Traits().RowLock)
	if err == nil && len(found) < len(s) {
		found, err = first.findAll(ctx, conn, s.ids(), "")
	}
	for _, w := range s {
		if w.before, w.Locked = found[w.ID], (source.Locked{}); err == nil && w.before.Entity == nil {
			err = source.ErrNotFound
		}
	}
	return err
}

// chooseValues finds the fields to set in a row that has been locked.
func (w *rowWrite) chooseValues(ctx context.Context) (err error) {
	if w.values, err = compare.FieldsToSet(w.Write, w.before.Fields); err != nil {
		return err
	}
	if w.values, err = w.normalize(ctx, w.conn, w.values); err != nil {
		return err
	}
	w.dropUnchanged()
	for _, c := range w.key {
		if value, given := w.values[c.Name]; given && jsonvalue.AsText(value) != jsonvalue.AsText(w.before.Fields[c.Name]) {
			return database.Reject(c.Name, "This field is the ID, which cannot be changed. Leave it out.")
		}
		delete(w.values, c.Name)
	}
	return nil
}

// primaryKeys returns those of the rows, exactly as they are stored, or nil where only the IDs tell the rows apart.
func (s changeSet) primaryKeys() [][]string {
	t := s[0].exact
	if len(s) == 1 || t.Inherited || t.PrimaryKey == nil || !slices.Equal(t.Info.Key, t.PrimaryKey) {
		return nil
	}
	keys := make([][]string, len(s))
	for i, w := range s {
		if keys[i] = w.before.raw.Values(t.Key); slices.Contains(keys[i], "") {
			return nil
		}
	}
	return keys
}

// match is the condition for exactly these rows.
func (s changeSet) match(b *database.Builder) string {
	if keys := s.primaryKeys(); keys != nil {
		return exact.Match(b, s[0].exact.Key, keys)
	}
	return s[0].key.matchIDs(b, s.ids())
}

// readBack returns the rows as they are now, by their IDs.
func (s changeSet) readBack(ctx context.Context) (map[string]row, error) {
	return s[0].findWritten(ctx, s.ids())
}

func (s changeSet) delete(ctx context.Context) error {
	w, b := s[0], s[0].conn.Builder()
	result, err := b.Exec(ctx, "DELETE FROM "+w.quoted+" WHERE "+s.match(b))
	if err != nil {
		return err
	}
	count, _ := result.RowsAffected()
	if w.noteStatement(count); len(s) > 1 && count == int64(len(s)) && w.isPlain(ctx) {
		return nil
	}
	left, err := s.readBack(ctx)
	if slices.ContainsFunc(s, func(w *rowWrite) bool { return left[w.ID].Entity != nil }) {
		return database.Skipped(source.Delete, w.table.Name)
	}
	return err
}
