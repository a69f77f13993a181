// Package batch decides when the lines of a batch run, and which of them share a statement or a commit. It works in
// bounded memory, and reports in input order. What a line does is left to the runner.
//
// There are three levels. Built-in writes share a transaction, 1,000 at most unless the whole batch is one. Within it,
// they go to the repository in sets, or else one by one, and either way many share a savepoint. InSets takes apart both a set and a
// transaction that fails.
package batch

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"math"
	"slices"
	"time"

	"toolctl/loaders/source"
	"toolctl/runner/handler"
	"toolctl/runner/internal/policy"
)

// Line is one call of the batch. It keeps its own outcome, and may be run again after a rollback.
type Line interface {
	Size() int
	// ResultSize is roughly the memory that its outcome takes.
	ResultSize() int
	// SharesCommit reports whether it is a built-in tool's write to a database, or the batch is one transaction.
	SharesCommit() bool
	// Run makes the call, by itself or in the batch's transaction, where it has no savepoint of its own.
	Run(ctx context.Context, inTx bool)
	// NeedsRollback reports whether its latest run has failed, and may have written or spoilt the transaction.
	NeedsRollback() bool
	// Err returns the error of its latest run.
	Err() error
	// Fail replaces a success whose transaction has ended with err, or a failure whose rollback has left writes behind.
	Fail(ctx context.Context, err error)
}

// Batch is the lines, and the ways to run them.
type Batch[L Line] struct {
	Lines    iter.Seq2[L, error]
	Finite   bool // reading them never waits for long
	Jobs     int
	FailFast bool

	// InOneTx runs all the lines in one transaction. It commits unless one fails or, with KeepSuccesses, even then.
	InOneTx, KeepSuccesses bool
	// Transact runs work in the batch's one transaction, or else in one that these lines will share.
	Transact func(ctx context.Context, lines []L, work func(context.Context) error) error
	// WriteSet does what Run would for the first few lines or all, in a few statements. With an error, it has done none.
	WriteSet func(ctx context.Context, lines []L) (done int, err error)

	// Finish, unless it is nil, follows the lines in that one transaction. It does the work of at most so many.
	Finish func(ctx context.Context, most int) (more bool, err error)
	// Chunk, unless it is 0, makes one transaction of every so many lines. The batch ends with the first that fails, or once
	// NextChunk, which comes between two, reports false.
	Chunk     int
	NextChunk func(context.Context) bool

	// Report gets the lines that have run, one call at a time, and may still change their outcomes. An error ends the batch.
	Report func([]L) error
	// Skip, unless it is nil, gets each line that was never started.
	Skip func(L) error
}

const (
	// ErrLinesFailed is the cause of the failure of a batch in which some lines have failed.
	ErrLinesFailed source.Sentinel = "Not every line of the batch succeeded."

	errAborted source.Sentinel = "The database ended the transaction."
)

// End says how a batch has ended.
type End struct {
	Stopped bool  // by a failure or by its context, so that lines may be left
	ReadAll bool  // every line has gone to Report or Skip
	TxErr   error // why its one transaction was not committed
	Err     error // that of Lines, Report or Skip
}

type run[L Line] struct {
	Batch[L]
	feed     *feed[L]
	starting context.Context // lines start for as long as it lasts
	stop     context.CancelFunc
	abort    context.CancelFunc // also interrupts those that are running

	workers, window chan struct{} // a slot for each line that is running, and for each that is not yet reported
	reported        chan struct{} // closes once all that have started are
	failed          bool
	oneByOne        int // how many of the next lines are kept from WriteSet
	err             error
}

// Run runs the batch to its end. When ctx ends, the lines that have started are interrupted and still reported.
func (b Batch[L]) Run(ctx context.Context) (end End) {
	reading, stopReading := context.WithCancel(context.Background())
	r := &run[L]{Batch: b, feed: startFeed(reading, b.Lines), workers: make(chan struct{}, b.Jobs), window: make(chan struct{}, 4*b.Jobs)}
	ctx, r.abort = context.WithCancel(ctx)
	defer r.abort()
	r.starting, r.stop = context.WithCancel(ctx)
	r.reported = make(chan struct{})
	close(r.reported)

	if b.InOneTx {
		for more := true; more; more = more && end.TxErr == nil && b.NextChunk(ctx) {
			more, end.TxErr = r.runInOneTx(ctx, cmp.Or(b.Chunk, math.MaxInt))
		}
	} else {
		r.runEach(ctx)
	}
	end.Stopped = r.starting.Err() != nil
	if b.Skip != nil {
		r.skipRest(ctx)
	}
	end.Err = cmp.Or(r.err, r.feed.readError())
	end.ReadAll = r.feed.ended && len(r.feed.next) == 0 && r.feed.err == nil
	stopReading()
	for b.Finite && r.feed.receive(context.Background()) { // so that the caller's iterator has returned
		r.feed.drop(1)
	}
	return end
}

