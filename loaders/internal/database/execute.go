package database

import (
	"cmp"
	"context"

	"toolctl/loaders/source"
)

// Execute runs a tool's own statement, and streams any rows to a writer, which may be nil. It returns how many
// there were or, for a statement that has no result, how many rows it matched.
func (db *DB) Execute(ctx context.Context, statement source.Statement, rows source.RowWriter) (count int64, err error) {
	result := &Result{rows: rows, numbersDuplicates: statement.AdHoc}
	collect := func(c *Conn, run func(context.Context) error) error {
		c.inToolStatement, c.toolStatement, c.ExplainViolation = true, statement.Text, nil
		defer func() { c.inToolStatement = false }()
		ctx, stream := newStream(ctx)
		result.stream, result.Count, result.decoders = stream, 0, nil
		return stream.close(run(ctx))
	}
	execute := func(c *Conn, statement source.Statement) error {
		c.noteToolStatement(statement)
		return collect(c, func(ctx context.Context) error { return c.pool.dialect.Execute(ctx, c, statement, result) })
	}
	tx := transactionOf(ctx)
	if statement.IsQuery && IsAtomic(ctx) && cmp.Or(tx.db, tx.atomic.Home, db) != db {
		statement.Modifies = false
	}
	if !statement.Modifies {
		var ran bool
		if c, repeater := db.checkOutToRepeat(ctx, statement); c != nil {
			err = collect(c, func(ctx context.Context) (err error) {
				ran, err = repeater.Repeat(ctx, c, statement, result)
				return err
			})
			c.release()
		}
		if !ran {
			err = db.Read(ctx, func(c *Conn) error {
				c.noteToolStatement(statement)
				return c.pool.dialect.ReadOnly(ctx, c, statement, func() error { return execute(c, statement) })
			})
		}
		return result.Count, err
	}
	alone := tx == nil || tx.levels == 1 && tx.db == nil
	err = db.write(ctx, false, func(c *Conn) error {
		run := func(statement source.Statement) error { return execute(c, statement) }
		switch err := c.captureStatement(ctx, statement, result, run); {
		case err == ErrNeedsAutocommit && c.Atomic:
			return &source.NotAtomic{Reason: "the statement commits, or runs only outside a transaction"}
		case err != ErrNeedsAutocommit || !alone:
			return err
		}
		if err := c.Exec(ctx, "ROLLBACK"); err != nil {
			return err
		}
		c.InTransaction = false
		if err := c.LiftLockLimit(ctx); err != nil {
			return err
		}
		c.MayHaveCommitted = true
		return c.captureStatement(ctx, statement, result, run)
	})
	return result.Count, err
}

// noteToolStatement marks the session for a reset or a restore, and drops the caches that the statement may outdate.
func (c *Conn) noteToolStatement(statement source.Statement) {
	if !statement.LeavesNoSessionState || c.Repeated == nil {
		c.Repeated = map[string]bool{}
	}
	if statement.LeavesNoSessionState && c.pool.traits.Reset == "" {
		c.needsRestore = true
		return
	}
	c.needsReset, c.facts = true, tableFacts{}
	clear(c.tables)
	clear(c.names)
}

// checkOutToRepeat returns an idle connection, unchecked, or nil if the statement cannot go to a Repeater.
func (db *DB) checkOutToRepeat(ctx context.Context, statement source.Statement) (*Conn, Repeater) {
	if !statement.IsQuery || !statement.LeavesNoSessionState || db.joins(ctx) || db.lockWait(ctx) != nil {
		return nil, nil
	}
	pool, err := db.openPool(false)
	if err != nil {
		return nil, nil
	}
	repeater, able := pool.dialect.(Repeater)
	if !able || pool.Stats().Idle == 0 {
		return nil, nil
	}
	c, err := pool.conn(ctx, nil)
	if err != nil {
		return nil, nil
	}
	c.cancel = repeater.Canceller(c)
	return c, repeater
}

// Parse has the database check a tool's statement without running it.
func (db *DB) Parse(ctx context.Context, statement source.Statement) error {
	return db.Read(ctx, func(c *Conn) error {
		c.inToolStatement, c.needsReset = true, true // SQLite applies some pragmas as it parses them
		defer func() { c.inToolStatement = false }()
		return c.pool.dialect.Parse(ctx, c, statement)
	})
}
