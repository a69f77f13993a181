package database

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"toolctl/loaders/source"
)

// TxOptions say how a transaction runs. The zero TxOptions only commit or roll back.
type TxOptions struct {
	// Atomic refuses, with a *source.NotAtomic, whatever would escape a rollback, such as a write to a second database.
	// Home and Shared go with it. Within another atomic transaction, that one's hold.
	Atomic bool
	// Home is the database that it will write to, if that is known. Reads there are then part of it from the start, and
	// queries elsewhere may not write.
	Home *DB
	// Shared says that its writes only share a commit, and so get the isolation that each would have alone.
	Shared bool
	// Preview rolls it back even if all is well. Its journal can still be read afterwards.
	Preview bool
	// CountRows has the journal count the rows of each table, those of cascades and deferred triggers too.
	CountRows bool

	// Review gets the journal once the work has succeeded, before the commit. An error rolls back.
	Review func(*source.Journal) error
	// Committed gets it after the commit, and so is not called for a savepoint. With neither, no journal is kept.
	Committed func(*source.Journal)
}

// transaction is what Transact carries in the context. Its first write begins it, and ties it to that database.
type transaction struct {
	db      *DB
	conn    *Conn
	levels  int        // how many calls of Transact are under way
	opened  int        // how many of those have their BEGIN or SAVEPOINT
	aborted error      // why the database has undone all of it
	atomic  *TxOptions // those of the outermost level that is atomic, or nil

	journal   *source.Journal    // that of the innermost level, or nil
	counted   source.TableCounts // the database's counts, as they were last read
	uncounted bool               // statements have run since
}

type transactionKey struct{}

// transactionOf returns nil for a context that has none.
func transactionOf(ctx context.Context) *transaction {
	tx, _ := ctx.Value(transactionKey{}).(*transaction)
	return tx
}

// errPreviewed makes a preview's work fail, so that it is rolled back. Users see it only if the rollback is incomplete.
const errPreviewed sentinel = "The preview ran, and may have written to a table without transactions."

// Transact is loaders.Transact.
func Transact(ctx context.Context, options TxOptions, work func(context.Context) error) (err error) {
	tx := transactionOf(ctx)
	if tx == nil {
		tx = &transaction{}
		ctx = context.WithValue(ctx, transactionKey{}, tx)
	}
	if options.Atomic && tx.atomic == nil {
		tx.atomic = new(options)
		defer func() { tx.atomic = nil }()
	}
	closeJournal, err := tx.openJournal(ctx, options)
	if err != nil {
		return err
	}
	tx.levels++
	err = errors.New("The transaction was abandoned.") // stands if work panics
	defer func() {
		err = tx.leave(ctx, err)
		if closeJournal(err); err == errPreviewed {
			err = nil
		}
	}()
	if err := work(ctx); err != nil {
		return err
	}
	if options.Atomic && tx.conn != nil {
		tx.conn.ExplainViolation = nil // the last write need not be the one that a deferred constraint objects to
	}
	if err := tx.review(ctx, options); err != nil || !options.Preview {
		return err
	}
	return errPreviewed
}

// IsAtomic reports whether the context is that of an atomic transaction.
func IsAtomic(ctx context.Context) bool {
	tx := transactionOf(ctx)
	return tx != nil && tx.atomic != nil
}

// Aborted reports whether the database has undone the whole of the context's transaction.
func Aborted(ctx context.Context) bool { return transactionOf(ctx).aborted != nil }

// OutsideTx returns a context whose writes to the database are no part of a transaction on another. It keeps one that is on
// this database, as those writes would otherwise wait for it for ever.
func (db *DB) OutsideTx(ctx context.Context) context.Context {
	if tx := transactionOf(ctx); tx == nil || tx.db == db {
		return ctx
	}
	return context.WithValue(ctx, transactionKey{}, nil)
}

