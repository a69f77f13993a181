package history

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"os"
	"slices"
	"sync"
	"time"

	"toolctl/definitions/jsonvalue"
	"toolctl/loaders/internal/database"
	"toolctl/loaders/internal/store"
	"toolctl/loaders/source"
)

const (
	format = 2
	// A run says this often that it is alive, and counts as dead once it has been silent for so long.
	aliveEvery = 15 * time.Second
	deadAfter  = time.Minute
)

// Recording is a run that is being recorded. It is safe for concurrent use.
//
// A transaction's changes are stored before it commits, and confirmed with whatever is stored next. The store's lock on the
// run's row puts its writers in order. The mutex is never held while one waits, as a transaction on the store may be among them.
type Recording struct {
	ID    int64
	store *Store
	stop  func() // ends its signs of life

	mutex   sync.Mutex
	run     Run        // with what has committed
	pending []*Pending // what may yet
	unknown bool       // whether a write was made

	hasNewInputs bool
}

// Pending is the changes of a transaction that has not ended.
type Pending struct {
	span    Span
	summary Summary
}

// Begin records a run that is about to start. For one that applies a plan, the error may be a *PlanTaken.
func (s *Store) Begin(ctx context.Context, run Run) (*Recording, error) {
	ctx = s.db.OutsideTx(ctx)
	if err := store.History().Open(ctx, s.db, true); err != nil {
		return nil, err
	}
	run.Environment, run.Started, run.Status, run.Format, run.PID = s.environment, time.Now(), Unknown, format, os.Getpid()
	run.Host, _ = os.Hostname()
	err := s.db.Write(ctx, func(conn *database.Conn) error {
		b := conn.Builder()
		rows, err := b.Query(ctx, "UPDATE "+b.StoreTable("history_counter")+" SET last_run = last_run + 1 RETURNING last_run")
		if len(rows) == 0 {
			return cmp.Or(err, damaged(errors.New("it has lost its count of runs")))
		}
		run.ID = rows[0][0].(int64)
		if err := claimPlan(ctx, conn, &run); err != nil {
			return err
		}
		b = conn.Builder()
		_, err = b.Exec(ctx, "INSERT INTO "+b.StoreTable("history_runs")+" (id, environment, tool, started, expires, details, inputs) VALUES ("+
			b.Bind(run.ID, run.Environment, run.Tool, run.Started.UnixMilli(), s.expiry(run.Started), jsonvalue.Encode(run.Details), jsonvalue.Encode(run.Inputs))+")")
		return err
	})
	if err != nil {
		return nil, err
	}
	r := &Recording{ID: run.ID, store: s, run: run}
	r.stop = r.stayAlive()
	return r, nil
}

// stayAlive is for other machines, which cannot see whether the process has died.
func (r *Recording) stayAlive() (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var beating sync.WaitGroup
	beating.Go(func() {
		for database.Sleep(ctx, aliveEvery); ctx.Err() == nil; database.Sleep(ctx, aliveEvery) {
			_ = r.store.db.Write(ctx, func(conn *database.Conn) error { return r.lock(ctx, conn) }) // the next save will say what is wrong
		}
	})
	return func() {
		cancel()
		beating.Wait()
	}
}

// lock fails for a run that was taken for dead and undone, so that it commits no more.
func (r *Recording) lock(ctx context.Context, conn *database.Conn) error {
	b := conn.Builder()
	rows, err := b.Query(ctx, "UPDATE "+b.StoreTable("history_runs")+" SET alive = "+b.Bind(time.Now().UnixMilli())+
		" WHERE id = "+b.Bind(r.ID)+" AND started = "+b.Bind(r.run.Started.UnixMilli())+" AND undone_by IS NULL RETURNING id")
	if len(rows) == 0 {
		return cmp.Or[error](err, database.ErrNotCreated)
	}
	return err
}

// change runs under the mutex, and returns the run as it then is, with what is pending.
func (r *Recording) change(change func()) *Run {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	change()
	run := r.run
	run.Summary, run.Dropped = Summary{}, slices.Clone(run.Dropped)
	run.Merge(r.run.Summary)
	for _, pending := range r.pending {
		if run.Merge(pending.summary); pending.span[0] <= pending.span[1] {
			run.Unconfirmed = append(run.Unconfirmed, pending.span)
		}
	}
	return &run
}

// Note adds what no journal says: the types that the run has read, a reason why it cannot be undone, or that the outcome
// of a write is unknown.
func (r *Recording) Note(notes Summary, unknown bool) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.run.Merge(notes)
	r.unknown = r.unknown || unknown
}

