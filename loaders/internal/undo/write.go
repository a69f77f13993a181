package undo

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"toolctl/definitions"
	"toolctl/loaders/internal/database"
	"toolctl/loaders/internal/exact"
	"toolctl/loaders/internal/schema"
	"toolctl/loaders/source"
)

// item is a row, and what the undo wants of it.
type item struct {
	source.Change // the one that it takes back
	table         *table
	want          source.Stored // nil to delete it
	// repairs says that it corrects a trigger's work, so that the values which it cannot write are given up.
	repairs bool

	row      exact.Row // as it was last read
	why      string    // what kept it from being written
	blocker  bool      // that was a row which refers to it
	loosened bool
}

// writeAll makes rows before others come to refer to them, and deletes rows after none does. Only where a new row may need
// the unique values of an old one does it try the deletes first.
func (a *attempt) writeAll(ctx context.Context) error {
	for _, t := range a.tables {
		if err := a.planLogDeletes(ctx, t); err != nil {
			return err
		}
	}
	var last []*table
	for _, t := range slices.Backward(a.tables) {
		if plan := a.plans[t]; plan.inserts.Len()+plan.updates.Len() == 0 || !t.hasOtherUniqueIndex() {
			last = append(last, t)
		} else if plain, err := a.conn.IsPlainTable(ctx, t.Table.Table); err != nil {
			return err
		} else if !plain { // whose triggers should find other rows put back
			last = append(last, t)
		} else if err := a.writePlanned(ctx, t, plan.deletes); err != nil {
			return err
		}
	}
	for _, t := range a.tables {
		if err := a.writePlanned(ctx, t, a.plans[t].inserts); err != nil {
			return err
		} else if err := a.writePlanned(ctx, t, a.plans[t].updates); err != nil {
			return err
		}
	}
	for _, t := range last {
		if err := a.writePlanned(ctx, t, a.plans[t].deletes); err != nil {
			return err
		}
	}
	return a.resolveStuck(ctx)
}

func (t *table) hasOtherUniqueIndex() bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(t.UniqueIndexes)), func(columns []string) bool { return !slices.Equal(columns, t.Info.Key) })
}

