package database

import (
	"cmp"
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"math/bits"
	"math/rand/v2"
	"slices"
	"time"

	"toolctl/loaders/internal/schema"
	"toolctl/loaders/source"
)

// maxPrepared bounds the statements that a connection keeps, since MySQL has one limit for all its clients.
const maxPrepared = 32

// Conn is a connection that is checked out of its pool. Its errors are already worded for users.
type Conn struct {
	SQL           *sql.Conn
	InTransaction bool
	// TimeZone is the name of the session's, which the dialect of a server keeps up to date.
	TimeZone string
	// SessionID is the server's number for the connection.
	SessionID uint64
	// Atomic, Preview and Held are those of its transaction's TxOptions.
	Atomic, Preview, Held bool
	// MayHaveCommitted says that a statement may have committed by itself, so that a rollback would not undo it.
	MayHaveCommitted bool
	// Lost says that the connection can no longer be used.
	Lost bool
	// Repeated has the statements of tools that have run in its transaction, and since which none has changed the schema.
	Repeated map[string]bool
	// ExplainViolation words a broken constraint. The last write sets it, as a deferred one fails only at the commit.
	ExplainViolation func(*Violation) error

	pool     *pool
	cancel   func(context.Context)
	prepared map[string]*sql.Stmt
	names    map[string]namedStatement
	tables   map[string]*schema.Table // those whose version has been checked
	facts    tableFacts
	capture  Capture // nil unless a source's transaction keeps a journal
	identity *string // nil until it is read

	dueSequences        map[*schema.Sequence]int64 // the furthest number that new rows were given; see NoteInsert
	withoutTransactions []string                   // see CheckRollsBack; nil until it is read

	idleSince         time.Time // when its last statement ended
	lockWait          *LockWait // nil if the call has none
	serverLimitsLocks bool      // its Limit is the server's own

	inToolStatement bool   // errors then keep the database's own message
	toolStatement   string // its text
	needsReset      bool   // a tool's statement may have changed the session, and Traits.Reset has not run
	needsRestore    bool   // likewise for Traits.Restore
	discard         bool   // it must not go back to the pool
}

// Traits returns those of the connection's dialect.
func (c *Conn) Traits() *Traits { return &c.pool.traits }

// Config returns that of the connection's database.
func (c *Conn) Config() *Config { return &c.pool.config }

// Do runs one statement through the driver. It waits out a lock, and cancels the statement when ctx ends.
func (c *Conn) Do(ctx context.Context, statement func(context.Context) error) error {
	defer func() { c.idleSince = time.Now() }()
	defer c.watchLocks(ctx)()
	return c.withLockRetry(ctx, func() error { return c.cancellable(ctx, statement) })
}

// withLockRetry repeats attempt while the database is locked. A driver's own wait would not honour ctx.
func (c *Conn) withLockRetry(ctx context.Context, attempt func() error) error {
	start, noted := time.Now(), false
	for pause := time.Millisecond; ctx.Err() == nil; pause = min(2*pause, 32*time.Millisecond) {
		err := attempt()
		if err == nil {
			return nil
		}
		if err = c.explain(err); err != ErrLocked {
			return cmp.Or(ctx.Err(), err)
		}
		if err := c.checkLockWait(time.Since(start)); err != nil {
			return err
		}
		if !noted && time.Since(start) > lockNoticeAfter {
			c.noteLockWait("another program holds the whole file")
			noted = true
		}
		Sleep(ctx, rand.N(pause))
	}
	return ctx.Err()
}

func (c *Conn) explain(err error) error {
	if unavailable, ok := errors.AsType[*source.Unavailable](err); ok {
		return unavailable
	}
	if err == errCancelled {
		return err
	}
	explained, message := c.pool.dialect.Explain(err), c.withoutHiddenValue(c.pool.dialect.Message(err))
	switch typed := explained.(type) {
	case *Violation:
		return c.Refused(typed, message)
	case *source.Conflict:
		return typed
	case *source.ServerTimeout:
		c.Lost, c.discard = true, true
		return typed
	case Broken:
		c.Lost, c.discard = true, true
	}
	if explained == ErrLockTimeout {
		return c.lockTimeout()
	}
	if c.inToolStatement && message != "" && explained != ErrNeedsAutocommit {
		return fmt.Errorf("The statement failed in %s: %s", c.pool.dialect.Title(), Sentence(message))
	}
	return explained
}

// Refused words a broken constraint, of which the database says message.
func (c *Conn) Refused(violation *Violation, message string) error {
	if c.ExplainViolation != nil {
		return c.ExplainViolation(violation)
	}
	return Reject("", "The database refused the values: "+Sentence(message))
}

