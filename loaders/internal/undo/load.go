package undo

import (
	"cmp"
	"context"
	"slices"

	"toolctl/loaders/history"
	"toolctl/loaders/internal/database"
	"toolctl/loaders/internal/exact"
	tables "toolctl/loaders/internal/table"
	"toolctl/loaders/source"
)

// table is one that the runs wrote, as it is now.
type table struct {
	*exact.Table
	titles  []string        // what the history may call it
	changes *source.Journal // one for each row
	hasLog  bool            // the runs' triggers inserted rows in it

	options      exact.Options
	updated      []string // the columns that the records have
	hasWholeRows bool     // some are of creates or deletes

	// These two are for format 1, which went by a type's IDs, and wrote through views.
	repository  source.Repository
	throughView bool
}

// load reads the runs' records into a journal and, for a source, sorts their net changes by table.
func (u *undo) load(ctx context.Context, changes *source.Journal) (err error) {
	if err := u.checkDatabase(ctx); err != nil {
		return err
	}
	for _, run := range u.Runs {
		if err := u.loadRun(ctx, run, changes); err != nil {
			return err
		}
	}
	for _, t := range u.tables {
		t.changes = source.NewList(changes)
	}
	u.tables = parentsFirst(u.tables)
	if err := u.readOnlyNeeded(ctx); err != nil {
		return err
	}
	if u.conn.Config().Format == nil {
		for change, err := range changes.Net() {
			if err == nil && u.Runs[0].IsFormat1() {
				err = u.findFormat1Row(ctx, &change)
			}
			if err != nil {
				return err
			} else if !change.IsEmpty() || change.Interleaved != nil {
				u.tableOf(change).changes.Add(change)
			}
		}
	}
	u.later, err = u.findLaterRuns(ctx, changes)
	return err
}

// readOnlyNeeded leaves out the columns that the runs did not change, where the undo is only updates that reach nothing else.
func (u *undo) readOnlyNeeded(ctx context.Context) error {
	for _, t := range u.tables {
		if spreads, err := u.conn.Spreads(ctx, t.Table.Table, source.Update, slices.DeleteFunc(slices.Clone(t.updated), t.Info.Keeps)); spreads || t.hasWholeRows || u.Runs[0].IsFormat1() {
			return err
		}
	}
	for _, t := range u.tables {
		t.options.Needs = t.updated
		narrow, err := exact.New(ctx, u.conn, t.Table.Table, t.options)
		if err != nil {
			return err
		}
		narrow.Info, t.Table = t.Info, narrow
	}
	return nil
}

func (u *undo) checkDatabase(ctx context.Context) error {
	now, err := u.conn.Database(ctx)
	for _, run := range u.Runs {
		if err == nil && !run.IsFormat1() && run.Databases[0].Identity != now.Identity {
			return &source.Irreversible{Run: run.ID, Reason: "it was made in another database than the one that " + now.Address + " now leads to"}
		}
	}
	return err
}

func (u *undo) loadRun(ctx context.Context, run *history.Run, into *source.Journal) error {
	var uncommitted []history.Span
	for _, span := range run.Unconfirmed {
		if committed, err := u.mayHaveCommitted(ctx, run, span); err != nil {
			return err
		} else if !committed {
			uncommitted = append(uncommitted, span)
		}
	}
	parts := func(yield func([]source.Change, error) bool) {
		for part := 1; part <= run.Parts; part++ {
			if !slices.ContainsFunc(uncommitted, func(span history.Span) bool { return span.Has(part) }) && !yield(u.history.Changes(ctx, run, part)) {
				return
			}
		}
	}
	if !u.history.SharesTx(ctx) {
		parts = source.Ahead(parts, source.LastSize)
	}
	for changes, err := range parts {
		if err == nil {
			err = u.findTables(ctx, run, changes)
		}
		if err != nil {
			return err
		}
		for _, change := range changes {
			if change.IsTriggerInsert() {
				u.logged[change.RowHash()], u.tableOf(change).hasLog = change.After.Digest, true
			} else {
				into.Add(change)
			}
		}
	}
	return nil
}

// findTables gives each change the Table that it has now.
func (u *undo) findTables(ctx context.Context, run *history.Run, changes []source.Change) (err error) {
	if u.conn.Config().Format != nil {
		return nil
	}
	var recorded *source.Table
	var t *table
	for i, change := range changes {
		if change.Table != recorded {
			if t, err = u.open(ctx, run, change); err != nil {
				return err
			}
		}
		t.hasWholeRows = t.hasWholeRows || change.Action != source.Update
		for name := range change.Before.Stored {
			if slices.Contains(t.updated, name) {
				continue
			} else if c := t.Column(name); c == nil || !c.IsRestorable() && !slices.Contains(t.Key, c) {
				return schemaChanged(run, "the column '"+name+"' of '"+t.Listed+"' has since been dropped or renamed")
			}
			t.updated = append(t.updated, name)
		}
		recorded, changes[i].Table = change.Table, t.Info
	}
	return nil
}

func schemaChanged(run *history.Run, reason string) error {
	return &source.Irreversible{Run: run.ID, Reason: reason, SchemaChanged: true}
}

