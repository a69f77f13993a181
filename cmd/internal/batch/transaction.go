package batch

import (
	"bufio"
	"cmp"
	"context"
	"io"

	"toolctl/definitions"
	"toolctl/runner"
)

// Transaction is how a batch that ran in one transaction has ended.
type Transaction struct {
	Tally
	Preview *runner.Preview     // the counts of a preview
	Changes runner.ChangeCounts // and of its changes
	// Results are those to print: all if the batch was committed or previewed, and otherwise those of the lines that failed.
	Results io.Reader

	succeeded []bool // for each line that ran, if there is a file for the others
}

// RunInTransaction runs every line in one transaction. The results wait in temporary files, since none is true before
// the commit, and a slow reader must not keep the transaction open. The error is that of runner.Tool.RunInTransaction.
func (b Batch) RunInTransaction(ctx context.Context, input *Spool, whole runner.Batch) (Transaction, error) {
	t := Transaction{Changes: runner.ChangeCounts{}, Results: io.MultiReader()}
	all, allErr := newSpool()
	failures, failuresErr := newSpool()
	if err := cmp.Or(allErr, failuresErr); err != nil {
		return t, cannotSpool(err)
	}
	var waiting []Line // read, and not yet reported
	var readErr error
	whole.FailFast = b.FailFast
	whole.Lines = func(yield func(runner.Request, error) bool) {
		for line, err := range input.lines(false, b.parse) {
			waiting, readErr = append(waiting, line), err
			if !yield(*cmp.Or(line.request, &whole.Request), cmp.Or(err, line.err)) {
				t.Stopped = true
				return
			}
		}
	}
	var text []byte
	whole.Report = func(outcome runner.Outcome) (err error) {
		t.note(waiting[0], outcome, b)
		start := len(text)
		text, waiting = b.Format(text, waiting[0], outcome), waiting[1:]
		if outcome.Err != nil {
			_, err = failures.file.Write(text[start:])
		}
		if err == nil && (len(waiting) == 0 || outcome.Err != nil) { // now, since a result that cannot be kept must stop the commit
			_, err = all.file.Write(text)
			text = text[:0]
		}
		return cannotSpool(cmp.Or(readErr, err))
	}
	preview, err := b.Tool.RunInTransaction(ctx, whole)
	t.Preview, t.Results = preview, all.Reader()
	if err != nil && !whole.Preview {
		t.Results, t.succeeded = failures.Reader(), nil
	}
	return t, err
}

func (t *Transaction) note(line Line, outcome runner.Outcome, b Batch) {
	t.add(line, outcome)
	if outcome.Err == nil && outcome.Result.Preview != nil {
		t.Changes.Add(outcome.Result.Preview.Changes)
	}
	if b.Failed != nil {
		t.succeeded = append(t.succeeded, outcome.Err == nil)
	}
	if b.Progress != nil {
		b.Progress(t.Tally)
	}
}

// KeepFailed writes out each line whose work was not kept.
func (t *Transaction) KeepFailed(input *Spool, to io.Writer) error {
	out, i := bufio.NewWriter(to), 0
	for line, err := range input.lines(true, nil) {
		if err == nil && (i >= len(t.succeeded) || !t.succeeded[i]) {
			t.Kept++
			err = line.writeTo(out)
		}
		if err != nil {
			return err
		}
		i++
	}
	err := out.Flush()
	t.KeptAll = err == nil
	return err
}

func cannotSpool(err error) error {
	if err == nil {
		return nil
	}
	return runner.Refuse(runner.ExecutionFailed, "The batch's temporary file cannot be used: %w. Make room, or set TMPDIR to another folder.", definitions.WithoutPath(err))
}
