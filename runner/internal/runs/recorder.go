// Package runs is the runner's side of the history: it records a run as its transactions commit, and says whether a
// recorded one can be undone.
package runs

import (
	"context"
	"os/user"

	"toolctl/loaders/history"
	"toolctl/loaders/source"
	"toolctl/runner/handler"
	"toolctl/runner/internal/changes"
	"toolctl/runner/internal/entities"
)

// Recorder records one run. It is safe for concurrent use.
type Recorder struct {
	*history.Recording
	registry *entities.Registry
}

// Start records a run that is about to begin.
func Start(ctx context.Context, registry *entities.Registry, run history.Run) (*Recorder, error) {
	if current, err := user.Current(); err == nil {
		run.OSUser = current.Username
	}
	recording, err := registry.Sources.History().Begin(ctx, run)
	if err != nil {
		return nil, err
	}
	return &Recorder{Recording: recording, registry: registry}, nil
}

// RunID returns the run's ID, or "" for a nil Recorder.
func (r *Recorder) RunID() string {
	if r == nil {
		return ""
	}
	return FormatID(r.ID)
}

// Record stores the journal of a transaction that is about to commit. Unless it returns nil, pass that to Settle.
func (r *Recorder) Record(ctx context.Context, journal *source.Journal) (*history.Pending, error) {
	if journal.Len() == 0 && journal.Gaps() == nil {
		return nil, nil
	}
	var summary history.Summary
	if summary.AddGaps(journal.Gaps()); journal.Database.Address != "" {
		summary.Databases = []source.Database{journal.Database}
	}
	pending, err := r.Add(ctx, summary, func(yield func(history.Entry, error) bool) {
		for entry, err := range changes.Entries(journal.Net()) {
			if entry.ThroughView { // the undo of its undo has only the rows behind the view to go by
				verbs := []entities.Verb{entities.Verb(entry.Action), entities.Verb(entry.Action.Inverse())}
				r.Note(history.Summary{Permissions: []string{verbs[0].On(entry.Table.EntityType), verbs[1].On(entry.Table.EntityType)}}, false)
			}
			if (err != nil || !entry.IsEmpty() || entry.KeepIfUnchanged) && !yield(entry, err) {
				return
			}
		}
	})
	if err != nil && ctx.Err() == nil {
		failure := handler.Fail(handler.Runtime, "The changes cannot be recorded in the history. %v", err) // whatever became of the store, the commit is yet to come
		return pending, failure
	}
	return pending, err
}

// End records how the run has ended.
func (r *Recorder) End(ctx context.Context, succeeded bool, message string, notRestored []string) handler.Recorded {
	run := r.Finish(ctx, succeeded, message, notRestored)
	recorded := handler.Recorded{Run: r.RunID(), WhyNot: WhyNot(r.registry, run), Unrecorded: run.Unrecorded()}
	recorded.Undoable = recorded.WhyNot == ""
	return recorded
}
