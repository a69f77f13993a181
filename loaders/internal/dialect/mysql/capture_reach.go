package mysql

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"toolctl/loaders/internal/database"
	"toolctl/loaders/internal/exact"
	"toolctl/loaders/internal/schema"
	"toolctl/loaders/internal/spool"
	"toolctl/loaders/source"
)

// reach is the rows that one write may change, as they were before it.
type reach struct {
	*capture
	journal *source.Journal
	action  source.Action
	images  []*images
	seen    map[uint64]bool // by RowHash, each row that has an image
	walked  map[walk]bool

	direct, cascaded tally
	hasGap           bool  // it is known to lack rows, so the counters cannot agree
	duplicates       int64 // rows that an INSERT tried, and that were there already
	// mayVary says that the statement may choose other rows than a SELECT with its conditions.
	mayVary, hasSubquery, callsRoutine bool
}

// images are rows of one table.
type images struct {
	table    *exact.Table
	rows     spool.Queue
	indirect bool
	sets     []string
}

// walk is a row whose cascades have been followed, for a delete or else for an update through a foreign key.
type walk struct {
	row uint64
	via *schema.Referrer
}

func (c *capture) newReach(ctx context.Context, action source.Action) *reach {
	return &reach{capture: c, journal: database.JournalOf(ctx), action: action, seen: map[uint64]bool{}, walked: map[walk]bool{}}
}

func (r *reach) close() {
	for _, images := range r.images {
		images.rows.Close()
	}
}

// see reports whether the row is met for the first time.
func (r *reach) see(t *exact.Table, row exact.Row) bool {
	hash := t.Info.RowHash(t.KeyOf(row))
	defer func() { r.seen[hash] = true }()
	return !r.seen[hash]
}

// imagesOf returns where to keep the rows of a table.
func (r *reach) imagesOf(t *exact.Table, indirect bool, sets []string) *images {
	i := slices.IndexFunc(r.images, func(known *images) bool { return known.table == t && known.indirect == indirect })
	if i < 0 {
		i, r.images = len(r.images), append(r.images, &images{table: t, indirect: indirect})
	}
	r.images[i].sets = slices.Compact(slices.Sorted(slices.Values(slices.Concat(r.images[i].sets, sets))))
	return r.images[i]
}

func (r *reach) keep(into *images, row exact.Row) {
	if r.see(into.table, row) {
		into.rows.Push(row.Encode())
		r.tallyOf(into.indirect).read++
	}
}

func (r *reach) tallyOf(indirect bool) *tally {
	if indirect {
		return &r.cascaded
	}
	return &r.direct
}

// inSets passes on spooled rows, some at a time.
func (r *reach) inSets(t *exact.Table, queue *spool.Queue, each func([]exact.Row) error) error {
	defer queue.Close()
	for queue.Len() > 0 {
		var rows []exact.Row
		for _, texts := range queue.Pop(t.SetSize(r.conn)) {
			rows = append(rows, exact.DecodeRow(texts))
		}
		meter := t.NewMeter(1)
		for _, row := range rows {
			meter.Keeps(row)
		}
		if err := cmp.Or(meter.End(), exact.InSets(t, r.conn, rows, each)); err != nil {
			return err
		}
	}
	return source.SpoolError(queue.Err())
}

// eachReferrer passes on the rows that a write to these would cascade to. Where they cannot be recorded, it adds a gap.
func (r *reach) eachReferrer(ctx context.Context, t *exact.Table, rows []exact.Row, action source.Action, sets []string,
	each func(key *schema.Referrer, child *exact.Table, rows []exact.Row) error,
) error {
	if len(rows) == 0 || action == source.Create {
		return nil
	}
	referrers, err := r.conn.Referrers(ctx, t.Table)
	for i := 0; i < len(referrers) && err == nil; i++ {
		key := referrers[i]
		if values := exact.Distinct(rows, t.Named(key.TargetColumns)); key.Carries(action == source.Delete, sets) && len(values) > 0 {
			err = r.readReferring(ctx, key, values, each)
		}
		if _, denied := errors.AsType[*source.Denied](err); denied { // MySQL does not say ahead, and carries on after
			r.journal.AddGap(source.Gap{Table: key.Table.Name, Reason: database.UnreadableGap(key.Table.Name)})
			r.hasGap, err = true, nil
		}
	}
	return err
}

