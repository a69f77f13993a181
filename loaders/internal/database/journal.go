package database

import (
	"context"

	"toolctl/loaders/source"
)

type journalKey struct{}

// JournalOf returns where to add what is written under a context, or nil if nothing will read that.
func JournalOf(ctx context.Context) *source.Journal {
	journal, _ := ctx.Value(journalKey{}).(*source.Journal)
	return journal
}

// WithJournal returns a context whose writes go in another journal.
func WithJournal(ctx context.Context, journal *source.Journal) context.Context {
	return context.WithValue(ctx, journalKey{}, journal)
}

// review completes the journal of a level whose work has succeeded, hands it to its readers, and returns any reason not to commit.
func (tx *transaction) review(ctx context.Context, options TxOptions, outer *source.Journal) (err error) {
	journal, isOutermost := JournalOf(ctx), outer == nil || options.Preview
	if journal == nil {
		return nil
	}
	if isOutermost && tx.conn != nil && tx.conn.InTransaction {
		if err := tx.join(ctx, func(c *Conn) error { return c.completeJournal(ctx, options) }); err != nil {
			return err
		}
	} else if isOutermost && tx.conn != nil {
		journal.Database = source.Database{Source: tx.db.config.Name, Address: tx.conn.Address()}
	}
	if isOutermost && outer != nil {
		if journal, err = journal.Since(outer); err != nil {
			return err
		}
	}
	if isOutermost && tx.check != nil {
		if err := tx.check(journal); err != nil {
			return err
		}
	}
	if options.Review != nil {
		if err := options.Review(journal); err != nil {
			return err
		}
	}
	if tx.levels > 1 {
		return nil
	}
	err = journal.Err()
	if err == nil && options.Record != nil && !options.Preview {
		err = options.Record(WithJournal(ctx, nil), journal)
	}
	if err != nil && tx.conn == nil && journal.Gaps() != nil { // it wrote to what is no database
		return &source.NotRolledBack{Cause: err}
	}
	return err
}

// ConstraintDeferrer is a Dialect whose constraints are no longer deferred once they have been checked.
type ConstraintDeferrer interface {
	// DeferAgain makes them as they were when the transaction began.
	DeferAgain(ctx context.Context, conn *Conn) error
}

// settle completes the journal as a commit would, and lets the transaction go on.
func (tx *transaction) settle(ctx context.Context) error {
	if tx.conn == nil {
		return nil
	}
	return tx.join(ctx, func(c *Conn) error {
		err := c.completeJournal(ctx, TxOptions{Preview: true})
		if dialect, ok := c.pool.dialect.(ConstraintDeferrer); ok && err == nil {
			err = dialect.DeferAgain(ctx, c)
		}
		return err
	})
}

func (c *Conn) completeJournal(ctx context.Context, options TxOptions) (err error) {
	if options.Preview {
		if err := c.pool.dialect.CheckDeferred(ctx, c); err != nil {
			return err
		}
	}
	journal := JournalOf(ctx)
	err = c.Flush(ctx)
	if foreseer, able := c.capture.(UndoForeseer); able && err == nil {
		err = foreseer.ForeseeUndo(ctx)
	}
	if err != nil || options.Record == nil || journal.Len() == 0 {
		return err
	}
	journal.Database, err = c.Database(ctx)
	return err
}

// StoreAddress stands for the store in a source.Database. The history is in the same database, wherever that has moved to.
const StoreAddress = "the store"

// Database says which one the connection leads to.
func (c *Conn) Database(ctx context.Context) (database source.Database, err error) {
	if c.pool.config.Format != nil {
		return source.Database{Address: StoreAddress}, nil
	}
	if c.identity == nil {
		identity, err := c.pool.dialect.Identity(ctx, c)
		if err != nil {
			return database, err
		}
		c.identity = &identity
	}
	return source.Database{Source: c.pool.config.Name, Address: c.Address(), Identity: *c.identity}, nil
}
