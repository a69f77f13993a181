package database

import (
	"context"
	"slices"
	"strings"

	"toolctl/loaders/source"
)

// Atomic says how a transaction that spans a whole operation runs.
type Atomic struct {
	// Home is the database that it will write to, or nil if that is not known. Reads there begin it too.
	Home *DB
	// CountRows makes RowsWritten work.
	CountRows bool
	// Preview rolls it back even if all is well.
	Preview bool
	// Shared says that its writes only share a commit, and so get the isolation that each would have alone.
	Shared bool
}

// errPreviewed makes a preview's work fail, so that it is rolled back. Users see it only if the rollback is incomplete.
const errPreviewed sentinel = "The preview ran, and may have written to a table without transactions."

// Atomically is Transact for work that must be kept or undone whole. Whatever would escape its rollback is refused
// with a *source.NotAtomic. Within another such transaction, that one's Home holds.
func Atomically(ctx context.Context, options Atomic, work func(context.Context) error) error {
	err := Transact(ctx, func(ctx context.Context) error {
		tx := transactionOf(ctx)
		if tx.atomic == nil {
			tx.atomic = &options
			defer func() { tx.atomic = nil }()
		}
		if err := work(ctx); err != nil {
			return err
		}
		if options.Preview {
			return errPreviewed
		}
		if tx.conn != nil {
			tx.conn.ExplainViolation = nil // the last write need not be the one that a deferred constraint objects to
		}
		return nil
	})
	if err == errPreviewed {
		return nil
	}
	return err
}

// IsAtomic reports whether the context is that of Atomically.
func IsAtomic(ctx context.Context) bool {
	tx := transactionOf(ctx)
	return tx != nil && tx.atomic != nil
}

// Aborted reports whether the database has undone the whole of the context's transaction.
func Aborted(ctx context.Context) bool { return transactionOf(ctx).aborted != nil }

// applyAtomic readies the connection, before any statement of the work.
func (tx *transaction) applyAtomic(ctx context.Context) (err error) {
	c := tx.conn
	c.Atomic, c.Preview = tx.atomic != nil, tx.atomic != nil && tx.atomic.Preview
	c.CountsRows = c.Atomic && tx.atomic.CountRows && tx.db.config.Format == nil // counts are for sources, not the store
	if c.CountsRows && c.counter == nil {
		c.counter, err = c.pool.dialect.CountRows(ctx, c)
	}
	return err
}

// RowsWritten counts the rows that the context's transaction has written so far, those that were rolled back to a
// savepoint too. It returns nil where the database does not count.
func RowsWritten(ctx context.Context) (source.TableCounts, error) {
	switch tx := transactionOf(ctx); {
	case tx.aborted != nil:
		return nil, tx.aborted
	case tx.conn == nil:
		return source.TableCounts{}, nil
	case tx.conn.counter == nil:
		return nil, nil
	default:
		return tx.conn.counter.Counts(ctx)
	}
}

// CheckDeferred makes the checks that would wait for the commit of the context's transaction. Where rows are being
// counted, it also checks that nothing else has changed.
func CheckDeferred(ctx context.Context) error {
	tx := transactionOf(ctx)
	if tx.conn == nil {
		return nil
	}
	tx.conn.ExplainViolation = nil
	return tx.join(ctx, func(c *Conn) error {
		if err := c.pool.dialect.CheckDeferred(ctx, c); err != nil || c.counter == nil {
			return err
		}
		return c.counter.CheckSchemaUnchanged(ctx)
	})
}

// CheckRollsBack refuses, in an atomic transaction, a write to any of these tables that could not be rolled back.
func (c *Conn) CheckRollsBack(ctx context.Context, tables ...string) error {
	if !c.Atomic {
		return nil
	}
	if c.withoutTransactions == nil {
		names, err := c.pool.dialect.TablesWithoutTransactions(ctx, c)
		if err != nil {
			return err
		}
		c.withoutTransactions = append([]string{}, names...)
	}
	for _, name := range c.withoutTransactions {
		if slices.ContainsFunc(tables, func(table string) bool { return strings.EqualFold(table, name) }) {
			return &source.NotAtomic{Reason: "the table '" + name + "' has no transactions, or a trigger that writes to such a table"}
		}
	}
	return nil
}
