package postgres

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"toolctl/loaders/internal/database"
	"toolctl/loaders/internal/exact"
	"toolctl/loaders/internal/schema"
	"toolctl/loaders/internal/spool"
	"toolctl/loaders/source"
)

// capture finds a transaction's rows once, at its end. A second connection still sees every row as it was, and those that
// were written are locked, so it takes only their keys. The server's own counts say which tables to look in, and when all
// are found. This file notes what is known while statements run; search.go finds the rest.
type capture struct {
	conn   *database.Conn
	tables *exact.Catalog
	plans  map[string]*statementPlan // by a statement's text

	// start has the counts that are not the transaction's: earlier ones, and those of work that was rolled back. It is nil
	// until something may write rows that toolctl does not know of.
	start   tableCounts
	catalog catalogState
	targets map[string]*target   // by qualified name
	own     map[string]ownCounts // likewise
	opaque  map[int64]bool       // the OIDs of tables that a function wrote, where nothing tells a trigger's rows from others
	// wroteEarlier says that some of the transaction's row versions are older than start.
	wroteEarlier bool
}

// target is what is known of the writes that were aimed at a table.
type target struct {
	named    bool        // a statement or a type names it
	returned spool.Queue // the keys of rows that statements wrote directly
	guesses  spool.Queue // keys worth a look
	sets     []string    // the columns that statements set
	// direct says that its other rows count as direct too, and setsAny that all of their columns do.
	direct, setsAny bool
}

// ownCounts are the rows that the transaction's statements reported.
type ownCounts struct {
	journaled source.RowCounts // toolctl's own, which are in the journal
	returned  int64
	counted   source.RowCounts // those of the returned that the journal has counted
}

func (*dialect) NewCapture(conn *database.Conn) database.Capture {
	c := &capture{conn: conn, tables: exact.NewCatalog(conn), plans: map[string]*statementPlan{}}
	c.reset()
	return c
}

func (c *capture) reset() {
	for _, t := range c.targets {
		t.returned.Close()
	}
	c.start, c.targets, c.own, c.opaque = nil, map[string]*target{}, map[string]ownCounts{}, map[int64]bool{}
}

func (c *capture) begin(ctx context.Context) (err error) {
	if c.start != nil {
		return nil
	}
	if c.catalog, err = readCatalogState(ctx, c.conn); err != nil {
		return err
	}
	c.start, err = readCounts(ctx, c.conn)
	return err
}

func (c *capture) target(name schema.TableName) *target {
	if c.targets[name.Qualified()] == nil {
		c.targets[name.Qualified()] = &target{}
	}
	return c.targets[name.Qualified()]
}

// Savepoint reads the counts, as the server goes on counting rows that are rolled back.
func (c *capture) Savepoint(ctx context.Context) (func(context.Context) error, error) {
	if c.start == nil {
		return func(context.Context) error { c.reset(); return nil }, nil
	}
	start, own := maps.Clone(c.start), maps.Clone(c.own)
	then, err := readCounts(ctx, c.conn)
	return func(ctx context.Context) error {
		now, err := readCounts(ctx, c.conn)
		for table, lost := range now.since(then) {
			start[table] = start[table].Plus(lost)
		}
		c.start, c.own = start, own
		return err
	}, err
}

func (c *capture) Write(ctx context.Context, write database.RowWrite, run func() (database.Written, error)) error {
	if write.Spreads {
		if err := c.begin(ctx); err != nil {
			return err
		}
	}
	written, err := run()
	if err != nil {
		return err
	}
	changes := written.AddTo(database.JournalOf(ctx), write)
	if c.start == nil {
		c.wroteEarlier = true
		return nil
	}
	if caveats, err := c.conn.Caveats(ctx, write.Table); err != nil {
		return err
	} else if caveats.Partial && slices.ContainsFunc(changes, func(change source.Change) bool { return change.ThroughView }) {
		return c.noteViewWrite(ctx, write, changes)
	}
	c.target(write.Table.TableName).named = true
	own := c.own[write.Table.Qualified()]
	own.journaled = own.journaled.Plus(source.CountOf(write.Action, written.Rows))
	c.own[write.Table.Qualified()] = own
	return nil
}

// noteViewWrite guesses that the tables behind a view have keys of the same names.
func (c *capture) noteViewWrite(ctx context.Context, write database.RowWrite, changes []source.Change) error {
	plan, err := c.planOf(ctx, "UPDATE "+database.QuoteTable(c.conn.Builder(), write.Table.TableName))
	if err != nil {
		return err
	}
	for _, name := range plan.direct {
		t, err := c.tables.Table(ctx, name)
		if err != nil {
			return err
		}
		target := c.target(name)
		target.direct, target.sets = true, union(target.sets, write.Sets)
		for _, change := range changes {
			stored := change.After.Stored
			if change.Action == source.Delete {
				stored = change.Before.Stored
			}
			if t != nil && t.Key != nil && sameTypes(write.Table, t) {
				target.guesses.Push(t.RowOf(stored).Values(t.Key))
			}
		}
	}
	return nil
}

