package runner

import (
	"cmp"
	"context"
	"iter"

	"toolctl/loaders"
	"toolctl/runner/handler"
	"toolctl/runner/internal/recording"
)

// Batch is many calls of one tool that share a transaction.
type Batch struct {
	// Request is what the lines share. Its Preview and Expect are for the whole batch. Confirm it with Admit.
	Request
	// Lines yields the request of each line, or else the error that is its outcome. It is read ahead of Report.
	Lines iter.Seq2[Request, error]
	// Report gets the outcome of each line in turn. A success stands only if the batch ends with no error.
	Report func(Outcome) error

	FailFast bool // no line starts after one has failed
	// KeepSuccesses commits the lines that succeed even if others fail.
	KeepSuccesses bool
	// WillExpect makes a preview fit for a later Request.Expect, which takes some memory for each change.
	WillExpect bool
}

type batchError string

func (e batchError) Error() string { return string(e) }

// ErrLinesFailed is the cause of the failure of a batch that was not committed because some of its lines failed.
const ErrLinesFailed batchError = "Not every line of the batch succeeded."

// RunInTransaction runs a batch's lines in order, each seeing the writes of those before it, and keeps all of them or
// none. For a preview, it returns the counts of all the lines that succeeded. The error is that of Run.
func (t *Tool) RunInTransaction(ctx context.Context, batch Batch) (*Preview, error) {
	c := t.newCall(batch.Request)
	if err := cmp.Or(c.admit(), t.CheckAtomic(batch.Request)); err != nil {
		return nil, c.classify(ctx, err)
	}
	var preview *Preview
	_, err := c.recorded(ctx, func() (message string, err error) {
		batch.Recording = c.Recording
		preview, err = t.runBatch(ctx, c, batch)
		return "Ran a batch in one transaction.", c.classify(ctx, err)
	})
	return preview, err
}

func (t *Tool) runBatch(ctx context.Context, c *call, batch Batch) (*Preview, error) {
	c.started, c.inBatch = true, true
	r := batchRun{Batch: batch, tool: t, operation: c.newOperation()}
	defer r.pending.Close()
	if !batch.WillExpect && batch.Expect == nil {
		r.operation.effects = nil
	}
	var stop func()
	r.next, stop = iter.Pull2(batch.Lines)
	defer stop()

	err := r.operation.run(ctx, c.tool.Writes(c.given), r.runLines)
	for err == errAborted { // nothing can be kept now, but the other lines are still tried
		err = r.operation.run(ctx, c.tool.Writes(c.given), r.runLines)
	}
	switch {
	case err != nil:
	case batch.Preview:
		return r.operation.preview(ctx)
	case batch.Recording != nil:
		batch.Recording.recorder.Commit(ctx, &r.pending)
	}
	return nil, err
}

// CheckAtomic returns a *Refusal if the manifests show that the request cannot be part of a transaction.
func (t *Tool) CheckAtomic(request Request) error {
	c := t.newCall(request)
	_ = c.assemble() // with an error there are no inputs, and so less to go by
	if reason := c.tool.Writes(c.given).NotAtomic; reason != "" {
		return Refuse(InvalidOption, "Tool '%s' cannot run in one transaction: %s. Leave out --atomic.", t.ID, reason)
	}
	return nil
}

const errAborted batchError = "The database ended the transaction."

type batchRun struct {
	Batch
	tool            *Tool
	operation       *operation
	next            func() (Request, error, bool)
	ahead           []batchLine // read, and not yet run
	pending         recording.Pending
	failed, aborted bool
}

type batchLine struct {
	*call
	err error // in place of the call
}

// readAhead takes the next line or, where their entities can be made at once, the next few.
func (r *batchRun) readAhead(ctx context.Context) {
	var calls []*call
	var readErr error
	for len(calls) == 0 || len(calls) < linesPerInsert && calls[0].createsAhead() && !r.operation.keepsChanges() && !r.KeepSuccesses {
		request, err, more := r.next()
		if !more || err != nil {
			readErr = err
			break
		}
		request.Preview, request.Expect, request.Approve, request.Confirm = r.Preview, nil, nil, nil
		request.Recording = r.Recording
		calls = append(calls, r.tool.newLine(request))
	}
	createAhead(ctx, calls, r.FailFast)
	for _, c := range calls {
		r.ahead = append(r.ahead, batchLine{call: c})
	}
	if readErr != nil {
		r.ahead = append(r.ahead, batchLine{err: readErr})
	}
}

// runLines returns nil if the transaction may commit.
func (r *batchRun) runLines(ctx context.Context) error {
	for ctx.Err() == nil && (!r.failed || !r.FailFast) {
		if len(r.ahead) == 0 {
			r.readAhead(ctx)
		}
		if len(r.ahead) == 0 {
			break
		}
		outcome := r.runLine(ctx, r.ahead[0])
		r.ahead = r.ahead[1:]
		r.failed = r.failed || outcome.Err != nil
		if err := cmp.Or(r.Report(outcome), r.pending.Err()); err != nil {
			return err
		}
		if loaders.Aborted(ctx) {
			r.aborted = true
			return errAborted
		}
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if !r.Preview && (r.aborted || r.failed && !r.KeepSuccesses) {
		return handler.Fail(handler.Input, "%w", ErrLinesFailed)
	}
	return nil
}

func (r *batchRun) runLine(ctx context.Context, line batchLine) Outcome {
	if line.err != nil {
		return Outcome{Err: line.err}
	}
	outcome := line.runInSavepoint(ctx, r.operation)
	if outcome.Err == nil && !r.Preview && r.Recording != nil {
		r.pending.Add(line.access, line.log.listChanges()...)
	}
	return outcome
}
