// Package runs is the runner's side of the history: it records a run as its transactions commit, and says whether a
// recorded one can be undone.
package runs

import (
	"cmp"
	"context"
	"os"
	"os/user"
	"sync"
	"time"

	"toolctl/loaders/history"
	"toolctl/loaders/source"
	"toolctl/runner/handler"
	"toolctl/runner/internal/changes"
	"toolctl/runner/internal/entities"
	"toolctl/runner/internal/secrets"
)

// Recorder records one run. It is safe for concurrent use.
type Recorder struct {
	registry *entities.Registry
	store    *history.Store

	saving sync.Mutex // a save may wait for a transaction on the store
	run    history.Run
	err    error // why the record is incomplete

	noting  sync.Mutex // notes are made within transactions, and so must never wait for a save
	notes   history.Summary
	unknown bool
}

// Start records a run that is about to begin.
func Start(ctx context.Context, registry *entities.Registry, run history.Run) (*Recorder, error) {
	if current, err := user.Current(); err == nil {
		run.OSUser = current.Username
	}
	run.Host, _ = os.Hostname()
	r := &Recorder{registry: registry, store: registry.Sources.History(), run: run}
	if err := r.store.Begin(ctx, &r.run); err != nil {
		return nil, err
	}
	return r, nil
}

// ID returns the run's ID, or "" for a nil Recorder.
func (r *Recorder) ID() string {
	if r == nil {
		return ""
	}
	return FormatID(r.run.ID)
}

// Record stores the journal of a transaction that has committed.
func (r *Recorder) Record(ctx context.Context, journal *source.Journal) {
	r.saving.Lock()
	defer r.saving.Unlock()
	if gaps := journal.Gaps(); gaps != nil {
		r.Note(history.Summary{Irreversible: gaps[0].Reason}, false)
	}
	var part history.Part
	for change, err := range journal.Changes() {
		if err != nil {
			r.fail(err)
			break
		}
		if part.IsFull() {
			r.save(ctx, part)
			part = history.Part{}
		}
		view, masked := changes.View(change)
		if change.Action == source.Update && change.Handle != "" && len(view.After)+len(change.After.Stored) == 0 { // a save that changed nothing
			continue
		} else if masked {
			part.Irreversible = "a field that it wrote holds a secret input, which is never recorded"
		}
		part.Add(change, view)
	}
	if part.Size > 0 {
		r.save(ctx, part)
	}
}

// Note adds what no journal says: the types that the run has read, a reason why it cannot be undone, or that the outcome
// of a write is unknown.
func (r *Recorder) Note(notes history.Summary, unknown bool) {
	r.noting.Lock()
	defer r.noting.Unlock()
	r.notes.Merge(notes)
	r.unknown = r.unknown || unknown
}

func (r *Recorder) takeNotes() (unknown bool) {
	r.noting.Lock()
	defer r.noting.Unlock()
	r.run.Merge(r.notes)
	return r.unknown
}

// Finish records how the run ended.
func (r *Recorder) Finish(ctx context.Context, succeeded bool, message string) handler.Recorded {
	r.saving.Lock()
	defer r.saving.Unlock()
	r.run.Status, r.run.Message, r.run.Finished = history.Failed, message, time.Now()
	if r.takeNotes() {
		r.run.Status = history.Unknown
	} else if succeeded {
		r.run.Status = history.Succeeded
	}
	r.save(ctx, history.Part{})
	_ = r.store.Expire(ctx) // expired runs are never shown, and a later run will remove them
	recorded := handler.Recorded{Run: r.ID(), Undoable: WhyNot(r.registry, &r.run) == ""}
	if r.err != nil {
		recorded.Incomplete = "The record of run " + r.ID() + " is incomplete, so it cannot be undone. " + secrets.MaskPasswords(r.err.Error())
	}
	return recorded
}

// Drop removes a run that has turned out to do nothing. It reports false, and leaves the run, if it may have.
func (r *Recorder) Drop(ctx context.Context) bool {
	r.saving.Lock()
	defer r.saving.Unlock()
	return r.run.Parts == 0 && !r.takeNotes() && r.err == nil && r.store.Delete(ctx, r.run.ID) == nil
}

// save stores no more changes after one failure, so that none is missing among those kept, and no more waits are spent.
func (r *Recorder) save(ctx context.Context, part history.Part) {
	r.takeNotes()
	if parts := r.run.Parts; r.err != nil && part.Size > 0 {
		r.run.Merge(part.Summary)
	} else if err := r.store.Save(ctx, &r.run, part); err != nil {
		r.run.Parts = parts
		r.fail(err)
	}
}

func (r *Recorder) fail(err error) {
	r.err, r.run.Irreversible = cmp.Or(r.err, err), "its record is incomplete"
}