// Add stores the changes of a transaction that is about to commit, all or none. Summary has what else there is to say of it.
// Pass what it returns to Settle, even with an error.
func (r *Recording) Add(ctx context.Context, summary Summary, entries iter.Seq2[Entry, error]) (*Pending, error) {
	pending := &Pending{span: Span{1, 0}, summary: summary}
	return pending, r.store.write(ctx, func(ctx context.Context, conn *database.Conn) error {
		if err := r.lock(ctx, conn); err != nil {
			return err
		}
		run := r.change(func() {})
		span := Span{run.Parts + 1, run.Parts}
		pending.summary.Irreversible = cmp.Or(r.whyIrreversible(), summary.Irreversible)
		for next, err := range source.Ahead(inParts(entries, &pending.summary, r.store.Key), (*part).bytes) {
			if span[1]++; err == nil {
				err = next.insert(ctx, conn, r.ID, span[1])
			}
			if err != nil {
				return err
			}
		}
		if err := claimPlan(ctx, conn, run); err != nil { // another may have taken this run for dead
			return err
		}
		return saveDetails(ctx, conn, r.change(func() { pending.span, r.run.Parts, r.pending = span, span[1], append(r.pending, pending) }))
	})
}

func (r *Recording) whyIrreversible() string {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return r.run.Irreversible
}

// Settle takes the error with which a transaction has ended. If its outcome is unknown, its changes stay unconfirmed.
func (r *Recording) Settle(ctx context.Context, pending *Pending, err error) {
	if source.MayHaveWritten(err) {
		return
	}
	dropped := false
	r.change(func() {
		if i := slices.Index(r.pending, pending); i >= 0 {
			r.pending, dropped = slices.Delete(r.pending, i, i+1), err != nil && pending.span[0] <= pending.span[1]
		}
		if dropped {
			r.run.Dropped = append(r.run.Dropped, pending.span)
		} else if err == nil {
			r.run.Merge(pending.summary)
		}
	})
	if dropped { // if this fails, whatever is stored next says that they were dropped
		_ = r.store.write(ctx, func(ctx context.Context, conn *database.Conn) error {
			if err := cmp.Or(r.lock(ctx, conn), deleteParts(ctx, conn, r.ID, pending.span)); err != nil {
				return err
			}
			return saveDetails(ctx, conn, r.change(func() {}))
		})
	}
}

// ReplaceInputs gives Finish others to record than those that the run began with.
func (r *Recording) ReplaceInputs(inputs jsonvalue.Object) {
	r.change(func() { r.run.Inputs, r.hasNewInputs = inputs, true })
}

// Finish records how the run has ended, and returns it. If that fails, the run is left as one that has died.
func (r *Recording) Finish(ctx context.Context, succeeded bool, message string, notRestored []string) *Run {
	r.stop()
	run := r.change(func() {
		r.run.Status, r.run.Message, r.run.Finished, r.run.NotRestored = Failed, message, time.Now(), notRestored
		if r.unknown {
			r.run.Status = Unknown
		} else if succeeded {
			r.run.Status = Succeeded
		}
	})
	_ = r.store.write(ctx, func(ctx context.Context, conn *database.Conn) error {
		b, inputs := conn.Builder(), ""
		if r.hasNewInputs {
			inputs = "inputs = " + b.Bind(jsonvalue.Encode(run.Inputs)) + ", "
		}
		_, err := b.Exec(ctx, "UPDATE "+b.StoreTable("history_runs")+" SET "+inputs+"finished = "+b.Bind(run.Finished.UnixMilli())+", expires = "+b.Bind(r.store.expiry(run.Finished))+
			", details = "+b.Bind(jsonvalue.Encode(run.Details))+" WHERE id = "+b.Bind(run.ID)+" AND started = "+b.Bind(run.Started.UnixMilli()))
		for i := 0; i < len(run.Undid) && err == nil && run.Status == Succeeded; i++ {
			b = conn.Builder()
			_, err = b.Exec(ctx, "UPDATE "+b.StoreTable("history_runs")+" SET undone_by = "+b.Bind(run.ID)+" WHERE id = "+b.Bind(run.Undid[i]))
		}
		return err
	})
	_ = r.store.Expire(ctx) // expired runs are never shown, and a later run will remove them
	return run
}

// Drop removes a run that has turned out to do nothing. It reports false, and leaves the run, if it may have.
func (r *Recording) Drop(ctx context.Context) bool {
	unknown := false
	if run := r.change(func() { unknown = r.unknown }); unknown || run.Counts().Total() > 0 || r.store.delete(ctx, r.ID) != nil {
		return false
	}
	r.stop()
	return true
}
