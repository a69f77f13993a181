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
	// Preview rolls it back even if all is well. Its journal can still be read afterwards. Within another preview, Review gets
	// all that it wrote, as if what that one has written so far were committed.
	Preview bool
	// Held says that it is compared with a preview, and so must write as that did.
	Held bool

	// Review gets the journal once the work has succeeded, and Record gets it next, just before the commit. An error of
	// either rolls back. Ended is told how the commit went. Only Review is called for a savepoint, where the journal may still
	// lack what cascades and triggers wrote. With none of them, no journal is kept.
	Review func(*source.Journal) error
	Record func(context.Context, *source.Journal) error
	Ended  func(*source.Journal, error)
	// NoSavepoint is for work within a transaction, whose caller rolls back after an error.
	NoSavepoint bool
	// Abridged is that of the journal.
	Abridged bool
	// Check is a Review that waits until the journal is whole, and so gets that of the outer transaction, if that keeps one.
	// Of several, only the last is called.
	Check func(*source.Journal) error
}

// transaction is what Transact carries in the context. Its first write begins it, and ties it to that database.
type transaction struct {
	db      *DB
	conn    *Conn
	levels  int        // how many calls of Transact are under way
	opened  int        // how many of those have their BEGIN or SAVEPOINT
	aborted error      // why the database has undone all of it
	atomic  *TxOptions // those of the outermost level that is atomic, or nil

	check      func(*source.Journal) error
	rolledBack map[int]func(context.Context) error // by level, what tells the capture of a rollback to its savepoint
}

type transactionKey struct{}

// transactionOf returns nil for a context that has none.
func transactionOf(ctx context.Context) *transaction {
	tx, _ := ctx.Value(transactionKey{}).(*transaction)
	return tx
}

// errPreviewed makes a preview's work fail, so that it is rolled back. Users see it only if the rollback is incomplete.
const errPreviewed source.Sentinel = "The preview ran, and may have written to a table without transactions."

// Transact is loaders.Transact.
func Transact(ctx context.Context, options TxOptions, work func(context.Context) error) (err error) {
	tx := transactionOf(ctx)
	if tx == nil {
		tx = &transaction{rolledBack: map[int]func(context.Context) error{}}
		ctx = context.WithValue(ctx, transactionKey{}, tx)
	}
	if options.Atomic && tx.atomic == nil {
		tx.atomic = new(options)
		defer func() { tx.atomic = nil }()
	}
	outer, journal := JournalOf(ctx), (*source.Journal)(nil)
	if options.Check != nil {
		tx.check = options.Check
	}
	if outer != nil && options.Preview {
		if err := tx.settle(ctx); err != nil {
			return err
		}
		journal = outer.Continue()
		ctx = WithJournal(ctx, journal)
	} else if outer != nil || options.Check != nil || options.Review != nil || options.Record != nil || options.Ended != nil {
		journal = source.NewJournal(outer)
		journal.Abridged, ctx = options.Abridged, WithJournal(ctx, journal)
	}
	leave := func(_ context.Context, err error) error { return err }
	if !options.NoSavepoint {
		tx.levels, leave = tx.levels+1, tx.leave
	}
	err = errors.New("The transaction was abandoned.") // stands if work panics
	defer func() {
		switch err = leave(ctx, err); {
		case err == errPreviewed:
			err = nil
		case outer != nil && err == nil:
			outer.Append(journal)
		case outer == nil && journal != nil:
			if tx.levels == 0 && options.Ended != nil {
				options.Ended(journal, err)
			}
			journal.Close()
		}
	}()
	if err := work(ctx); err != nil {
		return err
	}
	if options.Atomic && tx.conn != nil {
		tx.conn.ExplainViolation = nil // the last write need not be the one that a deferred constraint objects to
	}
	if err := tx.review(ctx, options, outer); err != nil || !options.Preview {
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
	if tx := transactionOf(ctx); tx == nil || db.isIn(tx) {
		return ctx
	}
	return context.WithValue(WithJournal(ctx, nil), transactionKey{}, nil)
}

// isIn reports whether a transaction is on this database. The store's file may be a source too.
func (db *DB) isIn(tx *transaction) bool {
	if tx.db == db || tx.db == nil || db.config.Format == nil || !tx.conn.pool.traits.Embedded || !db.IsEmbedded() {
		return tx.db == db
	}
	pool, err := db.openPool(false)
	return err == nil && pool.address() == tx.conn.Address()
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
	return tx != nil && (db.isIn(tx) || tx.db == nil && tx.atomic != nil && tx.atomic.Home == db)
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
	case !db.isIn(tx):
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
	if c := tx.conn; c.capture == nil && JournalOf(ctx) != nil && tx.db.config.Format == nil {
		c.capture = c.pool.dialect.NewCapture(c)
	}
	for tx.aborted == nil && tx.opened < tx.levels {
		if err := tx.setSavepoint(ctx); err != nil {
			return err
		}
	}
	if tx.aborted != nil {
		return tx.aborted
	}
	atomic := cmp.Or(tx.atomic, &TxOptions{})
	tx.conn.Atomic, tx.conn.Preview, tx.conn.Held = atomic.Atomic, atomic.Preview, atomic.Held
	err := statements(tx.conn)
	// A deadlock ends the transaction in MySQL, which would then commit each later statement by itself.
	if _, conflict := errors.AsType[*source.Conflict](err); conflict && tx.atomic != nil {
		tx.aborted = err
	}
	return err
}

func (tx *transaction) setSavepoint(ctx context.Context) (err error) {
	if err := tx.conn.Exec(ctx, "SAVEPOINT "+savepoint(tx.opened+1)); err != nil {
		return err
	}
	tx.opened++
	if tx.rolledBack[tx.opened] = nil; tx.conn.capture != nil {
		tx.rolledBack[tx.opened], err = tx.conn.capture.Savepoint(ctx)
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
		} else if tell := tx.rolledBack[level]; tell != nil && tx.aborted == nil {
			ctx, stop := WithGracePeriod(ctx)
			defer stop()
			tx.aborted = tell(ctx)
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
