package batch

import (
	"bufio"
	"context"
	"errors"
	"io"

	"golang.org/x/sync/semaphore"
)

// maxQueuedBytes bounds what is read ahead, and what shares a commit.
const maxQueuedBytes = 1 << 20

// feed reads lines ahead of their use, so that the batch can tell whether more are ready without waiting.
type feed struct {
	lines chan Line
	room  *semaphore.Weighted
	parse func(context.Context, *Line) // runs beside the batch, on another core; may be nil
	err   error                        // why reading stopped early; set before lines is closed
}

func startFeed(ctx context.Context, input *Input, keepOverflow bool, parse func(context.Context, *Line)) *feed {
	f := &feed{lines: make(chan Line, maxLinesPerCommit), room: semaphore.NewWeighted(maxQueuedBytes), parse: parse}
	go func() {
		defer close(f.lines)
		if err := f.fill(ctx, input, keepOverflow); !errors.Is(err, io.EOF) {
			f.err = err
		}
	}()
	return f
}

// fill offers each line until reading fails or ctx ends. A line that is too long is offered without waiting for
// its end, which may never come, unless it must be kept whole.
func (f *feed) fill(ctx context.Context, input *Input, keepOverflow bool) (err error) {
	for err == nil {
		var line Line
		line, err = input.readLine()
		for keepOverflow && errors.Is(err, bufio.ErrBufferFull) {
			var part []byte
			part, err = input.readPart()
			if err := line.spill(part); err != nil {
				return err
			}
		}
		if err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, bufio.ErrBufferFull) {
			return err
		}
		if !input.isBlank(line) && !f.offer(ctx, line) {
			return nil
		}
		for errors.Is(err, bufio.ErrBufferFull) && ctx.Err() == nil {
			_, err = input.readPart()
		}
	}
	return err
}

func (f *feed) offer(ctx context.Context, line Line) bool {
	if f.room.Acquire(ctx, weight(line)) != nil {
		return false
	}
	if f.parse != nil {
		f.parse(ctx, &line)
	}
	select {
	case f.lines <- line:
		return true
	case <-ctx.Done():
		return false
	}
}

func weight(line Line) int64 { return int64(min(len(line.Text), maxQueuedBytes)) }

// next waits for a line, until the input or ctx ends.
func (f *feed) next(ctx context.Context) (Line, bool) {
	select {
	case line, ok := <-f.lines:
		f.room.Release(weight(line))
		return line, ok
	case <-ctx.Done():
		return Line{}, false
	}
}

// ready reports whether next would return a line at once.
func (f *feed) ready() bool { return len(f.lines) > 0 }
