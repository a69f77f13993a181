package database

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"toolctl/loaders/source"
)

// transaction is what Transact carries in the context. Its first write begins it, and ties it to that database.
type transaction struct {
	db      *DB
	conn    *Conn
	levels  int     // how many calls of Transact are under way
	opened  int     // how many of those have their BEGIN or SAVEPOINT
	aborted error   // why the database has undone all of it
	atomic  *Atomic // nil outside Atomically
}

type transactionKey struct{}

// transactionOf returns nil for a context that has none.
func transactionOf(ctx context.Context) *transaction {
	tx, _ := ctx.Value(transactionKey{}).(*transaction)
	return tx
}

// Transact makes all that work does under its context one transaction, which commits if work returns nil. Within
// another transaction it is a savepoint. The context is not for concurrent use.
//
// An error means that nothing was kept, unless it is a *source.OutcomeUnknown or a *source.NotRolledBack.
func Transact(ctx context.Context, work func(context.Context) error) (err error) {
	tx := transactionOf(ctx)
	if tx == nil {
		tx = &transaction{}
		ctx = context.WithValue(ctx, transactionKey{}, tx)
	}
	tx.levels++
	err = errors.New("The transaction was abandoned.") // stands if work panics
	defer func() { err = tx.leave(ctx, err) }()
	return work(ctx)
}

// InTransaction reports whether the context is that of Transact.
func InTransaction(ctx context.Context) bool { return transactionOf(ctx) != nil }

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
		return Transact(ctx, func(ctx context.Context) error { return db.write(ctx, setIsolation, write) })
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
	isOperation := tx.atomic != nil && !tx.atomic.Shared // which gets the isolation that its database is set to
	if err := c.begin(ctx, setIsolation && !isOperation); err != nil {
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
	if err := tx.applyAtomic(ctx); err != nil {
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

func (c *Conn) begin(ctx context.Context, setIsolation bool) error {
	statement := c.pool.traits.Begin
	if setIsolation {
		statement += c.pool.traits.Isolation
	}
	err := c.start(ctx, statement)
	c.InTransaction, c.discard = err == nil, c.discard || err != nil // Setup may have failed within it
	return err
}

// start runs a statement that begins a transaction, if there is one, with the setup of the session.
func (c *Conn) start(ctx context.Context, begin string) error {
	setup := c.pool.traits.Setup
	locks, err := c.lockSetup(ctx)
	switch {
	case err != nil:
	case locks != "" && setup != "":
		setup += "; " + locks
	case locks != "":
		c.needsRestore = true
		err = c.Exec(ctx, locks)
	}
	if err != nil || begin == "" {
		return err
	}
	return c.Exec(ctx, begin+setup)
}

// end commits if the transaction's work returned no error, and otherwise rolls back.
func (c *Conn) end(ctx context.Context, err error) error {
	// A session that the server ended while it was idle has rolled back. Found only at the commit, that is not certain.
	const longIdle = 100 * time.Millisecond
	if err == nil && c.InTransaction && !c.MayHaveCommitted && time.Since(c.idleSince) > longIdle {
		err = c.CleanUp(ctx, "SELECT 1")
	}
	if err == nil && c.InTransaction {
		err = c.moveSequences(ctx)
	}
	if err == nil && c.InTransaction {
		committed := c.MayHaveCommitted
		c.MayHaveCommitted = true // so that a success counts, even after a request to cancel
		err = c.endWith(ctx, c.pool.traits.Commit)
		if err != nil && c.discard {
			return &source.OutcomeUnknown{Cause: err}
		}
		c.MayHaveCommitted = committed
	}
	if err != nil {
		_, err = c.rollBack(ctx, "ROLLBACK", err)
	}
	c.InTransaction = false
	return err
}

// rollBack reports whether its statement worked, and adds to cause what may have been kept all the same.
func (c *Conn) rollBack(ctx context.Context, statement string, cause error) (worked bool, err error) {
	worked = !c.InTransaction || c.endWith(ctx, statement) == nil
	if !worked && !c.Lost && statement != "ROLLBACK" { // the savepoint went with the whole transaction, as after a deadlock in MySQL
		c.InTransaction = c.endWith(ctx, "ROLLBACK") != nil
	}
	if !worked && c.InTransaction {
		c.Lost, c.discard = true, true // closing the connection rolls back
	}
	ctx, stop := WithGracePeriod(ctx)
	defer stop()
	kept := c.MayHaveCommitted
	if !kept {
		kept, err = c.pool.dialect.KeptWrites(ctx, c)
	}
	_, unknown := errors.AsType[*source.OutcomeUnknown](cause)
	_, remains := errors.AsType[*source.NotRolledBack](cause)
	switch {
	case unknown || remains: // an inner level has said so
	case err != nil, kept && c.Lost:
		cause = &source.OutcomeUnknown{Cause: cause}
	case kept:
		cause = &source.NotRolledBack{Cause: cause}
	}
	return worked && !c.Lost, cause
}

// endWith runs a COMMIT or ROLLBACK, and resets the session if that is due. The reset comes before a commit, so
// that an error always means that there was none.
func (c *Conn) endWith(ctx context.Context, statement string) error {
	switch reset := c.pool.traits.Reset; {
	case !c.needsReset || reset == "":
		return c.CleanUp(ctx, statement)
	case statement == "ROLLBACK":
		statement += "; " + reset
	case statement == c.pool.traits.Commit:
		statement = reset + "; " + statement
	default: // to a savepoint
		return c.CleanUp(ctx, statement)
	}
	err := c.CleanUp(ctx, statement)
	c.needsReset = err != nil
	return err
}

// CleanUp runs a statement even if ctx has ended.
func (c *Conn) CleanUp(ctx context.Context, statement string) error {
	ctx, stop := WithGracePeriod(ctx)
	defer stop()
	return c.Exec(ctx, statement)
}

// CleanUpOrDiscard is CleanUp for a statement without which the connection must not be used again.
func (c *Conn) CleanUpOrDiscard(ctx context.Context, statement string) error {
	err := c.CleanUp(ctx, statement)
	c.discard = c.discard || err != nil
	return err
}
