package table

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"toolctl/definitions/jsonvalue"
	"toolctl/loaders/internal/database"
	"toolctl/loaders/internal/exact"
	"toolctl/loaders/internal/schema"
	"toolctl/loaders/source"
)

// rowWrite is one write under way. Each statement is judged by reading its rows back: a trigger or a row-level policy can
// skip it in silence, and the count is 0 for a view or a routing trigger that did the work.
type rowWrite struct {
	*rowReader
	source.Write
	conn    *database.Conn
	journal *source.Journal   // nil if none is kept
	before  row               // empty for a create
	values  map[string]any    // the fields to set
	bound   map[int]string    // by a parameter's number, the field that it holds
	caveats schema.Caveats    // read only for a journal, or a table with hidden columns
	counted bool              // the database claims to have updated the row
	after   row               // empty for a delete
	written *database.Written // shared by the writes of a set
}

// with returns the set of this write and some more.
func (w *rowWrite) with(more []source.Write) changeSet {
	set, copies := append(make(changeSet, 0, 1+len(more)), w), make([]rowWrite, len(more))
	for i, write := range more {
		copies[i] = *w
		copies[i].Write, set = write, append(set, &copies[i])
	}
	return set
}

// newWrite reads rows exactly for a journal, to size a set by their width, or to keep hidden values out of messages.
func (m *mapping) newWrite(ctx context.Context, conn *database.Conn, write source.Write, inSet bool) (w *rowWrite, err error) {
	if len(m.key) == 0 {
		return nil, source.ErrNoKey
	}
	w = &rowWrite{rowReader: m.reader, Write: write, conn: conn, journal: database.JournalOf(ctx), bound: map[int]string{}, written: &database.Written{}}
	conn.ExplainViolation = func(v *database.Violation) error { return w.explain(ctx, v) }
	if w.journal != nil || inSet || m.hidden != nil && w.Action != source.Create {
		if w.caveats, err = conn.Caveats(ctx, m.table); err == nil {
			w.rowReader, err = m.exactReader(ctx, conn, w.caveats.Unreadable, nil)
		}
	}
	return w, cmp.Or(err, conn.CheckRollsBack(ctx, m.table.Name))
}

func (m *mapping) create(ctx context.Context, conn *database.Conn, write source.Write) ([]source.Written, error) {
	w, err := m.newWrite(ctx, conn, write, false)
	if err != nil {
		return nil, err
	}
	if w.values, err = m.normalize(ctx, conn, write.Fields); err != nil {
		return nil, err
	}
	if w.values, err = conn.NumberRow(ctx, m.table, w.values); err != nil {
		return nil, err
	}
	err = changeSet{w}.journaled(ctx, nil, func() (err error) {
		w.after, err = w.insert(ctx)
		return err
	})
	if err != nil {
		return nil, err
	}
	return []source.Written{{After: w.after.Entity}}, conn.NoteInsert(ctx, m.table, w.values, write.Notes)
}

func (w *rowWrite) insert(ctx context.Context) (row, error) {
	given := w.key.values(w.values)
	if source.FormatID(given) != "" { // or a row that was there before could pass for one that the database skipped
		b := w.conn.Builder()
		if found, err := w.firstTwo(ctx, b, w.key.matchValues(b, given)); err != nil || len(found) > 0 {
			return row{}, cmp.Or(err, w.duplicateID())
		}
	}
	b := w.conn.Builder()
	names, values, err := w.assignments(ctx, b)
	if err != nil {
		return row{}, err
	}
	rest := " DEFAULT VALUES"
	if len(names) > 0 {
		rest = " (" + strings.Join(names, ", ") + ")" + w.override(w.conn, names) + " VALUES (" + strings.Join(values, ", ") + ")"
	}
	keyColumns := make([]*schema.Column, len(w.key))
	for i, c := range w.key {
		keyColumns[i] = c.Column
	}
	stored, err := w.conn.Catalog().Insert(ctx, b, "INSERT INTO "+w.quoted+rest, w.table, keyColumns, given)
	if err != nil {
		return row{}, err
	}
	if w.noteStatement(1); source.FormatID(stored) == "" {
		return row{}, missingID(w.key[max(slices.Index(stored, nil), 0)])
	}
	b = w.conn.Builder()
	return w.readBack(ctx, b, w.key.matchValues(b, stored))
}

// override returns what an INSERT of these quoted columns needs to give an identity column its number, as COPY may.
func (m *mapping) override(conn *database.Conn, names []string) string {
	if slices.ContainsFunc(m.shown, func(c *column) bool { return c.Generated && slices.Contains(names, conn.Builder().Quote(c.Name)) }) {
		return conn.Traits().Override
	}
	return ""
}

func missingID(c *column) error {
	if c.HasDefault {
		return database.Reject("", "The database skipped the row, or did not report its ID. Check the table's triggers, or give "+c.Name+".")
	}
	return database.Reject(c.Name, "This field is the ID, and the database does not assign it. Give a value that is not empty.")
}

// readBack returns what defaults and triggers made of a row that has just been written.
func (w *rowWrite) readBack(ctx context.Context, b *database.Builder, condition string) (row, error) {
	switch found, err := w.firstTwo(ctx, b, condition); {
	case err != nil:
		return row{}, err
	case len(found) == 0:
		return row{}, w.lostRow()
	case len(found) > 1:
		return row{}, w.duplicateID()
	default:
		return found[0], nil
	}
}

// findWritten returns rows that have just been written, by their IDs.
func (w *rowWrite) findWritten(ctx context.Context, ids []string) (map[string]row, error) {
	if len(ids) == 1 {
		return w.findAll(ctx, w.conn, ids, "")
	}
	return exact.Gather(w.exact, w.conn, ids, func(ids []string) (map[string]row, error) { return w.findAll(ctx, w.conn, ids, "") })
}

func (w *rowWrite) lostRow() error {
	return database.Reject("", "With these values the row is not found in '"+w.table.Name+"' by its ID: "+
		"a trigger skipped it, or a view or policy leaves it out. Give values that keep it there.")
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
		switch _, isNative := w.values[name].(jsonvalue.Native); {
		case c == nil:
			return nil, nil, database.Reject(name, w.noColumn(name))
		case w.values[name] == nil && (c.Generated || slices.Contains(w.key, c)):
			continue
		case c.Generated && !isNative:
			return nil, nil, database.Reject(name, "The database computes this field. Leave it out.")
		}
		w.bound[b.Bound()+1] = name
		value, err := c.encode(ctx, b, w.values[name], w.Write, w.before.Entity)
		if err != nil {
			return nil, nil, err
		}
		names, values = append(names, b.Quote(name)), append(values, value)
	}
	return names, values, nil
}
