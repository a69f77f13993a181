// Package recording writes a run to the history as it goes.
package recording

import (
	"cmp"
	"context"
	"os"
	"os/user"
	"sync"
	"time"

	"toolctl/loaders"
	"toolctl/loaders/history"
	"toolctl/runner/internal/entities"
)

// maxUnsaved is how long a committed change may wait for its part to fill, and so what a crash can lose of the record.
const maxUnsaved = time.Second

// Recorder records one run. It is safe for concurrent use.
type Recorder struct {
	store *history.Store
	notes notes

	mutex sync.Mutex // held while saving, which may wait for a transaction on the store
	run   history.Run
	part  history.Part // not yet saved
	timer *time.Timer  // will save it
	err   error        // why the record is incomplete
}

// notes are made within transactions, and so must never wait for a save.
type notes struct {
	sync.Mutex
	history.Summary
	unknown bool
}

// Start records a run that is about to begin.
func Start(ctx context.Context, store *history.Store, run history.Run) (*Recorder, error) {
	if current, err := user.Current(); err == nil {
		run.OSUser = current.Username
	}
	run.Host, _ = os.Hostname()
	r := &Recorder{store: store, run: run}
	return r, store.Begin(ctx, &r.run)
}

// ID returns the run's ID.
func (r *Recorder) ID() int64 { return r.run.ID }

// Run returns the run as it was last saved.
func (r *Recorder) Run() history.Run {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return r.run
}

// Add records changes that an account has committed.
func (r *Recorder) Add(ctx context.Context, access entities.Access, changes []entities.Change) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	for _, change := range changes {
		if r.part.IsFull() {
			r.save(ctx)
		}
		add(&r.part, access, change)
	}
	r.saveSoon(ctx)
}

// Commit records changes that have waited for their transaction.
func (r *Recorder) Commit(ctx context.Context, pending *Pending) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	for part, err := range pending.parts {
		if err != nil {
			r.fail(err)
			break
		}
		if r.part.Size > 0 {
			r.save(ctx)
		}
		r.part = part
	}
	r.saveSoon(ctx)
}

// Touch notes an entity type that the run has read.
func (r *Recorder) Touch(entityType string) {
	r.notes.Lock()
	defer r.notes.Unlock()
	r.notes.Touch(entityType)
}

// MarkIrreversible takes the reason, as the end of a sentence, why the run cannot be undone.
func (r *Recorder) MarkIrreversible(reason string) {
	r.notes.Lock()
	defer r.notes.Unlock()
	r.notes.Irreversible = cmp.Or(r.notes.Irreversible, reason)
}

// MarkUnknown notes that a write may or may not have been made.
func (r *Recorder) MarkUnknown() {
	r.notes.Lock()
	defer r.notes.Unlock()
	r.notes.unknown = true
}

// takeNotes adds the notes to the run, and reports whether the outcome of a write is unknown.
func (r *Recorder) takeNotes() (unknown bool) {
	r.notes.Lock()
	defer r.notes.Unlock()
	r.run.Merge(r.notes.Summary)
	return r.notes.unknown
}

// Finish records how the run ended. An error says that the record is incomplete.
func (r *Recorder) Finish(ctx context.Context, status history.Status, message string) error {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.takeNotes() {
		status = history.Unknown
	}
	r.run.Status, r.run.Message, r.run.Finished = status, message, time.Now()
	hadChanges := r.part.Size > 0 && r.err == nil
	if !r.save(ctx) && hadChanges { // the store may still take the run without its last changes
		r.save(ctx)
	}
	_ = r.store.Expire(ctx) // expired runs are never shown, and a later run will remove them
	return r.err
}

// Drop removes a run that has turned out to do nothing. It reports false, and leaves the run, if it may have.
func (r *Recorder) Drop(ctx context.Context) bool {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	didNothing := r.run.Finished.IsZero() && r.run.Parts == 0 && r.part.Size == 0 && !r.takeNotes() && r.err == nil
	return didNothing && r.store.Delete(ctx, r.run.ID) == nil
}

// saveSoon sets no timer within a caller's own transaction, for which the timer could wait for ever.
func (r *Recorder) saveSoon(ctx context.Context) {
	if r.timer != nil || r.part.Size == 0 || loaders.InTransaction(ctx) {
		return
	}
	r.timer = time.AfterFunc(maxUnsaved, func() {
		r.mutex.Lock()
		defer r.mutex.Unlock()
		if r.part.Size > 0 {
			r.save(context.WithoutCancel(ctx))
		}
	})
}

// save reports whether it stored the run. After one failure it stores no more changes, so that those kept have no gap.
func (r *Recorder) save(ctx context.Context) bool {
	if r.timer != nil {
		r.timer.Stop()
	}
	r.takeNotes()
	part, parts := r.part, r.run.Parts
	r.part, r.timer = history.Part{}, nil
	if r.err != nil {
		part = history.Part{Summary: part.Summary}
	}
	if r.err != nil && r.run.Finished.IsZero() { // each try could make the run wait
		r.run.Merge(part.Summary)
		return false
	}
	err := r.store.Save(ctx, &r.run, part)
	if err != nil {
		r.run.Parts = parts
		r.fail(err)
	}
	return err == nil
}

func (r *Recorder) fail(err error) {
	r.err, r.run.Irreversible = cmp.Or(r.err, err), "its record is incomplete"
}
