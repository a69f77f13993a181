package cmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"toolctl/cmd/internal/batch"
	"toolctl/cmd/internal/screen"
	"toolctl/runner"
	"toolctl/runner/handler"
)

// runInTransaction is for --atomic, and for a batch that must do what its preview showed.
func (r *batchRun) runInTransaction(ctx context.Context) error {
	if err := r.readAll(ctx); err != nil {
		return err
	}
	b, end := r.start(r.inv.stdout)
	start := time.Now()
	ended, err := b.RunInTransaction(ctx, r.spool, runner.Batch{Request: r.request, KeepSuccesses: !r.options.atomic})
	took, reportErr := time.Since(start), end()
	_, _ = io.Copy(r.inv.stdout, ended.Results) // the stream keeps its error
	if r.retry != nil {
		reportErr = cmp.Or(reportErr, ended.KeepFailed(r.spool, r.retry), r.retry.finish(ended.KeptAll))
	}
	if err == nil {
		return r.printSummary(ctx, ended.Tally, took, reportErr)
	}

	summary := ranLines(ended.Tally, took)
	failure, _ := err.(*handler.Failure)
	switch {
	case failure != nil && failure.OutcomeUnknown:
		summary += ", and the outcome of all of them is unknown. " + err.Error()
	case failure != nil && !failure.RolledBack:
		summary += ". " + err.Error()
	case errors.Is(err, runner.ErrLinesFailed): // their results say it all
		summary, err = fmt.Sprintf("%s: %d failed, so nothing was kept.", summary, ended.Failed), alreadyReported{}
	default:
		summary += ", and nothing was kept. " + err.Error()
	}
	_ = r.end(ctx, batch.Tally{Succeeded: ended.Succeeded, Failed: ended.Failed}, summary, false, false) // with no notes on what was not kept
	return err
}

// preview prints what each line would change, as a diff or as JSON. It returns what was shown, even if lines failed.
func (r *batchRun) preview(ctx context.Context, stream *screen.Stream, asDiff, willExpect bool) (*runner.Preview, error) {
	if err := r.readAll(ctx); err != nil {
		return nil, err
	}
	whole := runner.Batch{Request: r.request, WillExpect: willExpect}
	whole.Preview, whole.Expect = true, nil
	b, end := r.start(stream)
	if asDiff {
		b.Format = r.inWordsFor(stream)
	}
	ended, err := b.RunInTransaction(ctx, r.spool, whole)
	_ = end() // only a tool's own messages could be lost
	_, _ = io.Copy(stream, ended.Results)
	if err != nil {
		return nil, err
	}
	if asDiff {
		stream.Print(stream.RowCounts(ended.Preview.Tables, ended.Changes))
	}
	summary := "Preview: " + ended.Changes.String() + "."
	if unchanged := ended.Updates.Unchanged; unchanged > 0 {
		summary += " " + screen.Count(unchanged, "row") + " unchanged."
	}
	defer r.printNotes(ended.Tally)
	if ended.Failed > 0 {
		r.inv.status(screen.Error, fmt.Sprintf("%s %s failed. Nothing was saved.", summary, screen.Count(ended.Failed, "line")))
		return ended.Preview, alreadyReported{}
	}
	r.inv.status(screen.Success, summary+" Nothing was saved.")
	return ended.Preview, nil
}
