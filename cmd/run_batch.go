package cmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"syscall"
	"time"

	"toolctl/cmd/internal/batch"
	"toolctl/cmd/internal/screen"
	"toolctl/definitions"
	"toolctl/runner"
	"toolctl/runner/handler"
)

// batchRun is a batch on its way from the command line to its closing line.
type batchRun struct {
	inv     *invocation
	options batchOptions
	tool    *runner.Tool
	request runner.Request // what the lines share
	input   batchInput
	header  *batch.Header // nil unless it is CSV
	inWords bool          // the results are for a person
	spool   *batch.Spool  // the whole input, once something has needed that
	retry   *retryFile
}

// runBatch runs the tool for each line, laid over the request.
func runBatch(ctx context.Context, inv *invocation, tool *runner.Tool, request runner.Request, options runOptions) (err error) {
	r := &batchRun{inv: inv, options: options.batch, tool: tool, request: request}
	r.inWords = printsWords(inv, options.format, options.formatGiven)
	if r.input, err = unlessInterrupted(ctx, func() (batchInput, error) { return openBatch(r.options, inv.stdin) }); err != nil {
		return err
	}
	r.request.StdinTaken, r.request.Streams = "--batch", handler.Streams{Stderr: inv.stderr.Raw}
	r.request.Approve, r.request.Progress = nil, nil
	r.request.Dir, _ = os.Getwd() // once; if it fails, so does each line, saying why
	if err := r.admit(ctx); err != nil {
		return err
	}
	if r.options.isCSV() {
		if err := r.readHeader(ctx, options.raw); err != nil {
			return err
		}
	}
	if !options.yes {
		asking := r.request
		asking.Approve = r.confirm
		if err := tool.Admit(ctx, asking); err != nil {
			return err
		}
	}
	if r.request.Recording, err = tool.Record(ctx, r.request); err != nil {
		return err
	}
	defer r.request.Recording.Drop(ctx)
	if r.options.failed != "" && !request.DryRun {
		r.retry, err = createRetryFile(r.options.failed, r.input.file)
		if err == nil && r.header != nil {
			err = r.header.CopyTo(r.retry)
		}
		if err != nil {
			return runner.Refuse(runner.InvalidOption, "--failed=%s cannot be written: %w.", r.options.failed, definitions.WithoutPath(err))
		}
	}
	switch {
	case request.Preview:
		_, err = r.preview(ctx, inv.stdout, r.inWords, false)
		return err
	case r.options.atomic && !request.DryRun, r.request.Expect != nil:
		return r.runInTransaction(ctx)
	}
	return r.runEachAlone(ctx)
}

// end records the batch's closing line, and prints it unless the output is gone. The error says if the batch failed.
func (r *batchRun) end(ctx context.Context, tally batch.Tally, summary string, succeeded, silent bool) error {
	var recorded runner.Recorded
	if tally.Succeeded+tally.Failed > 0 {
		recorded = r.request.Recording.Finish(ctx, succeeded, summary)
	}
	style, err := screen.Success, error(nil)
	if !succeeded || silent {
		style, err = screen.Error, alreadyReported{}
	}
	if !silent {
		r.inv.status(style, summary)
		r.printNotes(tally)
		printRecorded(r.inv, recorded)
	}
	return err
}

// printNotes is for what the lines' own messages say, which few people read.
func (r *batchRun) printNotes(tally batch.Tally) {
	for _, note := range tally.Notes {
		r.inv.stderr.Say(screen.Warning, screen.Line(fmt.Sprintf("Line %d: %s", note.Line, note.Text)))
	}
	if tally.Updates.CellsLeftAlone > 0 {
		r.inv.stderr.Say(screen.Warning, tally.Updates.LeftAlone()+" To write the file as it is, add --column _rev=")
	}
}

// admit makes the checks that the lines share.
func (r *batchRun) admit(ctx context.Context) error {
	if err := r.tool.Admit(ctx, r.request); err != nil || !r.options.atomic {
		return err
	}
	return r.tool.CheckAtomic(r.request)
}

func (r *batchRun) confirm(ctx context.Context, proposal *runner.Proposal) error {
	question := confirmation{tool: r.tool, proposal: proposal}
	if !r.inv.canAsk() || r.input.typed && !r.options.atomic { // the lines are yet to be typed
		return question.ask(ctx, r.inv)
	}
	if err := r.readAll(ctx); err != nil {
		return err
	}
	question.size = screen.Count(r.spool.Count(), "line")
	if r.tool.CanPreview(r.request) {
		question.preview = func(ctx context.Context) error {
			shown, err := r.preview(ctx, r.inv.stderr, true, true)
			r.request.Expect = cmp.Or(shown, r.request.Expect)
			if errors.Is(err, alreadyReported{}) {
				return nil
			}
			return err
		}
	}
	return question.ask(ctx, r.inv)
}

