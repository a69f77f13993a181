package undo

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"toolctl/loaders/history"
	"toolctl/loaders/source"
)

// laterRuns is what later runs in the history did to the same rows. A row's values alone may not show that: a later run may
// have written the same again, or given a deleted row's ID to another.
type laterRuns struct {
	writes      map[string][]laterWrite // by history.EntityKey
	notRestored []string                // that of them all
}

type laterWrite struct {
	run     int64
	stands  bool     // it has not been undone, and is no undo of another later run
	fields  []string // those that it wrote directly
	deleted bool
	// notRestored is what it, or its undo, could not put back, as table.field.
	notRestored []string
}

func (u *undo) findLaterRuns(ctx context.Context, changes *source.Journal) (*laterRuns, error) {
	later, first := &laterRuns{writes: map[string][]laterWrite{}}, u.Runs[0].ID
	var own []int64 // those of its runs which tell nothing of later work
	for _, run := range u.Runs {
		if run.NotRestored == nil && run.UndoneBy == 0 {
			own = append(own, run.ID)
		}
	}
	if found, err := u.history.HasChangesAfter(ctx, first, own); !found {
		return later, err
	}
	wanted, parts, err := u.findLaterParts(ctx, changes)
	if err != nil {
		return nil, err
	}
	for _, id := range slices.Sorted(maps.Keys(parts)) {
		run, err := u.findRun(ctx, id)
		if err != nil {
			return nil, err
		} else if run == nil || !slices.ContainsFunc(run.Databases, u.isOwnDatabase) {
			continue
		}
		write, err := u.judge(ctx, run)
		if err != nil {
			return nil, err
		} else if !write.stands && write.notRestored == nil {
			continue
		}
		later.notRestored = append(later.notRestored, write.notRestored...)
		views, err := u.history.ViewsIn(ctx, run, parts[id], "", func(view source.ChangeView) bool {
			_, isWanted := slices.BinarySearch(wanted, source.Hash(history.EntityKey(view.Title(), view.ID)))
			return isWanted
		})
		if err != nil {
			return nil, err
		}
		for _, view := range views {
			write.fields, write.deleted = nil, view.Action == source.Delete || view.Replaced
			for _, field := range view.After {
				if view.Action == source.Update && !view.Indirect && !slices.Contains(view.Triggered, field.Name) {
					write.fields = append(write.fields, field.Name)
				}
			}
			key := history.EntityKey(view.Title(), view.ID)
			later.writes[key] = append(later.writes[key], write)
		}
	}
	return later, nil
}

func (u *undo) isOwnDatabase(other source.Database) bool {
	own := u.Runs[0].Databases[0]
	return other.Address == own.Address && (other.Identity == own.Identity || other.Identity == "" || own.Identity == "")
}

// findLaterParts looks up each row, and those that it will refer to again. It also returns the hashes of their keys, in order.
func (u *undo) findLaterParts(ctx context.Context, changes *source.Journal) (wanted []uint64, parts map[int64][]int, err error) {
	const keysPerLookup = 5000
	parts, keys := map[int64][]int{}, map[string]bool{}
	want := func(titles []string, id string) {
		for _, title := range titles {
			keys[history.EntityKey(title, id)] = true
		}
	}
	lookUp := func() error {
		defer clear(keys)
		for key := range keys {
			wanted = append(wanted, source.Hash(key))
		}
		return u.history.PartsWith(ctx, slices.Sorted(maps.Keys(keys)), u.Runs[0].ID, parts)
	}
	for change, err := range changes.Net() {
		if err != nil {
			return nil, nil, err
		} else if t := u.tableOf(change); t == nil {
			want([]string{change.Table.EntityType}, change.ID)
		} else {
			want(t.titles, change.ID)
			err = u.eachParent(ctx, t, change, func(parent parentRow) { want(parent.titles, parent.id) })
		}
		if err == nil && len(keys) >= keysPerLookup {
			err = lookUp()
		}
		if err != nil {
			return nil, nil, err
		}
	}
	err = lookUp()
	slices.Sort(wanted)
	return wanted, parts, err
}

// parentRow is one that a restored row refers to.
type parentRow struct {
	titles []string
	id     string
	hash   uint64
}