// planLogDeletes adds the rows that the runs' triggers inserted, and that refer to a row of this table which is to be deleted.
func (a *attempt) planLogDeletes(ctx context.Context, parent *table) error {
	for _, t := range a.tables {
		for _, key := range t.KeysTo(parent.TableName) {
			if !t.hasLog || t.Named(key.Columns) == nil || parent.Named(key.TargetColumns) == nil {
				continue
			}
			err := a.inSets(parent, a.plans[parent].deletes.Changes(), func(changes []source.Change) error {
				rows := make([]exact.Row, len(changes))
				for i, change := range changes {
					rows[i] = parent.RowOf(change.After.Stored)
				}
				values, b := exact.Distinct(rows, parent.Named(key.TargetColumns)), a.conn.Builder()
				if len(values) == 0 {
					return nil
				}
				return t.Scan(ctx, b, " FROM "+t.From+" WHERE "+exact.Match(b, t.Named(key.Columns), values)+a.conn.Traits().FreshRead, func(row exact.Row) error {
					change := t.Change(nil, row)
					if hash := change.RowHash(); a.rows.get(hash).action != source.Create && a.late[hash] == "" && a.isUneditedLog(t, hash, change.After.Stored) {
						change.Run, change.Indirect = changes[0].Run, true
						a.rows.set(hash, source.Create)
						a.plans[t].deletes.Add(change)
						a.result.Counts[source.Delete]++
					}
					return nil
				})
			})
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// writePlanned goes from the last change to the first, which suits most unique indexes.
func (a *attempt) writePlanned(ctx context.Context, t *table, planned *source.Journal) error {
	changes := planned.Backward()
	if planned == a.plans[t].inserts {
		changes = planned.Changes() // which keeps their order in the table
	}
	if planned != a.plans[t].updates && t.RefersToItself() {
		changes = t.byReferences(changes)
	}
	return a.inSets(t, changes, func(changes []source.Change) error {
		items := make([]*item, len(changes))
		for i, change := range changes {
			items[i] = &item{Change: change, table: t, want: a.firstValues(t, change)}
		}
		return a.write(ctx, t, items)
	})
}

// firstValues leaves out of an update what the undo's triggers may well adjust, such as a counter. To write that now would
// count twice.
func (a *attempt) firstValues(t *table, change source.Change) source.Stored {
	if change.Action != source.Update || !change.Indirect && change.Triggered == nil {
		return change.Before.Stored
	}
	values := maps.Clone(change.Before.Stored)
	maps.DeleteFunc(values, func(name, _ string) bool { return t.isLeftToTriggers(change, name) })
	a.needsRepair = true
	return values
}

func (t *table) isLeftToTriggers(change source.Change, name string) bool {
	refers := slices.ContainsFunc(t.ForeignKeys, func(key *schema.ForeignKey) bool { return slices.Contains(key.Columns, name) })
	c := t.Column(name)
	return change.IsTriggered(name) && !refers && !slices.Contains(t.Key, c) && (change.Indirect || c.Type.IsNumber() || c.Type == definitions.TypeDecimal)
}

// step is the statement that brings some rows to what is wanted of them.
type step struct {
	action  source.Action
	columns []string
	items   []*item
}

// write brings rows to what is wanted of them, whatever they hold now. Those that the database refuses are stuck.
func (a *attempt) write(ctx context.Context, t *table, items []*item) error {
	return exact.InSets(t.Table, a.conn, items, func(items []*item) error { return a.writeSet(ctx, t, items) })
}

func (a *attempt) writeSet(ctx context.Context, t *table, items []*item) error {
	steps, err := a.stepsFor(ctx, t, items)
	for _, s := range steps {
		if err == nil && s.action == source.Delete {
			s.items, err = a.withoutReferredTo(ctx, t, s.items)
		}
		source.InSets(s.items, len(s.items), func() bool { return err == nil }, func(set []*item) (int, error) {
			failure := a.execute(ctx, t, step{s.action, s.columns, set})
			switch rejected, refused := errors.AsType[*source.Rejected](failure); {
			case failure == nil:
				return len(set), nil
			case !refused || database.Aborted(ctx):
				err = failure
			case len(set) == 1:
				set[0].why, set[0].blocker, a.stuck = rejected.Error(), false, append(a.stuck, set[0])
				return 1, failure
			}
			return 0, failure
		})
	}
	return err
}

func (a *attempt) stepsFor(ctx context.Context, t *table, items []*item) (steps []*step, err error) {
	changes := make([]source.Change, len(items))
	for i, it := range items {
		changes[i] = it.Change
	}
	rows, err := a.read(ctx, t, changes, a.conn.Traits().FreshRead)
	if err != nil {
		return nil, err
	}
	for _, it := range items {
		next := step{action: source.Update}
		switch it.row = rows[it.Key]; {
		case it.row == nil && it.Action == source.Delete:
			next = step{action: source.Create, columns: slices.DeleteFunc(slices.Sorted(maps.Keys(it.want)), func(name string) bool { return !t.Column(name).IsRestorable() })}
		case it.row == nil: // if a trigger has deleted it, and should not have, the repair will find that
			continue
		case it.want == nil:
			next.action = source.Delete
		default:
			overridden := a.overridden[it.RowHash()]
			if next.columns = slices.DeleteFunc(t.differing(it.row, it.want), func(name string) bool { return slices.Contains(overridden, name) }); len(next.columns) == 0 {
				continue
			}
		}
		i := slices.IndexFunc(steps, func(s *step) bool { return s.action == next.action && slices.Equal(s.columns, next.columns) })
		if i < 0 {
			i, steps = len(steps), append(steps, &next)
		}
		steps[i].items = append(steps[i].items, it)
	}
	return steps, nil
}

// withoutReferredTo makes those rows stuck that others still refer to, as a cascade would take the others along.
func (a *attempt) withoutReferredTo(ctx context.Context, t *table, items []*item) ([]*item, error) {
	referrers, err := a.conn.Referrers(ctx, t.Table.Table)
	for i := 0; i < len(referrers) && len(items) > 0 && err == nil; i++ {
		key := referrers[i]
		if !key.Readable || items[0].loosened && !key.OnDelete { // a deferred one may allow it, and any other refuses by itself
			continue
		}
		var referred map[string]bool
		if referred, err = a.findReferredTo(ctx, t, key, items); errors.As(err, new(*source.Denied)) && a.conn.Traits().HidesTriggers {
			err = nil // MySQL does not say ahead, and carries on after
		}
		items = slices.DeleteFunc(items, func(it *item) bool {
			if referred[it.Key] {
				it.why, it.blocker, a.stuck = "Rows of '"+key.Table.Name+"' refer to it. Delete or change those first.", true, append(a.stuck, it)
			}
			return referred[it.Key]
		})
		if len(referred) > 0 && slices.ContainsFunc(referrers, func(key *schema.Referrer) bool { return key.Table == t.TableName }) {
			i = -1 // those that stay may refer to the rest
		}
	}
	return items, err
}

func (a *attempt) findReferredTo(ctx context.Context, t *table, key *schema.Referrer, items []*item) (map[string]bool, error) {
	b, keys, fresh := a.conn.Builder(), keysOf(items), a.conn.Traits().FreshRead
	text := " FROM " + t.From + " AS target WHERE " + exact.Match(b, t.Key, keys) + " AND EXISTS (SELECT 1 FROM " + database.QuoteTable(b, key.Table) + " AS referrer WHERE "
	var conditions []string
	for i, name := range key.TargetColumns {
		conditions = append(conditions, "target."+b.Quote(name)+" = referrer."+b.Quote(key.Columns[i])) // in the target's collation
	}
	if key.Table == t.TableName {
		conditions = append(conditions, "NOT "+exact.Match(b, t.Key, keys))
	}
	referred := map[string]bool{}
	return referred, t.ScanKeys(ctx, b, text+strings.Join(conditions, " AND ")+fresh+")"+fresh, func(key []string) { referred[source.JoinKey(key)] = true })
}

func keysOf(items []*item) [][]string {
	keys := make([][]string, len(items))
	for i, it := range items {
		keys[i] = it.table.keyOf(it.Change)
	}
	return keys
}