func sameTypes(view *schema.Table, t *exact.Table) bool {
	return !slices.ContainsFunc(t.Key, func(c *exact.Column) bool { return view.Column(c.Name) == nil || view.Column(c.Name).Cast != c.Cast })
}

func union(names, more []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(names, more))))
}

func (c *capture) Statement(ctx context.Context, statement source.Statement, result *database.Result, execute func(source.Statement) error) (wrote bool, err error) {
	if err := c.begin(ctx); err != nil {
		return false, err
	}
	plan, err := c.planOf(ctx, strings.Join(statement.Parts, " NULL "))
	if err != nil {
		return false, err
	}
	for _, name := range plan.direct {
		c.target(name).direct = true
	}
	for name, sets := range plan.sets {
		c.target(name).sets = union(c.target(name).sets, sets)
	}
	for _, name := range plan.named {
		c.target(name).named = true
	}
	run := func() error { return execute(statement) }
	if plan.returning != nil {
		run = func() error { return c.executeReturning(ctx, plan, statement, result, execute) }
	}
	if !plan.isOpaque {
		return true, run()
	}
	before, err := readCounts(ctx, c.conn)
	if err != nil {
		return false, err
	}
	if err := run(); err != nil {
		return false, err
	}
	after, err := readCounts(ctx, c.conn)
	for table := range after.since(before) {
		c.opaque[table], wrote = true, true
	}
	return wrote || !statement.IsQuery || !c.catalog.countsRows, err
}

// executeReturning has the statement return the keys of its rows too.
func (c *capture) executeReturning(ctx context.Context, plan *statementPlan, statement source.Statement, result *database.Result, execute func(source.Statement) error) error {
	t := plan.returning
	keys := &c.target(t.TableName).returned
	statement.Parts = slices.Clone(statement.Parts)
	statement.Parts[len(statement.Parts)-1] += plan.suffix
	result.Added, result.TakeAdded = len(t.Key), func(values []any) { keys.Push(t.DecodeKey(values)) }
	defer func() { result.Added = 0 }()
	err := execute(statement)
	own, counts := c.own[t.Qualified()], source.CountOf(plan.action, result.Count)
	own.returned, own.counted = own.returned+result.Count, own.counted.Plus(counts)
	database.JournalOf(ctx).AddCounts(source.TableCounts{t.Listed: counts}) // now, so that a batch's line has its own
	c.own[t.Qualified()] = own
	return err
}

func (c *capture) Flush(ctx context.Context) error {
	if c.start == nil {
		return nil
	}
	defer func() { c.reset(); c.wroteEarlier = true }()
	if err := c.conn.Exec(ctx, checkDeferred); err != nil { // deferred triggers write too
		return err
	}
	journal := database.JournalOf(ctx)
	err := checkSchema(ctx, c.conn, c.catalog)
	if unseen, changed := errors.AsType[*source.NoPreview](err); changed && !c.conn.Preview {
		journal.AddGap(source.Gap{Reason: unseen.Reason})
		return nil
	} else if err != nil {
		return err
	}
	if !c.catalog.countsRows {
		journal.AddGap(source.Gap{Reason: "the server does not count the rows that are written, as `track_counts` is off"})
		return nil
	}
	now, err := readCounts(ctx, c.conn)
	if err != nil {
		return err
	}
	return c.search(ctx, now.since(c.start))
}

// tableCounts are the server's counts of the rows that the connection has written, by a table's OID.
type tableCounts map[int64]source.RowCounts

// selectCounts is far quicker than pg_stat_xact_user_tables where there are many tables. It includes the catalog, and may
// include earlier transactions on the connection.
const selectCounts = `SELECT * FROM (SELECT oid::int8, pg_stat_get_xact_tuples_inserted(oid) AS inserted, pg_stat_get_xact_tuples_updated(oid) AS updated,
	pg_stat_get_xact_tuples_deleted(oid) AS deleted FROM pg_class WHERE relkind IN ('r', 'm') AND relpersistence <> 't') AS counts
	WHERE inserted + updated + deleted > 0`

func readCounts(ctx context.Context, conn *database.Conn) (tableCounts, error) {
	counts := tableCounts{}
	return counts, conn.Scan(ctx, selectCounts, nil, func(row []any) {
		counts[row[0].(int64)] = source.RowCounts{Inserted: row[1].(int64), Updated: row[2].(int64), Deleted: row[3].(int64)}
	})
}

func (t tableCounts) since(earlier tableCounts) tableCounts {
	more := tableCounts{}
	for table, counts := range t {
		if counts != earlier[table] {
			more[table] = counts.Minus(earlier[table])
		}
	}
	return more
}