func (r *reach) readReferring(ctx context.Context, key *schema.Referrer, values [][]string, each func(*schema.Referrer, *exact.Table, []exact.Row) error) error {
	child, err := r.tables.Table(ctx, key.Table)
	if err != nil {
		return err
	} else if child == nil || child.Named(key.Columns) == nil || len(values[0]) == 0 {
		return &source.Denied{}
	}
	b, found := r.conn.Builder(), new(spool.Queue)
	err = child.Scan(ctx, b, " FROM "+child.From+" WHERE "+exact.Match(b, child.Named(key.Columns), values)+r.conn.Traits().FreshRead, func(row exact.Row) error {
		found.Push(row.Encode())
		return nil
	})
	if err != nil || found.Len() == 0 {
		return err
	}
	if reason, err := r.whyNotRecorded(ctx, child); reason != "" || err != nil {
		gap := source.Gap{Table: child.Listed, Reason: reason, Rows: source.RowCounts{Updated: int64(found.Len())}}
		if key.Deletes && r.action == source.Delete {
			gap.Rows = source.RowCounts{Deleted: gap.Rows.Updated}
		}
		r.journal.AddGap(gap)
		r.hasGap = true
		return err
	}
	return r.inSets(child, found, func(rows []exact.Row) error { return each(key, child, rows) })
}

func (c *capture) whyNotRecorded(ctx context.Context, t *exact.Table) (string, error) {
	switch caveats, err := c.conn.Caveats(ctx, t.Table); {
	case caveats.Partial:
		return "'" + t.Listed + "' is a view, and MySQL and MariaDB give no way to find the rows behind it", err
	case caveats.NoTransactions:
		return database.NoTransactionsGap(t.Listed), err
	case caveats.Unreadable:
		return database.UnreadableGap(t.Listed), err
	case t.Key == nil:
		return database.NoKeyGap(t.Listed), err
	default:
		return "", err
	}
}

// followCascades keeps the rows that a delete of these would reach, or an update of some of their columns.
func (r *reach) followCascades(ctx context.Context, t *exact.Table, rows []exact.Row, action source.Action, sets []string) error {
	return r.eachReferrer(ctx, t, rows, action, sets, func(key *schema.Referrer, child *exact.Table, rows []exact.Row) error {
		next, via := source.Update, key
		if action == source.Delete && key.Deletes {
			next, via = source.Delete, nil
		}
		into := r.imagesOf(child, true, key.Columns)
		rows = slices.DeleteFunc(rows, func(row exact.Row) bool {
			step := walk{child.Info.RowHash(child.KeyOf(row)), via}
			defer func() { r.walked[step] = true }()
			r.keep(into, row)
			return r.walked[step]
		})
		return r.followCascades(ctx, child, rows, next, key.Columns)
	})
}

// findMoved adds the rows whose own keys an update of these has changed, through a cascade.
func (r *reach) findMoved(ctx context.Context, t *exact.Table, after []exact.Row, sets []string) error {
	return r.eachReferrer(ctx, t, after, source.Update, sets, func(key *schema.Referrer, child *exact.Table, rows []exact.Row) error {
		rows = slices.DeleteFunc(rows, func(row exact.Row) bool { return !r.see(child, row) })
		for _, row := range rows {
			r.add(child.Change(nil, row), true, nil)
		}
		return r.findMoved(ctx, child, rows, key.Columns)
	})
}

func (r *reach) add(change source.Change, indirect bool, sets []string) {
	change.Indirect, change.Triggered = indirect, exact.Unset(change, sets)
	// Only a DELETE deletes, and only an INSERT adds rows, to its own table.
	change.Moved = change.Action == source.Delete && r.action != source.Delete || change.Action == source.Create && (r.action != source.Create || indirect)
	if r.tallyOf(indirect).add(change); !change.IsEmpty() || r.conn.Preview && !indirect {
		r.journal.Add(change)
	}
}

// finish reads the rows again, adds their changes, and checks those against the counters.
func (r *reach) finish(ctx context.Context, counted counters, table string) error {
	for _, images := range r.images {
		t := images.table
		err := r.inSets(t, &images.rows, func(rows []exact.Row) error {
			now, err := t.Read(ctx, r.conn, exact.Distinct(rows, t.Key), "", r.conn.Traits().FreshRead)
			if err != nil {
				return err
			}
			var changed []exact.Row
			for _, before := range rows {
				change := t.Change(before, now[t.KeyOf(before)])
				if r.add(change, images.indirect, images.sets); change.Action == source.Update && !change.IsEmpty() {
					changed = append(changed, now[change.Key])
				}
			}
			return r.findMoved(ctx, t, changed, images.sets)
		})
		if err == exact.ErrSameKey {
			r.journal.AddGap(source.Gap{Table: t.Listed, Reason: database.NoKeyGap(t.Listed)})
		} else if err != nil {
			return err
		}
	}
	return r.check(ctx, counted, table)
}
