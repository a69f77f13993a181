package batch

import (
	"context"
	"errors"
	"time"

	"toolctl/loaders"
	"toolctl/loaders/source"
)

const (
	// maxResultBytes bounds the results that wait to be reported.
	maxResultBytes = 8 << 20
	// maxSharedTime is how long lines go on joining one transaction, which keeps its locks from other programs.
	maxSharedTime = time.Second
)

// abortedSet is the error of a set that has cost the whole transaction, in which it thus cannot be taken apart.
type abortedSet struct {
	error
	lines int
}

func (e abortedSet) Unwrap() error { return e.error }

// lineGroup is lines that run in one transaction, and are reported together.
type lineGroup[L Line] struct {
	*run[L]
	start   time.Time
	held    int  // the ResultSize of those that are done
	noSets  bool // WriteSet cannot take them
	stopped bool
	err     error
}

// runInTx runs lines in the context's transaction, for about a second. It returns errAborted if the last of them has
// cost the whole transaction. Under a shared commit it stops before one that cannot join, as for another database.
func (r *run[L]) runInTx(ctx context.Context, lines []L) (done int, err error) {
	s := &lineGroup[L]{run: r, start: time.Now()}
	done = source.InSets(lines, len(lines), func() bool { return !s.stopped && s.err == nil && ctx.Err() == nil }, func(set []L) (count int, err error) {
		if len(set) > 1 && !s.noSets && r.oneByOne == 0 {
			count, err = r.WriteSet(ctx, set)
			if s.noSets = errors.Is(err, errors.ErrUnsupported); err != nil && loaders.Aborted(ctx) {
				s.err = abortedSet{err, len(set)}
			} else if s.noSets {
				err = nil
			}
		} else if count = s.runInTurn(ctx, set); len(set) == 1 {
			err = set[0].Err()
		}
		r.oneByOne, s.held = max(r.oneByOne-count, 0), s.held+resultSize(set[:count])
		s.stopped = s.stopped || count > 0 && s.isFull(0) || r.FailFast && hasFailure(set[:count])
		return count, err
	})
	return done, s.err
}

func (s *lineGroup[L]) isFull(more int) bool {
	return s.held+more > maxResultBytes || time.Since(s.start) > maxSharedTime
}

func resultSize[L Line](lines []L) (size int) {
	for _, line := range lines {
		size += line.ResultSize()
	}
	return size
}

// runInTurn runs the first lines one by one, in a savepoint that they share: PostgreSQL slows down with many that have written.
// If one must be rolled back, it is the last that is done, and those before it run again.
func (s *lineGroup[L]) runInTurn(ctx context.Context, lines []L) (done int) {
	for failed := 0; ; failed = 1 {
		ran, held := 0, 0
		err := loaders.Transact(ctx, loaders.TxOptions{}, func(ctx context.Context) error {
			for _, line := range lines {
				line.Run(ctx, true)
				if ran, held = ran+1, held+line.ResultSize(); line.NeedsRollback() {
					return line.Err()
				} else if failed == 0 && s.isFull(held) || s.FailFast && line.Err() != nil {
					break
				}
			}
			return nil //nolint:nilerr // a line that was refused has only its own outcome
		})
		if err == nil && ran == len(lines) {
			return ran + failed
		} else if err == nil {
			return ran
		}
		lines[ran-1].Fail(ctx, err)
		if loaders.Aborted(ctx) || ctx.Err() != nil {
			s.err = errAborted
			return ran
		}
		if lines = lines[:ran-1]; !s.InOneTx && errors.As(err, new(*source.NotAtomic)) {
			s.stopped = true
			return s.runInTurn(ctx, lines)
		}
	}
}
