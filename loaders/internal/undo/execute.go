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
	write := database.RowWrite{Table: t.Table.Table, Action: s.action, Sets: s.columns}
	for _, it := range s.items {
		if it.row != nil {
			write.Before = append(write.Before, t.Stored(it.row))
		}
	}
	var after map[string]exact.Row
	var written database.Written
	err := database.Transact(ctx, database.TxOptions{}, func(ctx context.Context) error {
		return a.db.Write(ctx, func(conn *database.Conn) error {
			conn.ExplainViolation = func(v *database.Violation) error { return t.explain(v, s) }
			defer func() { conn.ExplainViolation = nil }()
			return conn.WriteRows(ctx, write, func() (_ database.Written, err error) {
				if written, err = t.send(ctx, conn, s); err != nil {
					return written, err
				}
				if after, err = t.Read(ctx, conn, keysOf(s.items), "", ""); err != nil {
					return written, err
				}
				written.Changes, err = t.changesOf(s, after, written.Rows)
				return written, err
			})
		})
	})
	if err != nil {
		return err
	}
	a.ownChanges, a.statements = a.ownChanges+len(written.Changes), a.statements+1
	for i := 0; i < len(s.items) && err == nil; i++ {
		err = a.noteOverridden(ctx, s, s.items[i], after[s.items[i].Key])
	}
	return err
}

func (t *table) send(ctx context.Context, conn *database.Conn, s step) (database.Written, error) {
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
		return t.Insert(ctx, conn, t.Named(s.columns), values)
	case source.Delete:
		return t.Delete(ctx, conn, keys)
	}
	return t.Update(ctx, conn, keys, t.Named(s.columns), values)
}

// changesOf judges a step by its rows, as a trigger or a row-level policy can skip one in silence.
func (t *table) changesOf(s step, after map[string]exact.Row, count int64) (changes []source.Change, err error) {
	for _, it := range s.items {
		row := after[it.Key]
		if (row == nil) != (s.action == source.Delete) {
			return nil, database.Skipped(s.action, t.Listed)
		}
		for _, change := range t.Changes(it.row, row) {
			if change.IsEmpty() && count < int64(len(s.items)) && !it.repairs {
				return nil, database.Skipped(s.action, t.Listed)
			}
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
	return changes, nil
}

// noteOverridden looks at what a row holds after its write. A value that a repair could not give it is given up.
func (a *attempt) noteOverridden(ctx context.Context, s step, it *item, row exact.Row) error {
	if row == nil {
		return nil
	}
	t := it.table
	differing := t.differing(row, it.want)
	if a.needsRepair = a.needsRepair || differing != nil || it.row != nil && len(t.differing(it.row, t.Stored(row))) > len(s.columns); !it.repairs || s.action != source.Update {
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
