package database

import (
	"context"
	"fmt"
	"iter"
	"maps"
	"slices"

	"toolctl/definitions/sqltext"
	"toolctl/loaders/internal/schema"
	"toolctl/loaders/source"

	"github.com/dustin/go-humanize"
)

// Capture adds to the journal the rows that statements, cascades and triggers write in one transaction. Each dialect has its
// own way to find them. What it cannot find becomes a source.Gap.
type Capture interface {
	// Statement has execute run a tool's statement, which it may rewrite. It reports whether that may have written.
	Statement(ctx context.Context, statement source.Statement, result *Result, execute func(source.Statement) error) (wrote bool, err error)
	// Write has run make one of toolctl's own writes, and adds its changes and then those that followed from it.
	Write(ctx context.Context, write RowWrite, run func() (Written, error)) error
	// Savepoint comes just after one is set. Call what it returns after a rollback to it.
	Savepoint(ctx context.Context) (rolledBack func(context.Context) error, err error)
	// Flush adds the rows that are still to be found.
	Flush(ctx context.Context) error
}

// UndoForeseer is a Capture whose database may refuse to undo changes that are all in the journal.
type UndoForeseer interface {
	// ForeseeUndo adds a gap, once the journal is whole, where it can tell that.
	ForeseeUndo(ctx context.Context) error
}

// Immediate is the rest of a Capture that finds each statement's rows as soon as it has run.
type Immediate struct{}

// Savepoint has nothing to forget.
func (Immediate) Savepoint(context.Context) (func(context.Context) error, error) { return nil, nil }

// Flush has nothing to find.
func (Immediate) Flush(context.Context) error { return nil }

// RowWrite is a write that toolctl itself is about to make, to some rows of one table.
type RowWrite struct {
	Table  *schema.Table
	Action source.Action
	Before iter.Seq[source.Stored] // the rows to update or delete
	Sets   []string                // the columns to update
	// Spreads says that a trigger or a cascade may write other rows. Its changes then need whole rows, which lead to those.
	Spreads bool
}

// Written is what a RowWrite did.
type Written struct {
	// Rows is how many the database wrote, changed or not, and Statements in how many.
	Rows, Statements int64
	// Changes makes those to the table Of, and adds any gap to the journal. It may run on another goroutine, after the write has
	// returned. It is nil for none.
	Changes func(*source.Journal) []source.Change
	Of      *source.Table
}

// Add counts more statements.
func (w *Written) Add(more Written) {
	w.Rows, w.Statements = w.Rows+more.Rows, w.Statements+more.Statements
}

// AddTo adds the changes to a journal. If others may follow from them, it returns them, and those may hold their secrets.
func (w Written) AddTo(journal *source.Journal, write RowWrite) (changes []source.Change) {
	add := func(journal *source.Journal) []source.Change {
		changes := w.Changes(journal)
		for _, change := range changes {
			if write.Spreads {
				journal.AddSecrets(change.Secrets, change.SecretFields != nil)
			}
			journal.Add(change)
		}
		return changes
	}
	if w.Changes != nil && (write.Spreads || w.Rows <= 1) {
		return add(journal)
	} else if w.Changes != nil {
		journal.AddLater(w.Of, func(journal *source.Journal) { add(journal) })
	}
	return nil
}

// WriteRows has run make a write, and adds to the journal, if there is one, all that it changes. It sets Spreads before that.
func (c *Conn) WriteRows(ctx context.Context, write *RowWrite, run func() (Written, error)) (err error) {
	if c.capture == nil || JournalOf(ctx) == nil {
		_, err := run()
		return err
	}
	if write.Spreads, err = c.Spreads(ctx, write.Table, write.Action, write.Sets); err != nil {
		return err
	}
	return c.capture.Write(ctx, *write, run)
}

// Spreads reports whether a write to some rows may write others, or more of those than these columns and the computed ones.
func (c *Conn) Spreads(ctx context.Context, table *schema.Table, action source.Action, sets []string) (bool, error) {
	if plain, err := c.IsPlainTable(ctx, table); !plain || c.pool.traits.HidesTriggers {
		return true, err
	} else if action != source.Delete && !MayBeReferredTo(table, sets) {
		return false, nil
	}
	referrers, err := c.Referrers(ctx, table)
	return slices.ContainsFunc(referrers, func(r *schema.Referrer) bool { return r.Carries(action == source.Delete, sets) }), err
}

// MayBeReferredTo reports whether any of the columns has an index, as the target of a foreign key must.
func MayBeReferredTo(table *schema.Table, columns []string) bool {
	unique := slices.Concat(append(slices.Collect(maps.Values(table.UniqueIndexes)), table.PrimaryKey)...)
	return slices.ContainsFunc(columns, func(name string) bool {
		column := table.Column(name)
		return column != nil && column.Indexed || slices.Contains(unique, name)
	})
}

// Flush completes the context's journal with the rows that have been written so far.
func (c *Conn) Flush(ctx context.Context) error {
	if c.capture == nil {
		return nil
	}
	return c.capture.Flush(ctx)
}

// captureStatement runs a tool's statement, and adds it and its rows to the journal.
func (c *Conn) captureStatement(ctx context.Context, statement source.Statement, result *Result, execute func(source.Statement) error) error {
	journal := JournalOf(ctx)
	if journal == nil || c.capture == nil {
		return execute(statement)
	}
	entry := source.Change{Action: source.SQL, Source: c.pool.config.Name, Statement: statement.Text, AdHoc: statement.AdHoc}
	rows := source.NewJournal(journal) // which follow the statement's own entry
	wrote, err := true, error(nil)
	if kind := c.pool.traits.Kind; c.InTransaction && sqltext.WhyNoPreview(statement.Text, kind) == "" {
		wrote, err = c.capture.Statement(WithJournal(ctx, rows), statement, result, execute)
	} else if err = execute(statement); err == nil {
		rows.AddGap(source.Gap{Reason: source.StatementGap(sqltext.FirstKeyword(statement.Text, kind))})
	}
	if err == nil && wrote {
		entry.Affected, rows.SetsHidden = result.Count, rows.SetsHidden || statement.NamesHidden
		journal.Add(entry)
		journal.Append(rows)
		journal.AddSecrets(statement.Secrets, statement.BindsSecret)
	}
	return err
}

// The gaps that every dialect has.

// NoKeyGap is the reason for rows that cannot be told apart.
func NoKeyGap(table string) string {
	return "the table '" + table + "' has no key that tells its rows apart"
}

// UnreadableGap is the reason for rows that the database's user may not read.
func UnreadableGap(table string) string {
	return "this database account cannot read all of the table '" + table + "'"
}

// CountsGap is the reason for rows that a search has missed, or has taken from another transaction.
func CountsGap(table string) string {
	return "the rows found in '" + table + "' do not agree with the server's counts"
}

// NoTransactionsGap is the reason for a table that an undo could not put back as a whole.
func NoTransactionsGap(table string) string { return "the table '" + table + "' has no transactions" }

// OpaqueGap is the reason for a table that is schema.Caveats.Opaque.
func OpaqueGap(table string) string {
	return "'" + table + "' is a virtual or foreign table, whose rows are not recorded"
}

// ScanGap returns the reason not to scan a table of this size, or "".
func (c *Conn) ScanGap(table string, size int64) string {
	limit := c.pool.config.ScanLimit
	if size <= limit {
		return ""
	}
	return fmt.Sprintf("finding the rows of '%s' would take a scan of %s, and `scan_limit` is %s", table, humanize.IBytes(uint64(size)), humanize.IBytes(uint64(limit)))
}