// Read runs statements that change nothing. They see the writes of the context's transaction.
func (db *DB) Read(ctx context.Context, read func(*Conn) error) error {
	if db.joins(ctx) {
		return db.Write(ctx, read)
	}
	c, err := db.checkOut(ctx, false)
	if err != nil {
		return err
	}
	defer c.release()
	var begin string
	if c.pool.traits.Setup != "" {
		begin = c.pool.traits.Begin
		defer func() { c.discard = c.discard || c.endWith(ctx, "ROLLBACK") != nil }()
	}
	if err := c.start(ctx, begin); err != nil {
		return err
	}
	return read(c)
}

// joins reports whether a read belongs in the context's transaction.
func (db *DB) joins(ctx context.Context) bool {
	tx := transactionOf(ctx)
	return tx != nil && (tx.db == db || tx.db == nil && tx.atomic != nil && tx.atomic.Home == db)
}

// Write runs statements in the context's transaction or, if it has none, in one of their own.
func (db *DB) Write(ctx context.Context, write func(*Conn) error) error {
	return db.write(ctx, true, write)
}

func (db *DB) write(ctx context.Context, setIsolation bool, write func(*Conn) error) error {
	tx := transactionOf(ctx)
	switch {
	case tx == nil:
		return Transact(ctx, TxOptions{}, func(ctx context.Context) error { return db.write(ctx, setIsolation, write) })
	case tx.db == nil:
		if err := tx.begin(ctx, db, setIsolation); err != nil {
			return err
		}
	case tx.db != db:
		return &source.NotAtomic{Reason: "it writes to both " + tx.db.config.Title + " and " + db.config.Title}
	}
	return tx.join(ctx, write)
}

func (tx *transaction) begin(ctx context.Context, db *DB, setIsolation bool) (err error) {
	c, err := db.checkOut(ctx, false)
	if err != nil {
		return err
	}
	if c.pool.traits.Embedded {
		err = db.writer.Acquire(ctx, 1)
	}
	if err != nil {
		c.release()
		return err
	}
	tx.db, tx.conn, tx.opened = db, c, 1
	isWhole := tx.atomic != nil && !tx.atomic.Shared // which gets the isolation that its database is set to
	if err := c.begin(ctx, setIsolation && !isWhole); err != nil {
		tx.release()
		return err
	}
	return nil
}

func (tx *transaction) release() {
	tx.conn.release()
	if tx.conn.pool.traits.Embedded {
		tx.db.writer.Release(1)
	}
	tx.db, tx.conn, tx.opened = nil, nil, 0
}

// join runs statements in the transaction, once each level has its savepoint.
func (tx *transaction) join(ctx context.Context, statements func(*Conn) error) error {
	for ; tx.aborted == nil && tx.opened < tx.levels; tx.opened++ {
		if err := tx.conn.Exec(ctx, "SAVEPOINT "+savepoint(tx.opened+1)); err != nil {
			return err
		}
	}
	if tx.aborted != nil {
		return tx.aborted
	}
	tx.conn.Atomic, tx.conn.Preview = tx.atomic != nil, tx.atomic != nil && tx.atomic.Preview
	if err := tx.startCounting(ctx); err != nil {
		return err
	}
	err := statements(tx.conn)
	// A deadlock ends the transaction in MySQL, which would then commit each later statement by itself.
	if _, conflict := errors.AsType[*source.Conflict](err); conflict && tx.atomic != nil {
		tx.aborted = err
	}
	return err
}

func savepoint(level int) string { return fmt.Sprint("toolctl_", level) }

// leave ends the innermost level, whose work returned err. It commits or rolls back even if ctx has ended.
func (tx *transaction) leave(ctx context.Context, err error) error {
	level := tx.levels
	tx.levels--
	if tx.opened < level {
		return err
	}
	tx.opened--
	if level == 1 {
		defer tx.release()
		return tx.conn.end(ctx, cmp.Or(err, tx.aborted))
	}
	if err != nil {
		var undone bool
		if undone, err = tx.conn.rollBack(ctx, "ROLLBACK TO "+savepoint(level), err); !undone {
			tx.aborted = cmp.Or(tx.aborted, err)
		}
	}
	if tx.aborted == nil {
		tx.aborted = tx.conn.CleanUp(ctx, "RELEASE SAVEPOINT "+savepoint(level))
	}
	return cmp.Or(err, tx.aborted)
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
