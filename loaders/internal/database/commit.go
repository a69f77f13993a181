package database

import (
	"context"
	"time"

	"toolctl/loaders/source"
)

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
	switch {
	case source.MayHaveWritten(cause): // an inner level has said so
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
