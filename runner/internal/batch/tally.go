package batch

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"toolctl/definitions/plural"
	"toolctl/loaders/source"
	"toolctl/runner/handler"
	"toolctl/runner/internal/job"
)

// Tally counts what has become of a batch's lines.
type Tally struct {
	Succeeded, Failed int
	Unknown           int // of those that failed, how many may have written

	Updates job.UpdateCounts
	Changes source.ChangeCounts // those of a preview
	// Notes are the first few things that a source had to say of a write, each with the first line of which it said so.
	Notes []string
}

// AddSuccess counts a line by the parts of its result.
func (t *Tally) AddSuccess(line int, updates job.UpdateCounts, notes []string, changes []source.ChangeView) {
	const maxNotes = 5
	t.Succeeded++
	t.Updates.Add(updates)
	for _, note := range notes {
		if len(t.Notes) < maxNotes && !slices.ContainsFunc(t.Notes, func(known string) bool { return strings.HasSuffix(known, note) }) {
			t.Notes = append(t.Notes, fmt.Sprintf("Line %d: %s", line, note))
		}
	}
	if t.Changes == nil {
		t.Changes = source.ChangeCounts{}
	}
	t.Changes.Add(changes)
}

// AddFailure counts a line by its error.
func (t *Tally) AddFailure(err error) {
	t.Failed++
	if failure, ran := err.(*handler.Failure); ran && failure.OutcomeUnknown {
		t.Unknown++
	}
}

// PreviewMessage returns the closing line of a preview, or "" if that has failed as a whole.
func (t *Tally) PreviewMessage(end End) string {
	if end.TxErr != nil && !errors.Is(end.TxErr, ErrLinesFailed) {
		return ""
	}
	message := "Preview: " + t.Changes.String() + "."
	if t.Updates.Unchanged > 0 {
		message += " " + plural.Count(t.Updates.Unchanged, "row") + " unchanged."
	}
	if t.Failed > 0 {
		message += " " + plural.Count(t.Failed, "line") + " failed."
	}
	return message + NothingSaved
}

// ImportMessage returns the closing line of an import that has ended with err.
func (t *Tally) ImportMessage(counts ImportCounts, preview bool, err error) string {
	switch {
	case errors.Is(err, ErrLinesFailed) && !source.MayHaveWritten(err):
		return fmt.Sprintf("%d of %s failed, so nothing was imported.", t.Failed, plural.Count(t.Succeeded+t.Failed, "line"))
	case err != nil:
		return err.Error()
	}
	message := counts.String()
	if preview {
		return "Preview: " + message + "." + NothingSaved
	}
	return "Imported " + plural.Count(t.Succeeded, "row") + ": " + message + "."
}

// NothingSaved ends the message of a preview.
const NothingSaved = " Nothing was saved."

// ClosingMessage returns the closing line of a batch that has ended with err, as its caller gets that.
func (t *Tally) ClosingMessage(end End, took time.Duration, err error) string {
	message := fmt.Sprintf("Ran %s in %v", plural.Count(t.Succeeded+t.Failed, "line"), took.Round(time.Millisecond))
	switch failure, ran := err.(*handler.Failure); {
	case end.TxErr == nil:
	case ran && failure.OutcomeUnknown:
		return message + ", and the outcome of all of them is unknown. " + err.Error()
	case ran && !failure.RolledBack:
		return message + ". " + err.Error()
	case errors.Is(err, ErrLinesFailed): // their results say it all
		return fmt.Sprintf("%s: %d failed, so nothing was kept.", message, t.Failed)
	default:
		return message + ", and nothing was kept. " + err.Error()
	}
	message += fmt.Sprintf(": %d succeeded, %d failed.", t.Succeeded, t.Failed)
	if t.Updates.Changed+t.Updates.Unchanged > 0 {
		message += fmt.Sprintf(" %s changed, %d unchanged.", plural.Count(t.Updates.Changed, "row"), t.Updates.Unchanged)
	}
	if t.Unknown > 0 {
		message += " The outcome of " + plural.Count(t.Unknown, "failed line") + " is unknown: check before you retry."
	}
	if end.Stopped {
		message += " No more were started."
	}
	if end.Err != nil {
		message += fmt.Sprintf(" The batch was cut short: %v.", end.Err)
	}
	return message
}