// runEach keeps each line's writes, whatever becomes of the others.
func (r *run[L]) runEach(ctx context.Context) {
	for {
		lines := r.feed.peek(r.starting, r.Finite)
		if len(lines) == 1 && !lines[0].SharesCommit() {
			r.feed.drop(r.start(ctx, lines[0]))
			continue
		}
		if <-r.reported; len(lines) == 0 {
			return
		}
		r.feed.drop(source.InSets(lines, maxLines, func() bool { return r.starting.Err() == nil }, func(lines []L) (int, error) {
			done, err := r.shareCommit(ctx, lines)
			r.stopIfFailed(lines[:done])
			r.report(lines[:done])
			return done, err
		}))
	}
}

// start runs a line as soon as a worker is free, and returns 1, unless the batch has stopped by then.
func (r *run[L]) start(ctx context.Context, line L) (started int) {
	r.window <- struct{}{}
	r.workers <- struct{}{}
	if r.starting.Err() != nil {
		return 0
	}
	earlier, reported := r.reported, make(chan struct{})
	r.reported = reported
	go func() {
		line.Run(ctx, false)
		r.stopIfFailed([]L{line})
		<-r.workers
		<-earlier
		r.report([]L{line})
		close(reported)
		<-r.window
	}()
	return 1
}

// shareCommit runs lines in one transaction, in which each succeeds or fails alone.
func (r *run[L]) shareCommit(ctx context.Context, lines []L) (done int, err error) {
	if len(lines) == 1 {
		lines[0].Run(ctx, false)
		return 1, nil
	}
	err = r.Transact(ctx, lines, func(ctx context.Context) (err error) {
		done, err = r.runInTx(ctx, lines)
		return err
	})
	switch {
	case err == nil && done == 0: // the first cannot be part of a transaction
		return 0, errors.ErrUnsupported
	case err == nil:
		return done, nil
	case ctx.Err() != nil || source.MayHaveWritten(err):
		for _, line := range lines[:done] {
			line.Fail(ctx, err)
		}
		return done, err
	case err == errAborted && done > 1: // nothing was kept, so the lines before the one at fault go again
		return r.shareCommit(ctx, lines[:done-1])
	case err == errAborted && wouldFailAlone(lines[0].Err()):
		return 1, nil
	}
	return 0, err // as for a deferred constraint, which does not say which line broke it
}

// wouldFailAlone reports whether a line would have failed so in a transaction of its own too.
func wouldFailAlone(err error) bool {
	failure, ran := err.(*handler.Failure)
	return ran && !errors.As(err, new(*source.Conflict)) && (failure.Kind == handler.Timeout || !errors.Is(err, context.DeadlineExceeded))
}

// runInOneTx runs at most so many lines, and reports whether there is more to do.
func (r *run[L]) runInOneTx(ctx context.Context, most int) (more bool, err error) {
	var aborted error
	work := func(ctx context.Context) error {
		for lines := r.feed.peek(r.starting, true); len(lines) > 0; lines = r.feed.peek(r.starting, true) {
			if more = most == 0; more {
				break
			}
			done, err := r.runInTx(ctx, lines[:min(len(lines), most)])
			r.stopIfFailed(lines[:done])
			r.report(lines[:done])
			r.feed.drop(done)
			if most -= done; err != nil {
				return err
			}
		}
		err := cmp.Or(r.err, r.feed.readError(), ctx.Err())
		if err == nil && aborted == nil && !more && r.Finish != nil {
			more, err = r.Finish(ctx, most)
		}
		if err != nil || aborted == nil && (!r.failed || r.KeepSuccesses) {
			return err
		} else if !r.failed { // as after a deadlock, which is no line's fault
			return aborted
		}
		return handler.Fail(handler.Input, "%w", ErrLinesFailed)
	}
	for {
		err = r.Transact(ctx, nil, work)
		if set, bySet := err.(abortedSet); bySet && ctx.Err() == nil {
			r.oneByOne, err = set.lines, set.error
		} else if err != errAborted {
			return more, err
		}
		aborted = err // nothing can be kept now, but the other lines are still tried
	}
}

func hasFailure[L Line](lines []L) bool {
	return slices.ContainsFunc(lines, func(line L) bool { return line.Err() != nil })
}

func (r *run[L]) stopIfFailed(lines []L) {
	if r.FailFast && hasFailure(lines) || slices.ContainsFunc(lines, func(line L) bool { return policy.IsBreach(line.Err()) }) {
		r.stop()
	}
}

func (r *run[L]) report(lines []L) {
	if len(lines) == 0 {
		return
	}
	if err := r.Report(lines); err != nil {
		r.err = cmp.Or(r.err, err)
		r.abort()
	}
	r.failed = r.failed || hasFailure(lines)
}

// skipRest does not wait long for a producer once ctx has ended, as that may have no end.
func (r *run[L]) skipRest(ctx context.Context) {
	waiting, giveUp := context.WithCancel(context.Background())
	defer giveUp()
	if !r.Finite {
		defer context.AfterFunc(ctx, func() { time.AfterFunc(2*time.Second, giveUp) })()
	}
	for lines := r.feed.peek(waiting, false); len(lines) > 0; lines = r.feed.peek(waiting, false) {
		for _, line := range lines {
			if err := r.Skip(line); err != nil {
				r.err = cmp.Or(r.err, err)
				return
			}
		}
		r.feed.drop(len(lines))
	}
}
