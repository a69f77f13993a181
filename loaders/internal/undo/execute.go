package undo

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"toolctl/definitions"
	"toolctl/loaders/internal/database"
	"toolctl/loaders/internal/exact"
	"toolctl/loaders/source"
)

// execute runs one step in a savepoint, and reads its rows back. A refusal is a *source.Rejected.
func (a *attempt) execute(ctx context.Context, t *table, s step) error {
	write := &database.RowWrite{Table: t.Table.Table, Action: s.action, Sets: s.columns, Before: func(yield func(source.Stored) bool) {
		for _, it := range s.items {
			if it.row != nil && !yield(t.Stored(it.row)) {
				return
			}
		}
	}}
	var after map[string]exact.Row
	var changed int
	err := database.Transact(ctx, database.TxOptions{}, func(ctx context.Context) error {
		return a.db.Write(ctx, func(conn *database.Conn) error {
			conn.ExplainViolation = func(v *database.Violation) error { return t.explain(v, s) }
			defer func() { conn.ExplainViolation = nil }()
			return conn.WriteRows(ctx, write, func() (written database.Written, err error) {
				if written, after, err = t.send(ctx, conn, s); err == nil && after == nil {
					after, err = t.ReadAll(ctx, conn, keysOf(s.items))
				}
				if err != nil {
					return written, err
				}
				changed, err = t.countChanges(s, after, written.Rows)
				done := s.snapshot()
				written.Of, written.Changes = t.Info, func(*source.Journal) []source.Change { return t.changesOf(done, after) }
				return written, err
			})
		})
	})
	if err != nil {
		return err
	}
	a.ownChanges, a.statements = a.ownChanges+changed, a.statements+1
	for i := 0; i < len(s.items) && err == nil; i++ {
		err = a.noteOverridden(ctx, s, s.items[i], after[s.items[i].Key])
	}
	return err
}

// send also returns the rows, if the statement can.
func (t *table) send(ctx context.Context, conn *database.Conn, s step) (written database.Written, after map[string]exact.Row, err error) {
	keys, values := make([][]string, len(s.items)), make([][]string, len(s.items))
	for i, it := range s.items {
		if it.row != nil {
			keys[i] = it.row.Values(t.Key)
		}
		for _, name := range s.columns {
			values[i] = append(values[i], it.want[name])
		}
	}
	switch s.action {
	case source.Create:
		written, err = t.Insert(ctx, conn, t.Named(s.columns), values)
		return written, nil, err
	case source.Delete:
		written, err = t.Delete(ctx, conn, keys)
		return written, nil, err
	}
	var returning exact.Returning
	if mayReturn, err := t.MayReturn(ctx, conn, s.columns); err != nil {
		return written, nil, err
	} else if mayReturn {
		after, returning = make(map[string]exact.Row, len(keys)), func(row exact.Row) { after[t.KeyOf(row)] = row }
	}
	written, err = t.Update(ctx, conn, keys, t.Named(s.columns), values, returning)
	return written, after, err
}

// countChanges judges a step by its rows, as a trigger or a row-level policy can skip one in silence.
func (t *table) countChanges(s step, after map[string]exact.Row, written int64) (count int, err error) {
	for _, it := range s.items {
		switch row := after[it.Key]; {
		case (row == nil) != (s.action == source.Delete):
			return 0, database.Skipped(s.action, t.Listed)
		case row != nil && it.row != nil && t.KeyOf(it.row) != it.Key: // which has moved
			count += 2
		case row == nil || it.row == nil || t.Differing(it.row, row) != nil:
			count++
		case written < int64(len(s.items)) && !it.repairs:
			return 0, database.Skipped(s.action, t.Listed)
		}
	}
	return count, nil
}

// snapshot returns the step with copies of its items, which a later one may read again.
func (s step) snapshot() step {
	items, copies := s.items, make([]item, len(s.items))
	s.items = make([]*item, len(items))
	for i, it := range items {
		copies[i], s.items[i] = *it, &copies[i]
	}
	return s
}

