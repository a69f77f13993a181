package batch

import (
	"context"
	"iter"
	"slices"

	"golang.org/x/sync/semaphore"
)

// These bound what is read ahead, and what shares a commit.
const (
	maxLines = 1000
	maxBytes = 1 << 20
)

// feed reads lines ahead, so that one core parses and checks them while another writes, and so that the batch can tell
// whether more are ready without waiting.
type feed[L Line] struct {
	lines chan L
	room  *semaphore.Weighted
	err   error // why reading stopped early; set before lines is closed
	ended bool  // lines was found closed
	next  []L   // taken from lines, and not yet dropped
}

func startFeed[L Line](ctx context.Context, lines iter.Seq2[L, error]) *feed[L] {
	f := &feed[L]{lines: make(chan L, maxLines), room: semaphore.NewWeighted(maxBytes)}
	go func() {
		defer close(f.lines)
		for line, err := range lines {
			if f.err = err; err != nil || f.room.Acquire(ctx, weight(line)) != nil {
				return
			}
			select {
			case f.lines <- line:
			case <-ctx.Done():
				return
			}
		}
	}()
	return f
}

func weight(line Line) int64 { return int64(min(line.Size(), maxBytes)) }

// peek returns the next line and, if it shares a commit, those after it that do. It waits for the first until the input
// or ctx ends, and for the others only if the input is finite.
func (f *feed[L]) peek(ctx context.Context, finite bool) []L {
	count, size := 0, 0
	for ; count < maxLines && size < maxBytes && (count == 0 || f.next[0].SharesCommit()); count++ {
		mayWait := count == 0 || finite || len(f.lines) > 0
		if count == len(f.next) && (!mayWait || !f.receive(ctx)) || count > 0 && !f.next[count].SharesCommit() {
			break
		}
		size += f.next[count].Size()
	}
	if ctx.Err() != nil {
		return nil
	}
	return f.next[:count]
}

func (f *feed[L]) receive(ctx context.Context) bool {
	select {
	case line, ok := <-f.lines:
		if f.ended = !ok; ok {
			f.room.Release(weight(line))
			f.next = append(f.next, line)
		}
		return ok
	case <-ctx.Done():
		return false
	}
}

// drop is for the first lines that peek has returned, whose slice it overwrites.
func (f *feed[L]) drop(count int) { f.next = slices.Delete(f.next, 0, count) }

// readError returns the error that ended the input, once that has been reached.
func (f *feed[L]) readError() error {
	if !f.ended {
		return nil
	}
	return f.err
}
