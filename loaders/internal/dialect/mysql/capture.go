package mysql

import (
	"cmp"
	"context"
	"strconv"
	"strings"

	"toolctl/loaders/internal/database"
	"toolctl/loaders/internal/exact"
	"toolctl/loaders/internal/schema"
	"toolctl/loaders/source"
)

// capture locks and reads the rows that a write is about to reach, follows their cascades, and reads them all again after it.
// Nothing shows which rows a trigger wrote in other tables, but the session's counters show that it did.
type capture struct {
	database.Immediate
	dialect *dialect
	conn    *database.Conn
	tables  *exact.Catalog

	countsCascades *bool // nil until it is read
	unseen         map[unseenCascade]bool
}

func (d *dialect) NewCapture(conn *database.Conn) database.Capture {
	return &capture{dialect: d, conn: conn, tables: exact.NewCatalog(conn), unseen: map[unseenCascade]bool{}}
}

// counters are the session's own. Statements include those of triggers and functions.
type counters struct {
	rows                     source.RowCounts
	statements, tablesOpened int64
}

const showCounters = `SHOW SESSION STATUS WHERE Variable_name IN ('Handler_write', 'Handler_update', 'Handler_delete', 'Com_insert', 'Com_insert_select',
	'Com_update', 'Com_update_multi', 'Com_delete', 'Com_delete_multi', 'Com_replace', 'Com_replace_select', 'Table_open_cache_hits', 'Table_open_cache_misses')`

// count returns what run has added to the counters.
func (c *capture) count(ctx context.Context, run func() error) (added counters, err error) {
	read := func(sign int64) error {
		rows, err := c.conn.QueryTexts(ctx, showCounters)
		named := map[string]*int64{
			"Handler_write": &added.rows.Inserted, "Handler_update": &added.rows.Updated, "Handler_delete": &added.rows.Deleted,
			"Table_open_cache_hits": &added.tablesOpened, "Table_open_cache_misses": &added.tablesOpened,
		}
		for _, row := range rows {
			value, _ := strconv.ParseInt(row[1], 10, 64)
			*cmp.Or(named[row[0]], &added.statements) += sign * value
		}
		return err
	}
	if err := read(-1); err != nil {
		return added, err
	}
	if err := run(); err != nil {
		return added, err
	}
	err = read(1)
	return added, err
}

func (c *capture) Write(ctx context.Context, write database.RowWrite, run func() (database.Written, error)) error {
	t, err := c.tables.Table(ctx, write.Table.TableName)
	if err != nil {
		return err
	}
	r := c.newReach(ctx, write.Action)
	defer r.close()
	var before, after []exact.Row
	for stored := range write.Before {
		if before = append(before, t.RowOf(stored)); t.Key != nil {
			r.see(t, before[len(before)-1])
		}
	}
	if err := r.checkUnseenCascades(ctx, t, write.Action, write.Sets); err != nil {
		return err
	} else if err := r.followCascades(ctx, t, before, write.Action, write.Sets); err != nil {
		return err
	}
	var written database.Written
	counted, err := c.count(ctx, func() (err error) {
		written, err = run()
		return err
	})
	if err != nil {
		return err
	}
	for _, change := range written.AddTo(database.JournalOf(ctx), write) {
		change.Moved = change.Moved && write.Action == source.Update // an undo may move a row back by a delete and an insert
		if r.direct.add(change); change.Action != source.Delete && write.Action == source.Update {
			after = append(after, t.RowOf(change.After.Stored))
		}
	}
	if r.direct.read = written.Rows; write.Action == source.Create {
		r.direct.found.Inserted = written.Rows
	}
	counted.statements -= written.Statements
	if err := r.findMoved(ctx, t, after, write.Sets); err != nil {
		return err
	}
	return r.finish(ctx, counted, write.Table.Listed)
}

func (c *capture) Statement(ctx context.Context, statement source.Statement, result *database.Result, execute func(source.Statement) error) (bool, error) {
	s := &statementCapture{capture: c, statement: statement, text: strings.Join(statement.Parts, parameterMark)}
	reason, err := s.before(ctx)
	if s.reach != nil {
		defer s.close()
	}
	if err != nil {
		return false, err
	}
	if err := c.conn.CheckRollsBack(ctx); err != nil { // now, as the temporary table of its first query would count as written rows
		return false, err
	}
	counted, err := c.count(ctx, func() error { return execute(statement) })
	switch {
	case err != nil:
		return false, err
	case statement.IsQuery && counted.statements == 0:
		return false, nil
	case reason != "":
		var caveats schema.Caveats
		if s.table != nil {
			caveats, err = c.conn.Caveats(ctx, s.table.Table)
		}
		database.JournalOf(ctx).AddGap(source.Gap{Table: s.write.Table, Reason: reason, ThroughView: caveats.Partial})
		return true, err
	}
	counted.statements--
	return true, s.after(ctx, counted, result.Count)
}

// tally counts the rows that were read before a write, and the changes that were found.
type tally struct {
	read  int64
	found source.RowCounts
	moved int64 // old keys, less new ones
}

func (t *tally) add(change source.Change) {
	switch {
	case change.Moved && change.Action == source.Delete:
		t.moved++
	case change.Moved:
		t.found.Updated, t.moved = t.found.Updated+1, t.moved-1
	case !change.IsEmpty():
		t.found.Add(change.Action)
	}
}

// check compares what was found with the counters, and names any gap.
func (r *reach) check(ctx context.Context, counted counters, table string) error {
	expected := r.direct
	if r.cascaded.read > 0 {
		if counts, err := r.isCountingCascades(ctx); err != nil {
			return err
		} else if counts {
			expected.read, expected.found = expected.read+r.cascaded.read, expected.found.Plus(r.cascaded.found)
		}
	}
	// The count of updates may include rows that stayed the same, and those of a temporary table that a subquery groups in.
	more, othersWrote := counted.rows.Minus(expected.found), counted.statements > 0
	unexplained := more.Updated > 0 && (othersWrote || r.mayVary || counted.rows.Updated > expected.read && !r.hasSubquery)
	switch {
	case r.hasGap && !othersWrote:
	case othersWrote && (r.hasGap || unexplained || more.Deleted > 0):
		gap := source.Gap{Reason: "a trigger or a function wrote rows that MySQL and MariaDB give no way to find"}
		if more.Deleted <= 0 && !r.hasGap { // the counters may lack what a delete cascades to
			gap.AtMost = more.Updated + max(more.Inserted, 0)
		}
		r.journal.AddGap(gap)
	case unexplained || more.Deleted > 0 || r.direct.moved+r.cascaded.moved != 0:
		r.journal.AddGap(source.Gap{Table: table, Reason: database.CountsGap(table)})
	case othersWrote && more.Inserted > r.duplicates:
		r.journal.AddGap(source.Gap{Reason: "a trigger or a function inserted rows that MySQL and MariaDB give no way to find",
			Rows: source.RowCounts{Inserted: more.Inserted - r.duplicates}, OnlyTriggerInserts: !r.callsRoutine})
	}
	return nil
}