// Exec runs a statement that returns no rows.
func (c *Conn) Exec(ctx context.Context, text string, values ...any) error {
	_, err := c.exec(ctx, text, values)
	return err
}

func (c *Conn) execAll(ctx context.Context, statements []string) error {
	for _, statement := range statements {
		if err := c.Exec(ctx, statement); err != nil {
			return err
		}
	}
	return nil
}

func (c *Conn) exec(ctx context.Context, text string, values []any) (result sql.Result, err error) {
	err = c.Do(ctx, func(ctx context.Context) error {
		statement, err := c.prepare(ctx, text, values)
		if statement != nil {
			result, err = statement.ExecContext(ctx, values...)
		} else if err == nil {
			result, err = c.SQL.ExecContext(ctx, text, values...)
		}
		return err
	})
	return result, err
}

// Scan passes each row of a query to each, and then uses it again.
func (c *Conn) Scan(ctx context.Context, text string, values []any, each func(row []any)) error {
	return c.Do(ctx, func(ctx context.Context) error {
		rows, err := c.query(ctx, text, values, true)
		if err != nil {
			return err
		}
		defer rows.Close()
		return readRows(rows, each)
	})
}

func (c *Conn) query(ctx context.Context, text string, values []any, mayPrepare bool) (*sql.Rows, error) {
	if mayPrepare {
		if statement, err := c.prepare(ctx, text, values); err != nil {
			return nil, err
		} else if statement != nil {
			return statement.QueryContext(ctx, values...)
		}
	}
	return c.SQL.QueryContext(ctx, text, values...)
}

// Query returns every row of a query.
func (c *Conn) Query(ctx context.Context, text string, values ...any) (rows [][]any, err error) {
	if err := c.Scan(ctx, text, values, func(row []any) { rows = append(rows, slices.Clone(row)) }); err != nil {
		return nil, err
	}
	return rows, nil
}

// QueryTexts is Query for the catalog: every value is text, and null is empty.
func (c *Conn) QueryTexts(ctx context.Context, text string, values ...any) ([][]string, error) {
	rows, err := c.Query(ctx, text, values...)
	texts := make([][]string, len(rows))
	for i, row := range rows {
		for _, stored := range row {
			texts[i] = append(texts[i], DriverText(stored))
		}
	}
	return texts, err
}

// prepare has the database parse each text once for as long as the connection is checked out. It returns nil for a
// statement that is best sent as it is.
func (c *Conn) prepare(ctx context.Context, text string, values []any) (*sql.Stmt, error) {
	traits := &c.pool.traits
	if known := c.prepared[text]; known != nil || !traits.Embedded && (!traits.Prepares || len(values) == 0) {
		return known, nil
	}
	if len(c.prepared) == maxPrepared {
		c.closePrepared()
	}
	statement, err := c.SQL.PrepareContext(ctx, text)
	if err == nil {
		c.prepared[text] = statement
	}
	return statement, err
}

func (c *Conn) closePrepared() {
	for _, statement := range c.prepared {
		_ = statement.Close()
	}
	clear(c.prepared)
}

// ForgetStatement drops the StatementName of a text that could not be prepared.
func (c *Conn) ForgetStatement(text string) { delete(c.names, text) }

type namedStatement struct {
	name string
	uses uint
}

// StatementName returns a name under which the dialect may prepare a text that a transaction runs again and again, and
// whether it has done so. It is empty the first time. The name changes whenever the uses have doubled, as a plan that was made
// for an empty table would go on scanning it. Traits.Reset drops them before the transaction ends.
func (c *Conn) StatementName(text string) (name string, prepared bool) {
	known, seen := c.names[text]
	if !c.InTransaction || !seen && len(c.names) >= maxPrepared {
		return "", false
	}
	known.uses++
	if prepared = bits.OnesCount(known.uses) > 1; seen && !prepared {
		known.name, c.needsReset = fmt.Sprint("toolctl_", rand.Uint64()), true
	}
	c.names[text] = known
	return known.name, prepared
}

// Discard keeps the connection from being used again.
func (c *Conn) Discard() { c.discard = true }

func (c *Conn) release() {
	c.closePrepared()
	if restore := c.pool.traits.Restore; c.needsRestore && restore != "" && !c.discard && !c.needsReset {
		ctx, stop := context.WithTimeout(context.Background(), gracePeriod)
		c.discard = c.Exec(ctx, restore) != nil
		stop()
	}
	if c.discard || c.needsReset || c.InTransaction {
		_ = c.SQL.Raw(func(any) error { return driver.ErrBadConn })
	}
	_ = c.SQL.Close()
}