// open finds the table of a recorded change.
func (u *undo) open(ctx context.Context, run *history.Run, change source.Change) (*table, error) {
	recorded, written := change.Table, run.Written[change.Table.EntityType]
	if written != nil && change.Builtin {
		if now, err := u.catalog.Describe(ctx, u.Types[recorded.EntityType].Table); err != nil {
			return nil, err
		} else if now != nil && now.Qualified() != recorded.Qualified {
			return nil, &source.Irreversible{Run: run.ID, Reason: "the type " + recorded.EntityType + " was the table " + recorded.Qualified + ", and is now " + now.Qualified()}
		}
	}
	if i := slices.IndexFunc(u.tables, func(t *table) bool { return t.Qualified() == recorded.Qualified }); i >= 0 {
		return u.tables[i], nil
	}
	described, err := u.catalog.Describe(ctx, recorded.Qualified)
	if described == nil {
		return nil, cmp.Or(err, schemaChanged(run, "the table '"+cmp.Or(recorded.Name, recorded.Qualified)+"' has since been dropped or renamed"))
	}
	options, err := u.catalog.Options(ctx, described)
	if err != nil {
		return nil, err
	}
	types, err := u.catalog.TypesOf(ctx, described)
	t := &table{titles: []string{described.Listed}}
	for _, entityType := range types {
		if t.titles = append(t.titles, entityType.ID); entityType.ID == recorded.EntityType {
			options.Type = entityType
		}
	}
	caveats, caveatsErr := u.conn.Caveats(ctx, described)
	if options.Key = recorded.Key; caveats.Unreadable {
		options.Omit = options.Hidden
	}
	if run.IsFormat1() {
		_, options.Key = written.Format1Key()
		options.WithHeirs, t.throughView, t.repository = true, caveats.Partial && !u.conn.Traits().HidesTriggers, tables.New(u.db, u.Types[recorded.EntityType])
	}
	if err = cmp.Or(err, caveatsErr, u.conn.CheckRollsBack(ctx, described.Name)); err != nil {
		return nil, err
	}
	if t.Table, err = exact.New(ctx, u.conn, described, options); err == nil && t.Key == nil {
		err = schemaChanged(run, "a column of the key of '"+described.Listed+"' has since been dropped or renamed")
	}
	u.tables, t.options = append(u.tables, t), options
	return t, err
}

// tableOf returns nil for one that the runs did not write.
func (u *undo) tableOf(change source.Change) *table {
	if i := slices.IndexFunc(u.tables, func(t *table) bool { return t.Info.Qualified == change.Table.Qualified }); i >= 0 {
		return u.tables[i]
	}
	return nil
}

// keyOf returns the values of a change's key.
func (t *table) keyOf(change source.Change) []string {
	key := make([]string, len(t.Key))
	for i, c := range t.Key {
		key[i] = cmp.Or(change.After.Stored[c.Name], change.Before.Stored[c.Name])
	}
	return key
}

// read returns the rows of some changes, by their keys.
func (u *undo) read(ctx context.Context, t *table, changes []source.Change, lock string) (map[string]exact.Row, error) {
	keys := make([][]string, len(changes))
	for i, change := range changes {
		keys[i] = t.keyOf(change)
	}
	rows, err := t.Read(ctx, u.conn, keys, "", lock)
	if err == exact.ErrSameKey {
		err = &source.Irreversible{Reason: database.NoKeyGap(t.Listed)}
	}
	return rows, err
}

// mayHaveCommitted judges by the rows whether a transaction committed before toolctl died. It did not if some of its own are
// as they were before it, and none is as it left them.
func (u *undo) mayHaveCommitted(ctx context.Context, run *history.Run, span history.Span) (bool, error) {
	anyUntouched, anyWritten := false, false
	for part := span[0]; part <= span[1] && u.conn.Config().Format == nil; part++ { // in the store, they commit with their record
		changes, err := u.history.Changes(ctx, run, part)
		if err = cmp.Or(err, u.findTables(ctx, run, changes)); err != nil {
			return false, err
		}
		changes = slices.DeleteFunc(changes, func(change source.Change) bool { return change.Indirect || change.IsEmpty() })
		for _, t := range u.tables {
			own := slices.DeleteFunc(slices.Clone(changes), func(change source.Change) bool { return change.Table != t.Info })
			err := exact.InSets(t.Table, u.conn, own, func(set []source.Change) error {
				rows, err := u.read(ctx, t, set, u.conn.Traits().RowLock)
				for i := 0; i < len(set) && err == nil; i++ {
					change := set[i]
					anyWritten = anyWritten || t.holds(rows[change.Key], change, change.After.Stored)
					anyUntouched = anyUntouched || t.holds(rows[change.Key], change, change.Before.Stored)
				}
				return err
			})
			if err != nil || anyWritten {
				return true, err
			}
		}
	}
	return !anyUntouched, nil
}

// holds reports whether a row is as one side of a change has it, but for what triggers wrote.
func (t *table) holds(row exact.Row, change source.Change, side source.Stored) bool {
	if row == nil || side == nil {
		return row == nil && side == nil
	}
	return !slices.ContainsFunc(t.differing(row, side), func(name string) bool { return !slices.Contains(change.Triggered, name) })
}

// differing names, in the table's order, the columns in which a row does not hold these values.
func (t *table) differing(row exact.Row, stored source.Stored) (names []string) {
	for _, c := range t.Columns {
		if value, given := stored[c.Name]; given && value != source.Unknown && c.IsRestorable() && value != row.Value(c) {
			names = append(names, c.Name)
		}
	}
	return names
}