// eachParent passes on the rows that a change's row referred to before it, and will again, where a foreign key names their key.
func (u *undo) eachParent(ctx context.Context, t *table, change source.Change, each func(parentRow)) error {
	for _, key := range t.ForeignKeys {
		stored, restored := source.Stored{}, false
		for i, name := range key.Columns {
			stored[key.TargetColumns[i]] = change.Before.Stored[name]
			restored = restored || change.Before.Stored[name] != change.After.Stored[name]
		}
		if !restored || slices.Contains(slices.Collect(maps.Values(stored)), "") {
			continue
		}
		parent, err := u.catalog.Table(ctx, key.Target)
		if err != nil {
			return err
		} else if parent != nil && len(parent.Key) == len(stored) && parent.HasKey(parent.RowOf(stored)) {
			titles := []string{parent.Info.Title()}
			if own := u.tableOf(source.Change{Table: parent.Info}); own != nil {
				titles = own.titles
			}
			each(parentRow{titles, parent.ID(parent.RowOf(stored)), parent.Info.RowHash(parent.Info.KeyOf(stored))})
		}
	}
	return nil
}

// findRun returns nil for one that has expired.
func (u *undo) findRun(ctx context.Context, id int64) (*history.Run, error) {
	run, err := u.history.GetAny(ctx, id)
	if errors.As(err, new(history.Missing)) {
		return nil, nil
	}
	return run, err
}

func (u *undo) judge(ctx context.Context, run *history.Run) (write laterWrite, err error) {
	write = laterWrite{run: run.ID, notRestored: run.NotRestored}
	if run.UndoneBy != 0 {
		undoing, err := u.findRun(ctx, run.UndoneBy)
		if undoing != nil {
			write.notRestored = slices.Concat(write.notRestored, undoing.NotRestored)
		}
		return write, err
	}
	cancels, err := u.cancelsLaterRun(ctx, run)
	write.stands = !cancels && !slices.ContainsFunc(u.Runs, func(own *history.Run) bool { return own.ID == run.ID })
	return write, err
}

// cancelsLaterRun is false for the undo of such an undo, which makes the changes again.
func (u *undo) cancelsLaterRun(ctx context.Context, run *history.Run) (bool, error) {
	if run == nil || len(run.Undid) == 0 || run.Undid[len(run.Undid)-1] <= u.Runs[0].ID {
		return false, nil
	}
	undone, err := u.findRun(ctx, run.Undid[len(run.Undid)-1])
	if err != nil {
		return false, err
	}
	cancels, err := u.cancelsLaterRun(ctx, undone)
	return !cancels, err
}

// after returns the writes to a row that came after a run.
func (l *laterRuns) after(run int64, titles []string, id string) (writes []laterWrite) {
	for i := 0; i < len(titles) && len(l.writes) > 0; i++ {
		for _, write := range l.writes[history.EntityKey(titles[i], id)] {
			if write.run > run {
				writes = append(writes, write)
			}
		}
	}
	return writes
}

// conflict says, in a sentence, which later run stands in the way of undoing a change, or returns "".
func (l *laterRuns) conflict(change source.Change, titles []string) string {
	for _, write := range l.after(change.Run, titles, change.ID) {
		fields := write.fields
		if change.Action == source.Update {
			fields = slices.DeleteFunc(change.Changed(), func(name string) bool { return !slices.Contains(write.fields, name) })
		}
		switch {
		case !write.stands || change.Action == source.Delete:
		case write.deleted:
			return fmt.Sprintf("Run %d has deleted it since, so its ID is another row's.", write.run)
		case len(fields) > 0:
			return fmt.Sprintf("Run %d has written it since (%s).", write.run, fieldList(change, fields))
		}
	}
	return ""
}

// deleter returns the later run that deleted a row, or 0.
func (l *laterRuns) deleter(run int64, parent parentRow) int64 {
	for _, write := range l.after(run, parent.titles, parent.id) {
		if write.stands && write.deleted {
			return write.run
		}
	}
	return 0
}

// leftUnrestored reports whether a later undo could not put back some field of the table, so that no digest of its rows holds.
func (l *laterRuns) leftUnrestored(t *table) bool {
	return slices.ContainsFunc(l.notRestored, func(field string) bool { return strings.HasPrefix(field, t.Listed+".") })
}

// excuses reports whether a field differs only because the undo of a later run could not put it back.
func (l *laterRuns) excuses(change source.Change, t *table, field string) bool {
	return slices.ContainsFunc(l.after(change.Run, t.titles, change.ID), func(write laterWrite) bool {
		return slices.Contains(write.notRestored, t.Listed+"."+field)
	})
}