func (t *table) changesOf(s step, after map[string]exact.Row) []source.Change {
	changes := make([]source.Change, 0, len(s.items))
	for _, it := range s.items {
		for _, change := range t.Changes(it.row, after[it.Key]) {
			change.Builtin, change.SecretFields, change.ThroughView = it.Builtin && change.Action == it.Action.Inverse(), it.SecretFields, t.throughView
			if change.Action == source.Update {
				change.Indirect = it.Indirect && it.Action == source.Update
				change.Triggered = slices.DeleteFunc(change.Changed(), func(name string) bool {
					return slices.Contains(s.columns, name) && !slices.Contains(it.Triggered, name)
				})
			}
			change.Moved = change.Moved || it.Moved && change.Action != source.Update
			if !change.IsEmpty() {
				changes = append(changes, change)
			}
		}
	}
	return changes
}

// noteOverridden looks at what a row holds after its write. A value that a repair could not give it is given up.
func (a *attempt) noteOverridden(ctx context.Context, s step, it *item, row exact.Row) error {
	if row == nil {
		return nil
	}
	t := it.table
	differing := t.differing(row, it.want)
	if a.needsRepair = a.needsRepair || differing != nil || it.row != nil && len(t.Differing(it.row, row)) > len(s.columns); !it.repairs || s.action != source.Update {
		return nil
	}
	for _, name := range slices.DeleteFunc(differing, func(name string) bool { return !slices.Contains(s.columns, name) }) {
		plain, err := a.conn.IsPlainTable(ctx, t.Table.Table)
		mayRound := slices.Contains([]definitions.Type{definitions.TypeDecimal, definitions.TypeFloat}, t.Column(name).Type)
		if err != nil || plain && !it.IsTriggered(name) && (mayRound || !a.conn.Traits().HidesTriggers) { // so it is the column itself
			return cmp.Or(err, notExact(it, []string{name}))
		}
		a.overridden[it.RowHash()] = a.names.of(append(slices.Clone(a.overridden[it.RowHash()]), name))
		a.addNotRestored(t, name)
	}
	return nil
}

func (a *attempt) addNotRestored(t *table, field string) {
	if name := t.Listed + "." + field; !slices.Contains(a.result.NotRestored, name) {
		a.result.NotRestored = append(a.result.NotRestored, name)
	}
}

func notExact(it *item, fields []string) error {
	return &source.Irreversible{Run: it.Run, Reason: "the database would not hold the old value of " + cmp.Or(fieldList(it.Change, fields), "a field") +
		" in " + describe(it.Change) + " exactly"}
}

// explain words a constraint that a step broke. It leaves out the database's own words where those may hold what is masked.
func (t *table) explain(v *database.Violation, s step) error {
	it := s.items[0]
	var fields []string
	for _, c := range t.Columns {
		named := slices.Concat(v.Columns, t.UniqueIndexes[strings.TrimPrefix(v.Index, t.Name+".")])
		if slices.Contains(named, c.Name) || slices.Contains(named, t.Name+"."+c.Name) {
			fields = append(fields, c.Name)
		}
	}
	switch v.Rule {
	case database.WrongType, database.TooLong, database.OutOfRange, database.Charset:
		if len(s.items) > 1 {
			break
		} else if fields == nil && len(s.columns) == 1 {
			fields = s.columns
		}
		return notExact(it, fields)
	case database.Unique:
		return database.Reject("", "Another row already has its "+cmp.Or(fieldList(it.Change, fields), "unique values")+".")
	case database.ForeignKey:
		if s.action == source.Delete || v.Referrer != "" && s.action == source.Update {
			return database.Reject("", "Other rows refer to it. Delete or change those first.")
		}
		return database.Reject("", "A row that it referred to is gone.")
	}
	if len(t.Info.Hidden)+len(it.SecretFields) > 0 || v.Detail == "" {
		return database.Reject("", "The database refuses its old values. Check the rules that it sets for this table.")
	}
	return database.Reject("", "The database refuses that ("+v.Detail+").")
}
