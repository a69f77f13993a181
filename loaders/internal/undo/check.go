package undo

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"

	"toolctl/loaders/internal/database"
	"toolctl/loaders/internal/exact"
	"toolctl/loaders/source"
)

// inSets passes on changes, as many at a time as suits their table and their own size. See exact.InSets.
func (u *undo) inSets(t *table, changes iter.Seq2[source.Change, error], each func([]source.Change) error) error {
	var set []source.Change
	size := 0
	for change, err := range changes {
		if err != nil {
			return err
		}
		if set, size = append(set, change), size+change.Size(); len(set) >= t.SetSize(u.conn) || size >= database.SetBytes {
			if err := exact.InSets(t.Table, u.conn, set, each); err != nil {
				return err
			}
			set, size = make([]source.Change, 0, len(set)), 0
		}
	}
	return exact.InSets(t.Table, u.conn, set, each)
}

// check locks a table's rows, and plans what to do about each that no later work stands in the way of.
func (a *attempt) check(ctx context.Context, t *table) error {
	return a.inSets(t, t.changes.Changes(), func(changes []source.Change) error {
		rows, err := a.read(ctx, t, changes, a.conn.Traits().RowLock)
		for i := 0; i < len(changes) && err == nil; i++ {
			err = a.checkRow(ctx, t, changes[i], rows[changes[i].Key])
		}
		return err
	})
}

func (a *attempt) checkRow(ctx context.Context, t *table, change source.Change, row exact.Row) error {
	hash := change.RowHash()
	if change.Unconfirmed && t.holds(row, change, change.Before.Stored) {
		return nil
	}
	contested, why := a.compare(t, change, row)
	why = cmp.Or(why, a.later.conflict(change, t.titles), a.late[hash])
	if why == "" && len(a.replaced)+len(a.later.writes) > 0 {
		if err := a.eachParent(ctx, t, change, func(parent parentRow) { why = cmp.Or(why, a.parentConflict(change, parent)) }); err != nil {
			return err
		}
	}
	if why != "" {
		if a.addConflict(change, why); change.Action == source.Delete && row != nil {
			a.replaced[hash] = true
		}
		return nil
	}
	plan := a.plans[t]
	switch change.Action {
	case source.Create:
		a.rows.set(hash, source.Create)
		plan.deletes.Add(change)
	case source.Delete:
		a.rows.set(hash, source.Delete)
		plan.inserts.Add(change)
	case source.Update:
		a.rows.set(hash, source.Update, change.Changed()...)
		plan.updates.Add(a.setAside(change, contested))
	default:
		return nil
	}
	a.result.Counts[change.Action.Inverse()]++
	return nil
}

// setAside leaves some fields of an update to the undo's triggers, and returns the rest of it.
func (a *attempt) setAside(change source.Change, fields []string) source.Change {
	if len(fields) == 0 {
		return change
	}
	aside := change
	aside.Triggered, change.Before.Stored = fields, maps.Clone(change.Before.Stored)
	for _, name := range fields {
		delete(change.Before.Stored, name)
	}
	a.contested = append(a.contested, aside)
	return change
}

// compare says, in a sentence, how a row is no longer as the runs left it. It also returns the fields that triggers wrote and
// others have changed since, which are a conflict only if the undo's triggers do not adjust them.
func (a *attempt) compare(t *table, change source.Change, row exact.Row) (contested []string, why string) {
	changed := slices.Clone(change.Interleaved)
	switch {
	case change.Action == source.Delete && row != nil && !a.isUneditedLog(t, change.RowHash(), t.Stored(row)):
		return nil, database.IDInUse().Error()
	case change.Action == source.Delete, change.Action == "":
	case row == nil:
		return nil, database.DeletedSince().Error()
	case change.Action == source.Create:
		left := t.Stored(t.RowOf(source.Stored{})) // so that a column which was added since counts, once it has a value
		maps.Copy(left, change.After.Stored)
		changed = append(changed, t.differing(row, left)...)
	default:
		changed = append(changed, t.differing(row, change.After.Stored)...)
	}
	changed = slices.DeleteFunc(changed, func(name string) bool {
		isContested := change.Action == source.Update && change.IsTriggered(name) && change.Before.Stored[name] != change.After.Stored[name]
		if a.later.excuses(change, t, name) {
			return true
		} else if isContested && !slices.Contains(contested, name) {
			contested = append(contested, name)
		}
		return isContested
	})
	if len(changed) > 0 {
		return nil, "It has changed since (" + fieldList(change, changed) + ")."
	}
	return contested, ""
}

func (a *attempt) parentConflict(change source.Change, parent parentRow) string {
	name := parent.titles[len(parent.titles)-1] + " " + parent.id
	if run := a.later.deleter(change.Run, parent); run != 0 && a.rows.get(parent.hash).action != source.Delete {
		return fmt.Sprintf("It referred to %s, which run %d has deleted since.", name, run)
	} else if a.replaced[parent.hash] {
		return "It referred to " + name + ", whose ID is another row's now."
	}
	return ""
}

// isUneditedLog reports whether the runs' triggers inserted a row, and nothing else has written it since.
func (a *attempt) isUneditedLog(t *table, hash uint64, stored source.Stored) bool {
	digest, logged := a.logged[hash]
	return logged && (digest == stored.Digest() || a.rows.get(hash).action == source.Update || t != nil && a.later.leftUnrestored(t))
}

func interleavedConflict(fields []string) string {
	if len(fields) == 0 {
		return ""
	}
	return database.ChangedSince(fields).Error()
}

const hiddenColumn = "a hidden column"

// fieldList names fields for a message.
func fieldList(change source.Change, fields []string) string {
	names := make([]string, len(fields))
	for i, name := range fields {
		if names[i] = name; slices.Contains(change.Table.Hidden, name) {
			names[i] = hiddenColumn
		}
	}
	slices.Sort(names)
	return strings.Join(slices.Compact(names), ", ")
}
