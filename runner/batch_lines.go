package runner

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"slices"
	"sync/atomic"

	"toolctl/loaders"
	"toolctl/loaders/source"
	"toolctl/runner/internal/batch"
	"toolctl/runner/internal/catalog"
	"toolctl/runner/internal/changes"
	"toolctl/validation"
)

// batchRun is one pass over the lines of a batch, whose own call has been admitted.
type batchRun struct {
	Batch
	call     *call
	inOneTx  bool
	mayShare bool // its tool is a built-in write
	result   BatchResult
	outcomes []Outcome          // yet to be reported
	counted  source.TableCounts // the sum of a preview's lines
	importer batch.Importer[*batchLine]
	kept     batch.ImportCounts // those of the chunks that have committed
	// findsAll says that the last keys that were looked up each found an entity, so that to guess otherwise is wasted.
	findsAll atomic.Bool
	// findsNone says that none of them did, so that a set may as well try to create its entities.
	findsNone bool
	shared    atomic.Pointer[sharedChecks] // nil until a line has given only fields
}

// batchLine is a batch.Line.
type batchLine struct {
	batch     *batchRun
	outcome   Outcome
	arguments []validation.Argument
	writes    catalog.Writes
	isRefused bool // for its inputs, before it started

	guess     *guess // made ahead of its turn, by the fields as they were last seen; may be nil
	writtenID string // that of its entity, if it was part of a set
}

// lines runs ahead of the batch, and so does as much for each line as it can without a database.
func (r *batchRun) lines(ctx context.Context, guesses bool) iter.Seq2[*batchLine, error] {
	return func(yield func(*batchLine, error) bool) {
		for given, err := range r.Lines {
			line := &batchLine{batch: r, outcome: Outcome{Line: given}}
			if given.Err == nil {
				line.arguments, line.outcome.Line.Err = withInputs(given.Inputs, given.Arguments)
				line.arguments = slices.Concat(r.Arguments, line.arguments)
			}
			if guesses {
				r.guessAhead(ctx, line)
			}
			if !yield(line, err) {
				return
			}
		}
	}
}

func (l *batchLine) newCall(inTx bool) *call {
	whole := l.batch.call
	c := &call{Request: l.batch.Request, project: whole.project, tool: whole.tool, recorder: whole.recorder, shared: whole.shared, inBatch: inTx, isLine: true, importLine: whole.imports}
	c.Arguments = l.arguments
	return c
}

func (l *batchLine) Size() int       { return l.outcome.Line.Size }
func (l *batchLine) ResultSize() int { return l.outcome.Result.heldBytes() }
func (l *batchLine) SharesCommit() bool {
	return l.batch.inOneTx || l.batch.mayShare && l.writes.NotAtomic == ""
}
func (l *batchLine) Err() error { return l.outcome.Err }

// NeedsRollback holds for a check that has failed in the database too, since in PostgreSQL even a read then ends the transaction.
func (l *batchLine) NeedsRollback() bool { return l.outcome.Err != nil && !l.isRefused }

func (l *batchLine) Run(ctx context.Context, inTx bool) {
	c, outcome := l.newCall(inTx), &l.outcome
	if l.isRefused = outcome.Line.Err != nil; l.isRefused {
		outcome.Err = outcome.Line.Err
		return
	}
	if !inTx {
		outcome.Result, outcome.Err = c.run(ctx)
		return
	}
	outcome.Result, l.guess = nil, nil // those of a run which was rolled back
	outcome.Err = c.timed(ctx, func(ctx context.Context) error {
		preview, err := c.runTx(ctx, loaders.TxOptions{NoSavepoint: true}, func(ctx context.Context) error {
			if err := c.admit(); err != nil {
				return err
			}
			if err := c.prepare(ctx); err != nil {
				return err
			}
			return c.execute(ctx)
		})
		outcome.Result, err = c.finish(ctx, preview, err)
		return err
	})
	refusal, refused := outcome.Err.(*Refusal)
	l.isRefused = refused && !c.started && refusal.Type == InvalidInput
}

func (l *batchLine) Fail(ctx context.Context, err error) {
	if c := l.newCall(true); l.outcome.Err == nil || source.MayHaveWritten(err) && errors.Is(err, l.outcome.Err) {
		c.started = true
		l.outcome.Result, l.outcome.Err = nil, c.classify(ctx, err)
	}
}

func (r *batchRun) transact(ctx context.Context, sharing []*batchLine, work func(context.Context) error) (err error) {
	options := r.call.txOptions(r.call.given)
	if options.Shared = r.call.Chunks != nil || sharing != nil; sharing != nil {
		options.Home = sharing[0].writes.Home(r.call.access.Sources)
	}
	r.result.Preview, err = r.call.runTx(ctx, options, work)
	return err
}

func (r *batchRun) report(lines []*batchLine) error {
	for _, line := range lines {
		if r.Import == nil || r.settleImport(line, true) {
			r.count(line.outcome)
		}
		line.outcome.Result, line.writtenID = nil, "" // the line may stay for a while, and its row may be wide
	}
	ready := len(r.outcomes)
	for i := ready - 1; i >= 0 && r.Preview && r.Import == nil; i-- { // the last success waits for reportLastLines
		if r.outcomes[i].Err == nil {
			ready = i
			break
		}
	}
	return r.reportFirst(ready)
}

// count adds an outcome to the tally, and to those that are yet to be reported.
func (r *batchRun) count(outcome Outcome) {
	tally := &r.result.Tally
	if r.outcomes = append(r.outcomes, outcome); outcome.Err == nil {
		preview := cmp.Or(outcome.Result.Preview, &Preview{})
		tally.AddSuccess(outcome.Line.Number, outcome.Result.updates, outcome.Result.notes, preview.Changes)
		r.counted.Merge(preview.Tables, 1)
		return
	}
	if r.Preview || r.call.Expect != nil {
		r.call.log.failedLines = append(r.call.log.failedLines, tally.Succeeded+tally.Failed)
	}
	tally.AddFailure(outcome.Err)
}

func (r *batchRun) reportFirst(count int) (err error) {
	if r.Report != nil && count > 0 {
		err = r.Report(r.outcomes[:count])
	}
	r.outcomes = slices.Delete(r.outcomes, 0, count)
	return err
}

// reportLastLines gives the last line of a preview the rows that were found only at the end of its transaction.
func (r *batchRun) reportLastLines() error {
	if whole := r.result.Preview; whole != nil && len(r.outcomes) > 0 && r.outcomes[0].Err == nil {
		late, err := changes.FoundAtEnd(r.call.access, whole.journal)
		if err != nil {
			return err
		}
		r.result.Changes.Add(late)
		rest := whole.journal.Counts()
		rest.Merge(r.counted, -1)
		r.outcomes[0].Result.addToPreview(late, rest, whole)
	}
	return r.reportFirst(len(r.outcomes))
}
