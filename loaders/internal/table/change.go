package table

import (
	"context"
	"slices"
	"strings"

	"toolctl/definitions/jsonvalue"
	"toolctl/loaders/internal/compare"
	"toolctl/loaders/internal/database"
	"toolctl/loaders/source"
)

// changeSet is updates, or deletes, of different rows. They are locked, written and read back together.
type changeSet []*rowWrite

// change makes the first of some updates or deletes: as many as the width of their rows allows.
func (m *mapping) change(ctx context.Context, conn *database.Conn, writes []source.Write) ([]source.Written, error) {
	first, err := m.newWrite(ctx, conn, writes[0], len(writes) > 1)
	if err != nil {
		return nil, err
	}
	set := changeSet{first}
	if len(writes) > 1 {
		conn.ExplainViolation = nil // nothing says which row it is about
		for _, write := range writes[1:min(len(writes), first.exact.SetSize(conn), maxIDs)] {
			w := *first
			w.Write, set = write, append(set, &w)
		}
	}
	if err := set.lock(ctx); err != nil {
		return nil, err
	}
	var sets []string
	for _, w := range set {
		if err := w.chooseValues(ctx); err != nil {
			return nil, err
		}
		for name := range w.values {
			if !slices.Contains(sets, name) {
				sets = append(sets, name)
			}
		}
	}
	before, written := make([]source.Stored, len(set)), make([]source.Written, len(set))
	for i, w := range set {
		before[i] = w.before.stored
	}
	return written, first.journaled(ctx, before, sets, func() error {
		write := set.update
		if first.Action == source.Delete {
			write = set.delete
		}
		after, err := write(ctx)
		for i := 0; i < len(set) && err == nil; i++ {
			w := set[i]
			w.noteChange(after[w.ID])
			written[i] = source.Written{Before: w.before.Entity, After: after[w.ID].Entity}
		}
		return err
	})
}

func (s changeSet) ids() []string {
	ids := make([]string, len(s))
	for i, w := range s {
		ids[i] = w.ID
	}
	return ids
}

// lock reads the rows. A row-level policy may show a row, yet keep it from being locked.
func (s changeSet) lock(ctx context.Context) error {
	conn := s[0].conn
	found, err := s[0].findAll(ctx, conn, s.ids(), conn.Traits().RowLock)
	if err == nil && len(found) < len(s) {
		found, err = s[0].findAll(ctx, conn, s.ids(), "")
	}
	for _, w := range s {
		if w.before = found[w.ID]; err == nil && w.before.Entity == nil {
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

// update sends one statement for the rows that get the same values, and returns every row as it has become, by its ID.
func (s changeSet) update(ctx context.Context) (map[string]row, error) {
	var sent changeSet
	for _, group := range s.byValues() {
		first, b := group[0], s[0].conn.Builder()
		assignments, err := first.updateAssignments(ctx, b)
		if err != nil {
			return nil, err
		} else if assignments == "" {
			continue
		}
		result, err := b.Exec(ctx, "UPDATE "+first.quoted+" SET "+assignments+" WHERE "+first.key.matchIDs(b, group.ids()))
		if err != nil {
			return nil, err
		}
		count, _ := result.RowsAffected()
		for _, w := range group {
			w.counted = count >= int64(len(group))
		}
		first.noteStatement(count)
		sent = append(sent, group...)
	}
	after, err := s[0].findAll(ctx, s[0].conn, sent.ids(), "")
	if err != nil {
		return nil, err
	}
	for _, w := range sent {
		if now := after[w.ID].Entity; now == nil {
			return nil, w.lostRow()
		} else if w.wasSkipped(w.values, w.before.Entity, now, w.counted) {
			return nil, database.Skipped(source.Update, w.table.Name)
		}
	}
	for _, w := range s {
		if after[w.ID].Entity == nil {
			after[w.ID] = w.before
		}
	}
	return after, nil
}

// byValues groups the rows that can share an UPDATE.
func (s changeSet) byValues() (groups []changeSet) {
	if len(s) == 1 {
		return []changeSet{s}
	}
	places := map[string]int{}
	var text []byte
	for _, w := range s {
		text = text[:0]
		for _, c := range w.shown {
			if value, given := w.values[c.Name]; given {
				if native, isNative := value.(jsonvalue.Native); isNative {
					text, value = append(text, '!'), string(native)
				}
				text = jsonvalue.Append(text, c.inKeyOrder(value, w.Write, w.before.Entity))
			}
			text = append(text, ',')
		}
		place, known := places[string(text)]
		if !known {
			place, groups = len(groups), append(groups, nil)
			places[string(text)] = place
		}
		groups[place] = append(groups[place], w)
	}
	return groups
}

// updateAssignments returns what follows SET, or "" if there is nothing to set.
func (w *rowWrite) updateAssignments(ctx context.Context, b *database.Builder) (string, error) {
	names, values, err := w.assignments(ctx, b)
	for _, name := range w.Given {
		if c := w.column(name); w.Blind && (w.conn.Preview || w.conn.Held) && c != nil && !c.Generated && !slices.Contains(w.key, c) && !slices.Contains(names, b.Quote(name)) {
			names, values = append(names, b.Quote(name)), append(values, b.Quote(name))
		}
	}
	for i := range names {
		names[i] += " = " + values[i]
	}
	return strings.Join(names, ", "), err
}

func (s changeSet) delete(ctx context.Context) (map[string]row, error) {
	w, b := s[0], s[0].conn.Builder()
	result, err := b.Exec(ctx, "DELETE FROM "+w.quoted+" WHERE "+w.key.matchIDs(b, s.ids()))
	if err != nil {
		return nil, err
	}
	count, _ := result.RowsAffected()
	w.noteStatement(count)
	left, err := w.findAll(ctx, w.conn, s.ids(), "")
	if len(left) > 0 {
		return nil, database.Skipped(source.Delete, w.table.Name)
	}
	return nil, err
}
