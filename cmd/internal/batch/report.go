package batch

import (
	"cmp"
	"context"
	"slices"
	"time"

	"toolctl/definitions"
	"toolctl/runner"
	"toolctl/runner/handler"
)

// print reports each task in turn. If results or failed lines cannot be written, it aborts the batch.
func (r *run) print(abort context.CancelFunc) {
	var text []byte
	for t := range r.queue {
		<-t.done
		text = text[:0]
		for i, line := range t.lines {
			if i >= len(t.outcomes) {
				r.keep(line)
				continue
			}
			outcome := t.outcomes[i]
			r.tally.add(line, outcome)
			if outcome.Err != nil {
				r.keep(line)
			}
			text = r.Format(text, line, outcome)
		}
		if r.failed != nil {
			r.note(r.failed.Flush())
		}
		if _, err := r.Results.Write(text); err != nil || r.err != nil {
			abort()
		}
		if r.Progress != nil {
			r.Progress(r.tally)
		}
		<-r.window
		r.pending.Done()
	}
}

// JSON returns the Format that gives a line of JSON for each result. Run is the batch's ID in the history, or "".
func JSON(run string) func([]byte, Line, runner.Outcome) []byte {
	return func(text []byte, line Line, outcome runner.Outcome) []byte {
		report := append(definitions.Object{{Name: "line", Value: line.Number}}, runner.Report(outcome.Result, outcome.Err)...)
		if run != "" {
			report.Add("run", run)
		}
		return append(definitions.AppendJSON(text, report), '\n')
	}
}

func (t *Tally) add(line Line, outcome runner.Outcome) {
	const maxNotes = 5
	t.Bytes += int64(len(line.Text))
	if outcome.Err == nil {
		t.Succeeded++
		t.Updates.Add(outcome.Result.Updates)
		for _, text := range outcome.Result.Notes {
			if len(t.Notes) < maxNotes && !slices.ContainsFunc(t.Notes, func(note Note) bool { return note.Text == text }) {
				t.Notes = append(t.Notes, Note{line.Number, text})
			}
		}
		return
	}
	t.Failed++
	if failure, ran := outcome.Err.(*handler.Failure); ran && failure.OutcomeUnknown {
		t.Unknown++
	}
}

func (r *run) keep(line Line) {
	if r.failed != nil {
		r.tally.Kept++
		r.note(line.writeTo(r.failed))
	}
}

func (r *run) note(err error) { r.err = cmp.Or(r.err, err) }

// keepRest keeps the lines that were never reached, and reports whether it found the input's end. Once ctx has
// ended it does not wait long for a producer, which may have no end.
func (r *run) keepRest(ctx context.Context) bool {
	waiting, giveUp := context.WithCancel(context.Background())
	defer giveUp()
	if !r.Finite {
		defer context.AfterFunc(ctx, func() { time.AfterFunc(2*time.Second, giveUp) })()
	}
	for waiting.Err() == nil && r.err == nil {
		line, ok := r.feed.next(waiting)
		if !ok {
			break
		}
		r.keep(line)
	}
	r.note(r.failed.Flush())
	return waiting.Err() == nil && r.err == nil
}
