package cmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"syscall"

	"toolctl/cmd/internal/batch"
	"toolctl/cmd/internal/screen"
	"toolctl/definitions"
	"toolctl/definitions/plural"
	"toolctl/runner"
	"toolctl/runner/columns"
	"toolctl/runner/handler"
)

// batchRun is a batch on its way from the command line to its closing line.
type batchRun struct {
	inv     *invocation
	options batchOptions
	tool    *runner.Tool
	input   batchInput
	header  *batch.Header // nil unless it is CSV
	spool   *batch.Spool  // the whole input, once something has needed that
	inOneTx bool
	output  *batchOutput // that of the preview or the run that is under way
}

// runBatch runs the tool for each line, laid over the request.
func runBatch(ctx context.Context, inv *invocation, tool *runner.Tool, request runner.Request, options runOptions) (err error) {
	r := &batchRun{inv: inv, options: options.batch, tool: tool, inOneTx: request.Preview || options.batch.atomic && !request.DryRun}
	r.output = &batchOutput{tool: tool, stream: inv.stdout, inWords: printsWords(inv, options.format, options.formatGiven)}
	if r.input, err = unlessInterrupted(ctx, func() (batchInput, error) { return openBatch(r.options, inv.stdin) }); err != nil {
		return err
	}
	request.StdinTaken, request.Streams, request.Progress = "--batch", handler.Streams{Stderr: inv.stderr.Raw}, nil
	if request.Approve != nil {
		request.Approve = r.confirm
	}
	b := runner.Batch{Request: request, Jobs: r.options.jobs, FailFast: r.options.failFast}
	b.Start = func(run string, b *runner.Batch) error { return r.start(ctx, run, b) }
	if r.options.atomic {
		b.Commit = runner.CommitAll
	}
	if r.options.isCSV() {
		b.Header = func(known *columns.Columns) error { return r.readHeader(ctx, known, options.raw) }
	}
	result, err := tool.RunBatch(ctx, b)
	return r.end(result, err)
}

func (r *batchRun) confirm(ctx context.Context, proposal *runner.Proposal) error {
	question := confirmation{tool: r.tool, proposal: proposal}
	if !r.inv.canAsk() || r.input.typed && !r.options.atomic { // the lines are yet to be typed
		return question.ask(ctx, r.inv)
	}
	if err := r.readAll(ctx); err != nil {
		return err
	}
	question.size = plural.Count(r.spool.Count(), "line")
	if proposal.PreviewBatch != nil {
		question.preview = func(ctx context.Context) error {
			defer func(output *batchOutput) { r.output = output }(r.output)
			r.output = &batchOutput{tool: r.tool, stream: r.inv.stderr, inWords: true}
			shown, err := proposal.PreviewBatch(ctx)
			r.inOneTx = r.inOneTx || shown.Preview != nil // as it is now held to that
			if err := r.end(shown, err); !errors.Is(err, alreadyReported{}) {
				return err
			}
			return nil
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
			return nil, runner.Refuse(runner.ExecutionFailed, "%s cannot be copied to a temporary file: %w.", r.options.name(), definitions.WithoutPath(err))
		}
		return spool, nil
	})
	if err == nil {
		r.input.size, r.input.typed = r.spool.Size(), false
	}
	return err
}

// start connects the batch to its input and output. Where there is a terminal, it shows a bar until end is called.
func (r *batchRun) start(ctx context.Context, run string, b *runner.Batch) error {
	out := r.output
	out.run, out.dryRun, out.preview, out.results, out.limit.All = run, b.DryRun, b.Preview, out.stream, r.inv.allChanges
	if r.inOneTx || b.Preview { // no transaction stays open while toolctl waits for input
		if err := cmp.Or(r.readAll(ctx), out.hold()); err != nil {
			return err
		}
	}
	if r.options.failed != "" && !b.DryRun && !b.Preview {
		retry, err := createRetryFile(r.options.failed, r.input.file)
		if err == nil && r.header != nil {
			err = cmp.Or(r.header.CopyTo(retry), retry.Flush())
		}
		if err != nil {
			return runner.Refuse(runner.InvalidOption, "--failed=%s cannot be written: %w.", r.options.failed, definitions.WithoutPath(err))
		}
		out.retry, b.Skip = retry, out.keep
	}
	b.Lines, b.Finite, b.Report = r.lines(out.retry != nil), r.input.file != nil || r.spool != nil, out.report
	if !r.input.typed {
		out.bar = r.inv.stderr.StartProgress("line", r.input.size, out.stream)
	}
	if out.bar != nil {
		b.Stderr, b.Waiting, out.results = out.bar, waitNotice(r.inv.stderr, out.bar), out.bar.Results
	}
	return nil
}

// end prints what is left of the results, and the closing line. The error says if the batch has failed.
func (r *batchRun) end(result runner.BatchResult, err error) error {
	inv, out, message := r.inv, r.output, result.Message
	problem := out.end(result, r.spool)
	if message == "" {
		return err
	}
	if out.preview && out.inWords && result.Preview != nil {
		out.stream.Print(out.stream.LeftOut(&out.limit) + out.stream.Totals(result.Preview))
	}
	if out.dryRun && out.inWords { // JSON says so in each result
		message += " It was a dry run, so they were only checked."
	}
	if result.Committed && out.kept > 0 && result.ReadAll && problem == nil {
		message += fmt.Sprintf(" %s has %s to retry.", r.options.failed, plural.Count(out.kept, "line"))
	} else if result.Committed && out.kept > 0 {
		message += fmt.Sprintf(" The input's end was not reached, so %s is no complete list of what to retry.", r.options.failed)
	}
	if problem != nil && !errors.Is(err, problem) {
		message, err = message+fmt.Sprintf(" The batch was cut short: %v.", problem), cmp.Or(err, problem)
	}
	if gone := inv.stdout.Err(); result.Committed && (errors.Is(gone, syscall.EPIPE) || errors.Is(gone, os.ErrDeadlineExceeded) && problem == nil) {
		return alreadyReported{} // standard error may be the same pipe
	}
	if err == nil {
		inv.status(screen.Success, message)
	} else {
		inv.status(screen.Error, message)
	}
	if result.Committed || out.preview {
		r.printNotes(result)
	}
	if err != nil && !result.Committed && !errors.Is(err, runner.ErrLinesFailed) { // a failure of the whole is one more result
		return err
	}
	printPlanned(inv, result.Preview)
	if printRecorded(inv, result.Recorded); err != nil {
		return alreadyReported{}
	}
	return nil
}

// printNotes is for what the lines' own messages say, which few people read.
func (r *batchRun) printNotes(result runner.BatchResult) {
	for _, note := range result.Notes {
		r.inv.stderr.Say(screen.Warning, screen.Line(note))
	}
	if result.Updates.CellsLeftAlone > 0 {
		r.inv.stderr.Say(screen.Warning, result.Updates.LeftAlone()+" To write the file as it is, add --column _rev=")
	}
}
