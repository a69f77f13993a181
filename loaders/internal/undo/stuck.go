package undo

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"maps"
	"slices"
	"strconv"

	"toolctl/definitions"
	"toolctl/loaders/internal/database"
	"toolctl/loaders/internal/exact"
	"toolctl/loaders/source"
)

// resolveStuck writes again the rows that the database refused, for as long as any goes through. When none does, it tries
// each remedy in turn. What is stuck after that is in conflict.
func (a *attempt) resolveStuck(ctx context.Context) error {
	remedies := []func(context.Context) error{a.takeOverRows, a.writeTriggeredFields, a.loosen, a.takeOverRows}
	for len(a.stuck) > 0 {
		count := len(a.stuck)
		if err := a.retry(ctx); err != nil {
			return err
		} else if len(a.stuck) < count {
			continue
		} else if len(remedies) == 0 {
			break
		} else if err := remedies[0](ctx); err != nil {
			return err
		}
		remedies = remedies[1:]
	}
	return a.giveUpStuck()
}

func (a *attempt) giveUpStuck() error {
	for _, it := range a.stuck {
		// Triggers of these runs made it again, or first, so it goes with the row that it referred to.
		if _, logged := a.logged[it.RowHash()]; logged && it.Action == source.Delete {
			a.rows.set(it.RowHash(), source.Create)
			a.result.Counts[source.Create]--
		} else if err := a.addLateConflict(it.Change, it.why); err != nil {
			return err
		}
	}
	a.stuck = nil
	return nil
}

// retry goes the other way each time, so that rows which wait for one another in a chain take two rounds.
func (a *attempt) retry(ctx context.Context) error {
	waiting := a.stuck
	slices.Reverse(waiting)
	for a.stuck = nil; len(waiting) > 0; {
		t, count := waiting[0].table, 1
		for count < min(len(waiting), t.SetSize(a.conn)) && waiting[count].table == t && waiting[count].loosened == waiting[0].loosened {
			count++
		}
		if err := a.write(ctx, t, waiting[:count]); err != nil {
			return err
		}
		waiting = waiting[count:]
	}
	return nil
}

// takeOverRows is for a deleted row whose unique value another holds that has to go: the same row under a new key, or one that
// the undo's own triggers have made in its place. That row is turned into the one that is wanted.
func (a *attempt) takeOverRows(ctx context.Context) error {
	if !slices.ContainsFunc(a.stuck, func(it *item) bool { return it.Action == source.Delete }) {
		return nil
	}
	made := map[uint64]bool{}
	err := a.eachOwnChange(ctx, func(change source.Change) error {
		if change.IsTriggerInsert() {
			made[change.RowHash()] = true
		}
		return nil
	})
	for i := 0; i < len(a.stuck) && err == nil; i++ {
		it, t := a.stuck[i], a.stuck[i].table
		for _, name := range slices.Sorted(maps.Keys(t.UniqueIndexes)) {
			var row exact.Row
			if it.Action == source.Delete && err == nil {
				row, err = a.findHolder(ctx, it, t.UniqueIndexes[name])
			}
			if row == nil || !made[t.Info.RowHash(t.KeyOf(row))] && a.rows.get(t.Info.RowHash(t.KeyOf(row))).action != source.Create {
				continue
			}
			it.row = row
			err = ignoreRefusal(ctx, a.execute(ctx, t, step{source.Update, t.differing(row, it.want), []*item{it}}))
			break
		}
	}
	return err
}

func ignoreRefusal(ctx context.Context, err error) error {
	if errors.As(err, new(*source.Rejected)) && !database.Aborted(ctx) {
		return nil
	}
	return err
}

// findHolder returns another row that has what is wanted of an item in some columns, or nil.
func (a *attempt) findHolder(ctx context.Context, it *item, names []string) (holder exact.Row, err error) {
	t, b := it.table, a.conn.Builder()
	values := exact.Distinct([]exact.Row{t.RowOf(it.want)}, t.Named(names))
	if t.Named(names) == nil || len(values) == 0 {
		return nil, nil
	}
	err = t.Scan(ctx, b, " FROM "+t.From+" WHERE "+exact.Match(b, t.Named(names), values)+a.conn.Traits().FreshRead, func(row exact.Row) error {
		if t.KeyOf(row) != it.Key {
			holder = row
		}
		return nil
	})
	return holder, err
}

// writeTriggeredFields is for a row that a trigger changed to make room for another.
func (a *attempt) writeTriggeredFields(ctx context.Context) error {
	waiting := a.stuck
	defer func() { a.stuck = waiting }() // the repair will come to what is refused here
	for _, t := range a.tables {
		if !slices.ContainsFunc(waiting, func(it *item) bool { return it.table == t && !it.blocker }) {
			continue
		}
		err := a.inSets(t, a.plans[t].updates.Backward(), func(changes []source.Change) error {
			var items []*item
			for _, change := range changes {
				if change.Indirect {
					items = append(items, &item{Change: change, table: t, want: change.Before.Stored})
				}
			}
			a.stuck = nil
			return a.write(ctx, t, items)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// loosen breaks cycles. A row that is to be made or deleted first gets null for its references, and one that is to be updated
// gives up its unique values for a while.
func (a *attempt) loosen(ctx context.Context) error {
	waiting := a.stuck
	defer func() { a.stuck = waiting }()
	for _, it := range waiting {
		t, interim := it.table, source.Stored{}
		if it.Action == source.Delete && it.row == nil {
			interim = maps.Clone(it.want)
		}
		for _, key := range t.ForeignKeys {
			for _, c := range t.Named(key.Columns) {
				if c.Nullable && !slices.Contains(t.Key, c) && (it.row == nil || it.want == nil) {
					interim[c.Name] = ""
				}
			}
		}
		if it.row != nil && it.want != nil {
			if err := a.addSpareValues(ctx, it, interim); err != nil {
				return err
			}
		}
		a.stuck, it.loosened, a.needsRepair = nil, true, true
		if err := a.write(ctx, t, []*item{{Change: it.Change, table: t, want: interim}}); err != nil && !errors.As(err, new(*source.Irreversible)) {
			return err
		}
	}
	return nil
}

// addSpareValues finds, for each unique column that an update changes, a value that no row holds.
func (a *attempt) addSpareValues(ctx context.Context, it *item, values source.Stored) error {
	t := it.table
	unique := slices.Concat(slices.Collect(maps.Values(t.UniqueIndexes))...)
	for _, c := range t.Named(t.differing(it.row, it.want)) {
		switch {
		case !slices.Contains(unique, c.Name):
		case c.Nullable:
			values[c.Name] = ""
		case c.Type == definitions.TypeInteger:
			rows, err := a.conn.QueryTexts(ctx, "SELECT max("+a.conn.Builder().Quote(c.Name)+") FROM "+t.From)
			if err != nil {
				return err
			}
			highest, _ := strconv.ParseInt(rows[0][0], 10, 64)
			values[c.Name] = database.FormatExact(highest + 1)
		case c.Type == definitions.TypeString || c.Type == definitions.TypeText:
			text := rand.Text()
			values[c.Name] = database.FormatExact(text[:min(len(text), cmp.Or(c.MaxLength, len(text)))])
		}
	}
	return nil
}
