package runner

import (
	"context"
	"slices"
	"time"

	"toolctl/loaders"
	"toolctl/loaders/history"
	"toolctl/loaders/source"
	"toolctl/runner/handler"
	"toolctl/runner/internal/changes"
)

// previews reports whether the call's changes are shown and rolled back.
func (c *call) previews() bool { return c.Preview && c.tool.Operation.Modifies() }

// isAtomic reports whether the call and all its steps share one transaction.
func (c *call) isAtomic() bool {
	return c.inBatch || (c.Preview || c.Expect != nil) && c.tool.Operation.Modifies() || c.tool.Handler.Atomic || c.tool.Steps != nil && c.tool.Steps.Atomic
}

// isTransactional reports whether a failure takes back all that the call has done.
func (c *call) isTransactional() bool { return c.tool.Handler.Transactional || c.isAtomic() }

// txOptions takes the inputs that say where the call writes.
func (c *call) txOptions(inputs map[string]any) loaders.TxOptions {
	if !c.isAtomic() {
		return loaders.TxOptions{}
	}
	return loaders.TxOptions{Atomic: true, Home: c.tool.Writes(inputs).Home(c.access.Sources), Preview: c.Preview, Held: c.Expect != nil}
}

// runTx runs the transaction of a call, of a batch or of some of its lines, and hands its journal to each reader: the
// check of a held run, the preview that it returns, the history and handles. In a batch or an atomic parent it is a
// savepoint, and the transaction's owner records the changes.
func (c *call) runTx(ctx context.Context, options loaders.TxOptions, work func(context.Context) error) (preview *Preview, err error) {
	var journal *source.Journal
	started := time.Now()
	previews := c.Preview && !c.importLine
	if isHeld := c.Expect != nil && options.Atomic; previews || isHeld || c.ListSaved {
		options.Review = func(written *source.Journal) error {
			if journal = written; isHeld {
				return c.checkAsPreviewed(journal)
			} else if !previews {
				saved, err := c.newPreview(journal)
				c.saved = c.saved.addChunk(saved)
				return err
			}
			return nil
		}
	}
	var pending *history.Pending
	if c.recorder != nil {
		options.Record = func(ctx context.Context, journal *source.Journal) (err error) {
			if journal.SetsHidden {
				c.shared.mayHoldHidden.Store(true)
			}
			pending, err = c.recorder.Record(ctx, journal)
			return err
		}
	}
	if first := c.outermost(); c.recorder != nil || first.unlock != nil {
		options.Ended = func(journal *source.Journal, err error) {
			if pending != nil {
				c.recorder.Settle(ctx, pending, err)
			}
			if first.unlock != nil && err == nil {
				first.log.addSaved(journal)
			}
		}
	}
	options.Abridged = c.ListSaved && c.Abridge && !previews && c.Expect == nil && options.Ended == nil && !c.prunes // whose cascades may reach the rows left out
	if err := c.transactUnderPolicy(ctx, options, work); err != nil || !previews {
		return nil, err
	}
	if preview, err = c.newPreview(journal); options.Preview {
		preview.journal, preview.expected = journal, &changes.Expected{Changes: journal.Net(), Gaps: journal.Gaps(), FailedLines: c.log.failedLines, Started: started}
	}
	return preview, err
}

func (c *call) checkAsPreviewed(journal *source.Journal) error {
	held := changes.Held{Journal: journal, FailedLines: c.log.failedLines, Access: c.access, Volatile: c.volatile()}
	if c.applies != nil {
		return c.checkAsPlanned(held)
	}
	difference, err := c.Expect.expected.Difference(held)
	if err == nil && difference != "" {
		return handler.Fail(handler.Input, "The run would not do what its preview showed. %s Preview it again.", difference)
	}
	return err
}

func (c *call) volatile() []string { return slices.Concat(c.Volatile, c.tool.AllVolatile()) }

// newPreview leaves out the changes of a batch, which are in the results of its lines. An import has its own.
func (c *call) newPreview(journal *source.Journal) (*Preview, error) {
	var limit *source.DiffLimit
	if c.saved != nil { // an earlier chunk's
		limit = c.saved.Limit
	} else if c.prepared != nil || c.imports {
		limit = &source.DiffLimit{All: !c.Abridge}
	}
	listing, err := changes.List(c.access, journal, limit)
	preview := &Preview{Changes: listing.Changes, Limit: limit, Tables: listing.Tables, Unrecorded: journal.Gaps(), WhyNot: listing.WhyNot, access: c.access}
	if !c.isRecorded() {
		preview.WhyNot = historyOff
	}
	if meter := c.meter(); meter != nil && c.Preview && !c.isLine { // a batch is judged as a whole
		preview.breach = meter.Check(c.written(journal, listing))
	}
	preview.Undoable = preview.WhyNot == ""
	return preview, err
}

// How long a call waits for a lock, unless `lock_timeout` says otherwise. While it waits it holds others, and whoever
// comes after it waits too.
const (
	previewLockTimeout = 5 * time.Second
	writeLockTimeout   = 30 * time.Second
)

// withLockWait limits the waits of a call that modifies, and so those of its steps.
func (c *call) withLockWait(ctx context.Context) context.Context {
	if c.parent != nil || !c.tool.Operation.Modifies() {
		return ctx
	}
	wait := loaders.LockWait{Limit: writeLockTimeout, Notify: c.Waiting}
	if chosen := c.project.catalog.Files.Settings.LockTimeout; chosen != nil {
		wait.Limit, wait.Chosen = *chosen, true
	} else if c.Preview {
		wait.Limit = previewLockTimeout
	}
	return loaders.WithLockWait(ctx, wait)
}
