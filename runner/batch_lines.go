package runner

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"slices"

	"toolctl/loaders"
	"toolctl/loaders/source"
	"toolctl/runner/internal/batch"
	"toolctl/runner/internal/catalog"
	"toolctl/runner/internal/changes"
	"toolctl/runner/internal/job"
	"toolctl/validation"
)

// batchRun is one pass over the lines of a batch, whose own call has been admitted.
type batchRun struct {
	Batch
	call     *call
	result   BatchResult
	outcomes []Outcome          // yet to be reported
	counted  source.TableCounts // the sum of a preview's lines
	importer batch.Importer[*batchLine]
}

// batchLine is a batch.Line.
type batchLine struct {
	batch     *batchRun
	outcome   Outcome
	arguments []validation.Argument
	writes    catalog.Writes
	shares    bool
	early     *call // a create that has passed its checks ahead of its turn, by the fields as they were last seen
}

// lines runs ahead of the batch, and so does as much for each line as it can without a database.
func (r *batchRun) lines(ctx context.Context) iter.Seq2[*batchLine, error] {
	tool := r.call.tool
	mayShare := tool.IsEntityTool() && tool.Operation.Modifies() && !r.DryRun && !r.call.usesHandles()
	return func(yield func(*batchLine, error) bool) {
		for given, err := range r.Lines {
			line := &batchLine{batch: r, outcome: Outcome{Line: given}}
			if given.Err == nil {
				line.arguments, line.outcome.Line.Err = withInputs(given.Inputs, given.Arguments)
				line.arguments = slices.Concat(r.Arguments, line.arguments)
			}
			if mayShare {
				c := line.newCall(true)
				c.job.Ahead = true
				if line.outcome.Line.Err != nil || c.admit() != nil { // it will fail when it runs
					c.given = r.call.given
				} else if r.createsInSets() && c.prepare(ctx) == nil {
					line.early = c
				}
				line.writes = tool.Writes(c.given)
				line.shares = line.writes.NotAtomic == ""
			}
			if !yield(line, err) {
				return
			}
		}
	}
}

func (l *batchLine) newCall(inTx bool) *call {
	whole := l.batch.call
	c := &call{Request: l.batch.Request, project: whole.project, tool: whole.tool, recorder: whole.recorder, inBatch: inTx, importLine: whole.imports}
	c.Arguments = l.arguments
	return c
}

func (l *batchLine) Size() int          { return l.outcome.Line.Size }
func (l *batchLine) SharesCommit() bool { return l.shares }
func (l *batchLine) Err() error         { return l.outcome.Err }

// Run puts the savepoint around the checks too, since in PostgreSQL even a read that fails would end the transaction.
func (l *batchLine) Run(ctx context.Context, inTx bool) {
	c, outcome := l.newCall(inTx), &l.outcome
	if outcome.Line.Err != nil {
		outcome.Err = outcome.Line.Err
		return
	}
	if !inTx {
		outcome.Result, outcome.Err = c.run(ctx)
		return
	}
	outcome.Result = nil // that of a run which was rolled back
	outcome.Err = c.timed(ctx, func(ctx context.Context) error {
		preview, err := c.runTx(ctx, loaders.TxOptions{}, func(ctx context.Context) error {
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
}

func (l *batchLine) Fail(ctx context.Context, err error) {
	if c := l.newCall(true); l.outcome.Err == nil {
		c.started = true
		l.outcome.Result, l.outcome.Err = nil, c.classify(ctx, err)
	}
}

func (r *batchRun) transact(ctx context.Context, sharing []*batchLine, work func(context.Context) error) (err error) {
	options := r.call.txOptions(r.call.given)
	if sharing != nil {
		options.Home, options.Shared = sharing[0].writes.Home(r.call.access.Sources), true
	}
	r.result.Preview, err = r.call.runTx(ctx, options, work)
	return err
}

// createsInSets is false where each line needs its own count of rows.
func (r *batchRun) createsInSets() bool {
	return r.call.tool.Handler.Creates && !r.Preview && r.call.Expect == nil
}

// createAll makes the entities of the first lines, as far as they are of one type. A line that is refused fails alone.
func (r *batchRun) createAll(ctx context.Context, lines []*batchLine) (done int, err error) {
	if !r.createsInSets() {
		return 0, errors.ErrUnsupported
	}
	var ready []*batchLine
	var writes []source.Write
	var last *job.Create
	createAll := func(ctx context.Context) error {
		for _, line := range lines {
			if err := line.prepareCreate(ctx, last); err != nil {
				return err
			}
			if line.outcome.Err == nil && last != nil && line.early.prepared.Create.Type != last.Type {
				break
			}
			if done++; line.outcome.Err == nil {
				last = line.early.prepared.Create
				ready, writes = append(ready, line), append(writes, last.Write)
			} else if r.FailFast {
				break
			}
		}
		if last == nil {
			return nil
		}
		created, err := last.Type.WriteAll(ctx, writes)
		if err == nil && len(created) < len(writes) {
			done = slices.Index(lines, ready[len(created)])
		}
		for i := 0; i < len(created) && err == nil; i++ {
			c := ready[i].early
			c.started, c.reply, ready[i].early = true, c.prepared.Create.Reply(nil, created[i].After), nil
			ready[i].outcome.Result, err = c.finish(ctx, nil, nil)
		}
		return err
	}
	if err := lines[0].newCall(true).timed(ctx, func(ctx context.Context) error { return loaders.Transact(ctx, loaders.TxOptions{}, createAll) }); err != nil {
		return 0, err
	}
	return done, nil
}

// prepareCreate checks the line again, unless that was done against the current fields, which are those of the last
// create. A refusal becomes its outcome. Any other error may have spoilt the transaction.
func (l *batchLine) prepareCreate(ctx context.Context, last *job.Create) error {
	l.outcome.Result, l.outcome.Err = nil, l.outcome.Line.Err
	if l.outcome.Err != nil || l.early != nil && last != nil && l.early.prepared.Create.Checker == last.Checker {
		return nil //nolint:nilerr // it is the line's outcome
	}
	c := l.newCall(true)
	err := c.admit()
	if err == nil {
		err = c.prepare(ctx)
	}
	if l.early = nil; err == nil {
		l.early = c
	} else if refusal, refused := c.classify(ctx, err).(*Refusal); refused && refusal.Type != ExecutionFailed {
		l.outcome.Err, err = refusal, nil
	}
	return err
}

func (r *batchRun) report(lines []*batchLine) error {
	for _, line := range lines {
		if r.Import == nil || r.settleImport(line, true) {
			r.count(line.outcome)
		}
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
		late, err := changes.FoundAtEnd(r.call.access, whole.expected.Journal)
		if err != nil {
			return err
		}
		r.result.Changes.Add(late)
		rest := whole.expected.Journal.Counts()
		rest.Merge(r.counted, -1)
		r.outcomes[0].Result.addToPreview(late, rest, whole)
	}
	return r.reportFirst(len(r.outcomes))
}
