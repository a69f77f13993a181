package database

import (
	"context"

	"toolctl/loaders/source"
)

// JournalOf returns where to add what is written under a context, or nil if nothing will read that.
func JournalOf(ctx context.Context) *source.Journal {
	if tx := transactionOf(ctx); tx != nil {
		return tx.journal
	}
	return nil
}

// openJournal gives a new level its journal, if one is needed. Call end with the level's error, once it has been left.
func (tx *transaction) openJournal(ctx context.Context, options TxOptions) (end func(error), err error) {
	outer := tx.journal
	if outer == nil && options.Review == nil && options.Committed == nil {
		return func(error) {}, nil
	}
	if options.Review != nil { // earlier rows are not this level's
		if err := tx.count(ctx); err != nil {
			return nil, err
		}
	}
	journal := source.NewJournal(outer)
	tx.journal = journal
	return func(err error) {
		if err != nil && options.Review != nil {
			_ = tx.count(ctx) // the database goes on counting rows that were rolled back, so they go with this journal
		}
		tx.journal = outer
		switch {
		case err != nil:
		case outer != nil:
			outer.Append(journal)
		case tx.levels == 0 && options.Committed != nil:
			options.Committed(journal)
		}
		if outer == nil && err != errPreviewed {
			journal.Close()
		}
	}, nil
}

// review completes the journal of a level whose work has succeeded, and returns any reason not to commit.
func (tx *transaction) review(ctx context.Context, options TxOptions) error {
	if options.CountRows && tx.conn != nil {
		err := tx.join(ctx, func(c *Conn) error { // deferred triggers write too
			if err := c.pool.dialect.CheckDeferred(ctx, c); err != nil || c.counter == nil {
				return err
			}
			return c.counter.CheckSchemaUnchanged(ctx)
		})
		if err != nil {
			return err
		}
	}
	if options.Review != nil {
		if err := tx.count(ctx); err != nil {
			return err
		}
		if err := options.Review(tx.journal); err != nil {
			return err
		}
	}
	if tx.levels == 1 && tx.journal != nil {
		return tx.journal.Err()
	}
	return nil
}

// startCounting comes before any statements of the work.
func (tx *transaction) startCounting(ctx context.Context) (err error) {
	c := tx.conn
	tx.uncounted = c.Atomic && tx.atomic.CountRows
	c.CountsRows = tx.uncounted && tx.db.config.Format == nil // counts are for sources, not the store
	if c.CountsRows && c.counter == nil {
		c.counter, err = c.pool.dialect.CountRows(ctx, c)
	}
	return err
}

// count adds to the journal the rows that the database has counted since it was last asked.
func (tx *transaction) count(ctx context.Context) (err error) {
	if !tx.uncounted || tx.conn == nil || tx.aborted != nil {
		return tx.aborted
	}
	var counts source.TableCounts
	if tx.conn.counter != nil {
		counts, err = tx.conn.counter.Counts(ctx)
	}
	if counts != nil {
		counts, tx.counted = counts.Since(tx.counted), counts
	}
	tx.journal.AddCounts(counts)
	tx.uncounted = false
	return err
}
