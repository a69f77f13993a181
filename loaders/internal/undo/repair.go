package undo

import (
	"cmp"
	"context"
	"iter"
	"maps"
	"slices"

	"toolctl/definitions/jsonvalue"
	"toolctl/loaders/internal/compare"
	"toolctl/loaders/internal/database"
	"toolctl/loaders/internal/schema"
	"toolctl/loaders/source"
)

// maxRepairs bounds the rounds, as the triggers of one repair can call for another.
const maxRepairs = 6

// eachOwnChange passes on what the undo and its triggers have done so far, to each row.
func (a *attempt) eachOwnChange(ctx context.Context, each func(source.Change) error) error {
	if err := a.conn.Flush(ctx); err != nil {
		return err
	}
	if reason := source.WhyIrreversible(a.journal.Gaps()); reason != "" {
		return &source.Irreversible{Reason: "what its undo would do cannot be checked, as " + reason}
	}
	if a.journal.Len() == a.ownChanges && !a.needsRepair {
		return nil
	}
	a.needsRepair = true
	for change, err := range a.journal.Net() {
		if err == nil {
			err = each(change)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// repair gives each field its right value: the one before the runs if they changed it, and else the one before the undo.
func (a *attempt) repair(ctx context.Context) error {
	for round := range maxRepairs {
		collateral, adjusted := source.NewList(a.journal), map[uint64][]string{}
		a.result.Kept = a.loggedRows()
		err := a.eachOwnChange(ctx, func(change source.Change) error {
			if change.Action == source.Update && round == 0 && a.rows.get(change.RowHash()).action == source.Update {
				adjusted[change.RowHash()] = a.names.of(change.Changed())
			}
			return a.inspect(change, collateral)
		})
		for _, gap := range a.journal.Gaps() {
			a.result.Kept += gap.Rows.Inserted
		}
		if err == nil && round == 0 {
			err = a.settleContested(adjusted)
		}
		if err != nil || a.hasLate || !a.needsRepair {
			return err
		}
		statements := a.statements
		if err := a.writeRepairs(ctx, collateral, adjusted, round == 0); err != nil || a.hasLate || a.statements == statements {
			return err
		}
	}
	return &source.Irreversible{Reason: "the database's triggers keep changing the rows that its undo puts back"}
}

// loggedRows counts those that the runs' triggers inserted, and that the undo does not itself delete.
func (a *attempt) loggedRows() (count int64) {
	for hash := range a.logged {
		if a.rows.get(hash).action != source.Create {
			count++
		}
	}
	for _, run := range a.Runs {
		for _, gap := range run.Gaps {
			count += gap.Rows.Inserted
		}
	}
	return count
}

// inspect judges what the undo has done to one row. It adds to collateral what its triggers changed and the runs had not.
func (a *attempt) inspect(change source.Change, collateral *source.Journal) error {
	hash := change.RowHash()
	planned := a.rows.get(hash)
	_, logged := a.logged[hash]
	switch {
	case change.Action == source.Delete && planned.action != source.Create && !a.isUneditedLog(a.tableOf(change), hash, change.Before.Stored):
		return database.Reject("", "A trigger or a cascade would delete "+describe(change)+", which the run did not create. Move or delete that first.")
	case change.Action == source.Delete && logged && planned.action != source.Create:
		a.result.Kept--
	case change.IsTriggerInsert() && planned.action == "":
		a.result.Kept++
	// A row that the runs' triggers inserted is theirs to keep up. If rows are skipped, only triggers know what the rest call for.
	case change.Action == source.Update && !logged && planned.action != source.Delete && a.result.InConflict == 0 && !a.wroteThroughView():
		change.Before.Stored = maps.Clone(change.Before.Stored)
		maps.DeleteFunc(change.Before.Stored, func(name, _ string) bool {
			return !slices.Contains(change.Table.Key, name) && (!change.IsTriggered(name) || slices.Contains(planned.fields, name) || slices.Contains(a.overridden[hash], name))
		})
		if change.Indirect, change.Builtin = true, false; len(change.Before.Stored) > len(change.Table.Key) {
			collateral.Add(change)
		}
	}
	return nil
}

func (u *undo) wroteThroughView() bool {
	return slices.ContainsFunc(u.tables, func(t *table) bool { return t.throughView })
}

// settleContested leaves a field to the undo's triggers if they have adjusted it. If they have not, to write it would
// overwrite later work. That is a conflict, unless the field only tells of the row's last write.
func (a *attempt) settleContested(adjusted map[uint64][]string) error {
	for _, change := range a.contested {
		for _, name := range change.Triggered {
			_, _, isStamp := compare.ParseDatetime(jsonvalue.AsText(a.tableOf(change).Column(name).Decode(database.ParseExact(change.After.Stored[name]))))
			if slices.Contains(adjusted[change.RowHash()], name) {
				continue
			} else if !change.Indirect || isStamp {
				a.addNotRestored(a.tableOf(change), name)
				continue
			}
			if err := a.addLateConflict(change, "It has changed since ("+fieldList(change, []string{name})+")."); err != nil {
				return err
			}
			break
		}
	}
	return nil
}

func (a *attempt) writeRepairs(ctx context.Context, collateral *source.Journal, adjusted map[uint64][]string, isFirst bool) error {
	repairAll := func(t *table, changes iter.Seq2[source.Change, error]) error {
		return a.inSets(t, changes, func(changes []source.Change) error {
			var items []*item
			for _, change := range changes {
				if it := (&item{Change: change, table: t, want: change.Before.Stored, repairs: true}); a.rows.get(change.RowHash()).action != source.Create {
					items = append(items, a.withoutUnattributed(it, adjusted, isFirst))
				}
			}
			return a.write(ctx, t, items)
		})
	}
	for _, t := range slices.Backward(a.tables) { // as triggers mostly write to the rows that theirs refer to
		if err := repairAll(t, a.plans[t].inserts.Changes()); err != nil {
			return err
		} else if err := repairAll(t, a.plans[t].updates.Backward()); err != nil {
			return err
		}
	}
	byTable := map[string]*source.Journal{}
	for change, err := range collateral.Changes() {
		if err != nil {
			return err
		} else if byTable[change.Table.Qualified] == nil {
			byTable[change.Table.Qualified] = source.NewList(collateral)
		}
		byTable[change.Table.Qualified].Add(change)
	}
	for _, name := range slices.Sorted(maps.Keys(byTable)) {
		opened, err := a.catalog.Table(ctx, schema.TableName{Name: name})
		if err != nil {
			return err
		} else if err := repairAll(cmp.Or(a.tableOf(source.Change{Table: opened.Info}), &table{Table: opened}), byTable[name].Changes()); err != nil {
			return err
		}
	}
	return a.resolveStuck(ctx)
}

// withoutUnattributed leaves a counter to the triggers once rows are skipped, as nothing says which rows it counted.
func (a *attempt) withoutUnattributed(it *item, adjusted map[uint64][]string, report bool) *item {
	if a.result.InConflict == 0 || it.Action != source.Update {
		return it
	}
	it.want = maps.Clone(it.want)
	for _, name := range it.Changed() {
		if _, wanted := it.want[name]; wanted && it.table.isLeftToTriggers(it.Change, name) {
			if delete(it.want, name); report && !slices.Contains(adjusted[it.RowHash()], name) {
				a.addNotRestored(it.table, name)
			}
		}
	}
	return it
}
