package runner

import (
	"cmp"
	"context"
	"slices"
	"time"

	"toolctl/definitions"
	"toolctl/definitions/jsonvalue"
	"toolctl/loaders"
	"toolctl/loaders/history"
	"toolctl/loaders/source"
	"toolctl/runner/handler"
	"toolctl/runner/internal/changes"
	"toolctl/runner/internal/job"
	"toolctl/runner/internal/runs"
	"toolctl/validation"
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
	if err := loaders.Transact(ctx, options, work); err != nil || !previews {
		return nil, err
	}
	if preview, err = c.newPreview(journal); options.Preview {
		preview.expected = &changes.Expected{Journal: journal, FailedLines: c.log.failedLines, Started: started}
	}
	return preview, err
}

func (c *call) checkAsPreviewed(journal *source.Journal) error {
	difference, err := c.Expect.expected.Difference(changes.Held{
		Journal: journal, FailedLines: c.log.failedLines, Access: c.access, Volatile: slices.Concat(c.Volatile, c.tool.AllVolatile()),
	})
	if err == nil && difference != "" {
		return handler.Fail(handler.Input, "The data has changed since the preview, so the run would not do what was shown. %s Preview it again.", difference)
	}
	return err
}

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
	preview.Undoable = preview.WhyNot == ""
	return preview, err
}

// Reasons why a run cannot be undone.
const (
	historyOff = "the history is off"
	ranCode    = "it ran a program or a Go function, whose changes are not recorded"
)

// isRecorded holds for an undo in any case, or nothing would say that it was made.
func (c *call) isRecorded() bool {
	return c.project.HistoryIsOn() || c.prepared != nil && c.prepared.Undoes != nil
}

// withHistory does the work of a call or a batch as a run of its own, if it is one. Work returns what to record as its
// message, or "" to record its error.
func (c *call) withHistory(ctx context.Context, work func() (message string, err error)) (Recorded, error) {
	if !c.isRecorded() || c.parent != nil || c.recorder != nil || c.DryRun || c.Preview || !c.tool.Operation.Modifies() {
		_, err := work()
		return Recorded{}, err
	}
	var run history.Run
	for _, undone := range cmp.Or(c.prepared, &job.Prepared{}).Undoes {
		run.Undid = append(run.Undid, undone.ID)
		run.Merge(history.Summary{Permissions: undone.Permissions})
	}
	run.Tool, run.Inputs, run.Touched, run.RunsCode = c.tool.ID, c.shownInputs(), c.inputTypes(), c.tool.RunsCode
	run.UID, run.Invoker, run.Reason = c.access.Account.UID, c.Invoker.Name, c.mask(c.Reason)
	inputs := run.Inputs
	run.Inputs = c.withoutRawSQL(inputs)
	var err error
	if c.recorder, err = runs.Start(ctx, c.access.Registry, run); err != nil && ctx.Err() != nil {
		return Recorded{}, c.classify(ctx, err)
	} else if err != nil {
		return Recorded{}, Refuse(ExecutionFailed, "Tool '%s' was not run, as it cannot be recorded in the history. %w", c.tool.ID, err)
	}
	message, err := work()
	failure, ran := err.(*handler.Failure)
	if (!c.started || err != nil && !ran) && c.recorder.Drop(ctx) {
		return Recorded{}, err
	}
	if message == "" && err != nil {
		message = err.Error()
	}
	if c.tool.Handler.RawSQL != nil && !c.mayHoldHidden(err) {
		c.recorder.ReplaceInputs(inputs)
	} else if c.tool.Handler.RawSQL != nil && err != nil {
		message = "It failed. The message is not kept, as it may quote a hidden value."
	}
	var notRestored []string
	if err == nil && c.reply.Undo != nil {
		notRestored = c.reply.Undo.NotRestored
	}
	recorded := c.recorder.End(ctx, err == nil, message, notRestored)
	if ran {
		failure.Recorded = recorded
	}
	return recorded, err
}

// withoutRawSQL masks the inputs that only the run can show to hold no hidden value.
func (c *call) withoutRawSQL(inputs jsonvalue.Object) jsonvalue.Object {
	masked := slices.Clone(inputs)
	for i, input := range masked {
		if slices.Contains(c.tool.Handler.RawSQL, input.Name) {
			masked[i].Value = validation.Mask
		}
	}
	return masked
}

// mayHoldHidden is for a run of raw SQL that has ended with err. One that failed has no rows to go by, and may have misspelt the
// name of a hidden column.
func (c *call) mayHoldHidden(err error) bool {
	if c.recorder.MayHoldHidden.Load() || err == nil {
		return c.recorder.MayHoldHidden.Load()
	}
	types, _ := c.access.Project.EntityTypes()
	return slices.ContainsFunc(types, func(t *definitions.EntityType) bool { return t.Table != "" && t.Hidden != nil })
}

// inputTypes returns the entity types that the call's inputs name.
func (c *call) inputTypes() []string {
	var types history.Summary
	if c.tool.IsEntityTool() {
		_, subject, _ := c.tool.Permission.Subject(c.given)
		types.Touch(subject)
	}
	for _, entity := range c.inputEntities() {
		types.Touch(entity.Type)
	}
	return types.Touched
}

// noteStatement tells the history which permissions it will take to undo the rows of a statement that is about to run. An inline
// step has those of its tool.
func (c *call) noteStatement() {
	if c.recorder == nil || c.tool.Query == nil && c.tool.Handler.RawSQL == nil || !c.tool.Operation.Modifies() {
		return
	}
	if c.prepared.NamesHidden {
		c.recorder.MayHoldHidden.Store(true)
	}
	owner := c
	if c.parent != nil && c.parent.tool.Original.ID == c.tool.ID {
		owner = c.parent
	}
	c.recorder.Note(history.Summary{Permissions: owner.tool.Original.Permission.Named(c.access.Registry, c.inputs())}, false)
}

// noteOutcome tells the history what no journal shows, once the call's handler has ended with err.
func (c *call) noteOutcome(err error) {
	if c.recorder == nil || !c.started {
		return
	}
	notes := history.Summary{Touched: c.inputTypes()}
	if !c.tool.IsEntityTool() && err == nil {
		for _, entity := range validation.Entities(c.tool.OutputMap, c.reply.Outputs) {
			notes.Touch(entity.Type)
		}
	}
	if c.tool.Handler.RunsCode && c.tool.Operation.Modifies() && !is[*job.NotStarted](err) {
		notes.Irreversible = ranCode
	}
	c.recorder.Note(notes, false)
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