// readAll reads the input to its end, once.
func (r *batchRun) readAll(ctx context.Context) (err error) {
	if r.spool != nil {
		return nil
	}
	r.spool, err = unlessInterrupted(ctx, func() (*batch.Spool, error) {
		spool, err := batch.ReadAll(r.input.Input)
		if err != nil {
			return nil, runner.Refuse(runner.ExecutionFailed, "--batch=%s cannot be copied to a temporary file: %w.", r.options.file, definitions.WithoutPath(err))
		}
		return spool, nil
	})
	if err == nil {
		r.input.Input, r.input.size, r.input.typed = r.spool.Input(), r.spool.Size(), false
	}
	return err
}

// start returns the batch to run and, where there is a terminal, shows a bar until end is called.
func (r *batchRun) start(results *screen.Stream) (b batch.Batch, end func() error) {
	b = batch.Batch{Tool: r.tool, Jobs: r.options.jobs, FailFast: r.options.failFast, Finite: r.input.file != nil || r.spool != nil, Results: results}
	request := r.request
	request.OneOfMany = b.Finite
	b.Request = func(line batch.Line) (own runner.Request, err error) {
		own = request
		own.Arguments, err = r.arguments(line)
		return own, err
	}
	b.Format = batch.JSON(request.Recording.ID())
	if r.inWords {
		b.Format = r.inWordsFor(results)
	}
	if r.retry != nil {
		b.Failed = r.retry
	}
	var bar *screen.Progress
	if !r.input.typed {
		bar = r.inv.stderr.StartProgress("line", r.input.size, results)
	}
	if bar == nil {
		return b, func() error { return nil }
	}
	request.Stderr, request.Waiting, b.Results = bar, waitNotice(r.inv.stderr, bar), bar.Results
	b.Progress = func(t batch.Tally) { bar.Update(t.Bytes, t.Succeeded+t.Failed, t.Failed) }
	return b, bar.End
}

// runEachAlone keeps each line's writes, whatever becomes of the others.
func (r *batchRun) runEachAlone(ctx context.Context) error {
	b, end := r.start(r.inv.stdout)
	start := time.Now()
	tally, err := b.Run(ctx, r.input.Input)
	err = cmp.Or(err, end())
	if r.retry != nil {
		err = cmp.Or(err, r.retry.finish(tally.KeptAll))
	}
	return r.printSummary(ctx, tally, time.Since(start), err)
}

// ranLines starts a batch's closing line.
func ranLines(tally batch.Tally, took time.Duration) string {
	return fmt.Sprintf("Ran %s in %v", screen.Count(tally.Succeeded+tally.Failed, "line"), took.Round(time.Millisecond))
}

// printSummary prints a batch's closing line.
func (r *batchRun) printSummary(ctx context.Context, tally batch.Tally, took time.Duration, err error) error {
	inv, options := r.inv, r.options
	summary := fmt.Sprintf("%s: %d succeeded, %d failed.", ranLines(tally, took), tally.Succeeded, tally.Failed)
	if updates := tally.Updates; updates.Changed+updates.Unchanged > 0 {
		summary += fmt.Sprintf(" %s changed, %d unchanged.", screen.Count(updates.Changed, "row"), updates.Unchanged)
	}
	if r.request.DryRun && r.inWords { // JSON says so in each result
		summary += " It was a dry run, so they were only checked."
	}
	if tally.Unknown > 0 {
		summary += fmt.Sprintf(" The outcome of %s is unknown: check before you retry.", screen.Count(tally.Unknown, "failed line"))
	}
	if tally.Stopped {
		summary += " No more were started."
	}
	if tally.Kept > 0 && tally.KeptAll {
		summary += fmt.Sprintf(" %s has %s to retry.", options.failed, screen.Count(tally.Kept, "line"))
	} else if tally.Kept > 0 {
		summary += fmt.Sprintf(" The input's end was not reached, so %s is no complete list of what to retry.", options.failed)
	}
	if err != nil {
		summary += fmt.Sprintf(" The batch was cut short: %v.", err)
	}
	stalled := errors.Is(inv.stdout.Err(), os.ErrDeadlineExceeded) && err == nil // standard error may be the same pipe
	return r.end(ctx, tally, summary, tally.Failed == 0 && err == nil && !tally.Stopped, stalled || errors.Is(inv.stdout.Err(), syscall.EPIPE))
}
