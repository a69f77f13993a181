// Package batch runs one tool for each line of JSON Lines or row of CSV, in bounded memory, and reports in input order.
package batch

import (
	"bufio"
	"context"
	"io"
	"slices"
	"sync"

	"toolctl/runner"
)

// maxLinesPerCommit is how many lines may share one commit.
const maxLinesPerCommit = 1000

// Batch is what to run, and where its results go.
type Batch struct {
	Tool *runner.Tool
	// Request makes the call for a line. Its error is the line's result.
	Request func(Line) (runner.Request, error)
	// Format appends a line's result.
	Format func(text []byte, line Line, outcome runner.Outcome) []byte

	Jobs     int
	FailFast bool
	Finite   bool // the input is a file, which is sure to end

	Results  io.Writer
	Failed   io.Writer   // receives the lines that failed or never started; may be nil
	Progress func(Tally) // called as results are printed; may be nil
}

// Tally counts what has become of a batch's lines.
type Tally struct {
	Succeeded, Failed int
	Unknown           int   // of those that failed, how many may have written
	Bytes             int64 // of the lines reported
	Stopped           bool  // it ended before its input did
	Kept              int   // lines written to Failed
	KeptAll           bool  // and none is missing there

	Updates runner.UpdateCounts
	Notes   []Note // the first few that differ
}

// Note is what a source had to say of a write, and the first line of which it said so.
type Note struct {
	Line int
	Text string
}

// task is lines that start together, and in time their outcomes. A line past the last outcome never started.
type task struct {
	lines    []Line
	outcomes []runner.Outcome
	done     chan struct{}
}

type run struct {
	Batch
	feed    *feed
	stop    context.CancelFunc // starts no more lines
	workers chan struct{}
	window  chan struct{} // a slot for each line that is started and not yet printed
	queue   chan *task
	pending sync.WaitGroup
	failed  *bufio.Writer
	tally   Tally
	err     error // the first of reading or keeping lines
}

// Run runs the batch to its end. When ctx ends, the lines that have started are interrupted and still reported. The
// error is one of reading the input or keeping failed lines.
func (b Batch) Run(ctx context.Context, input *Input) (Tally, error) {
	ctx, abort := context.WithCancel(ctx)
	defer abort()
	starting, stop := context.WithCancel(ctx)
	defer stop()
	reading, stopReading := context.WithCancel(context.Background())
	defer stopReading()

	r := &run{
		Batch: b, feed: startFeed(reading, input, b.Failed != nil, b.parse), stop: stop,
		workers: make(chan struct{}, b.Jobs), window: make(chan struct{}, 4*b.Jobs), queue: make(chan *task, 4*b.Jobs),
	}
	if b.Failed != nil {
		r.failed = bufio.NewWriter(b.Failed)
	}
	var printing sync.WaitGroup
	printing.Go(func() { r.print(abort) })
	r.dispatch(ctx, starting)
	close(r.queue)
	printing.Wait()

	r.tally.Stopped = starting.Err() != nil
	if r.failed != nil {
		r.tally.KeptAll = r.keepRest(ctx)
	}
	if !r.tally.Stopped || r.tally.KeptAll { // the feed has ended
		r.note(r.feed.err)
	}
	return r.tally, r.err
}

// dispatch starts lines in order until the input or starting ends.
func (r *run) dispatch(ctx, starting context.Context) {
	var shared task
	size := 0
	for starting.Err() == nil {
		if len(shared.lines) > 0 && (!r.Finite && !r.feed.ready() || len(shared.lines) == maxLinesPerCommit || size >= maxQueuedBytes) {
			r.runShared(ctx, starting, shared)
			shared, size = task{}, 0
			continue
		}
		line, ok := r.feed.next(starting)
		if !ok {
			break
		}
		if line.shares {
			shared.lines, size = append(shared.lines, line), size+len(line.Text)
			continue
		}
		r.runShared(ctx, starting, shared)
		shared, size = task{}, 0
		r.start(starting, line, func() (*runner.Result, error) {
			if line.err != nil {
				return nil, line.err
			}
			return r.Tool.Run(ctx, *line.request)
		})
	}
	r.runShared(ctx, starting, shared)
}

// parse does all for a line that can be done before its turn.
func (b Batch) parse(ctx context.Context, line *Line) {
	request, err := b.Request(*line)
	line.shares = err == nil && b.Tool.SharesCommit(request)
	if line.shares {
		request = b.Tool.Prepare(ctx, request)
	}
	line.request, line.err = &request, err
}

// start runs one line as soon as a worker is free, unless the batch has stopped by then.
func (r *run) start(starting context.Context, line Line, call func() (*runner.Result, error)) {
	r.window <- struct{}{}
	r.workers <- struct{}{}
	t := &task{lines: []Line{line}, done: make(chan struct{})}
	r.pending.Add(1)
	r.queue <- t
	started := starting.Err() == nil
	go func() {
		if started {
			result, err := call()
			r.finish(t, []runner.Outcome{{Result: result, Err: err}})
		}
		close(t.done)
		<-r.workers
	}()
}

// runShared runs lines under one commit, after all before them, and returns once they are printed.
func (r *run) runShared(ctx, starting context.Context, t task) {
	if len(t.lines) == 0 {
		return
	}
	r.pending.Wait()
	if starting.Err() == nil {
		requests := make([]runner.Request, len(t.lines))
		for i, line := range t.lines {
			requests[i] = *line.request
		}
		r.finish(&t, r.Tool.RunTogether(ctx, requests, r.FailFast))
	}
	t.done = make(chan struct{})
	close(t.done)
	r.window <- struct{}{}
	r.pending.Add(1)
	r.queue <- &t
	r.pending.Wait()
}

func (r *run) finish(t *task, outcomes []runner.Outcome) {
	t.outcomes = outcomes
	if r.FailFast && slices.ContainsFunc(outcomes, func(outcome runner.Outcome) bool { return outcome.Err != nil }) {
		r.stop()
	}
}
