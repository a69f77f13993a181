package runner

import (
	"context"
	"errors"
	"slices"
	"time"

	"toolctl/loaders"
	"toolctl/loaders/source"
	"toolctl/runner/handler"
	"toolctl/runner/internal/catalog"
	"toolctl/validation"
)

// maxSharedTime is how long lines go on joining one transaction, which keeps its locks from other programs.
const maxSharedTime = time.Second

// SharesCommit reports whether a request is a built-in tool's write to a database, and so may be run with RunTogether.
func (t *Tool) SharesCommit(request Request) bool {
	return !request.runsAlone() && t.tool.IsEntityTool() && t.Operation.Modifies() && t.writes(request).NotAtomic == ""
}

// runsAlone reports whether the request's options rule out a shared commit.
func (r Request) runsAlone() bool {
	return r.DryRun || r.Preview || r.Expect != nil || r.Invoker.Can(EntitiesAsHandles)
}

// writes says where a request writes, and for speed reads only its entity or type. An error there is left for the run.
func (t *Tool) writes(request Request) catalog.Writes {
	given, input := request.Inputs, t.Inputs.Get("entity_type_id")
	if input == nil {
		input = t.tool.InputMap.Member("entity")
	}
	if value, _ := validation.AssembleOne(input, request.Arguments); value != nil {
		given = map[string]any{input.Name: value}
	}
	return t.tool.Writes(given)
}

// RunTogether runs, in order, requests for which SharesCommit holds, under as few commits as it can. Each succeeds or
// fails alone. It stops early when ctx ends or, with failFast, at the first error, and returns an outcome for each
// request that it started.
func (t *Tool) RunTogether(ctx context.Context, requests []Request, failFast bool) []Outcome {
	outcomes := make([]Outcome, 0, len(requests))
	size := len(requests)                                     // how many to try in one transaction; 0 once that is of no use
	if size > 0 && t.newCall(requests[0]).startsRecording() { // each is then a run of its own
		size = 0
	}
	if slices.ContainsFunc(requests, Request.runsAlone) { // or a preview would be committed with the rest
		size = 0
	}
	for len(outcomes) < len(requests) && shouldContinue(ctx, outcomes, failFast) {
		rest := requests[len(outcomes):]
		if min(size, len(rest)) < 2 {
			result, err := t.Run(ctx, rest[0])
			outcomes, size = append(outcomes, Outcome{result, err}), 2*size
			continue
		}
		g := &group{tool: t, requests: rest[:min(size, len(rest))], failFast: failFast}
		err := g.run(ctx)
		switch ran := len(g.outcomes); {
		case err == nil && ran == 0:
			size = 0
		case err == nil:
			g.record(ctx)
			outcomes, size = append(outcomes, g.outcomes...), min(2*size, len(requests))
		case ctx.Err() != nil || mayHaveWritten(err):
			outcomes = append(outcomes, g.failed(ctx, err)...)
		case g.aborted && ran == 1 && wouldFailAlone(g.outcomes[0].Err):
			outcomes = append(outcomes, g.outcomes[0])
		case g.aborted: // nothing was kept, so the lines before the last go again
			size = max(ran-1, 1)
		default: // the commit was refused, as by a deferred constraint, which does not say for which line
			size = max(ran/2, 1)
		}
	}
	return outcomes
}

// wouldFailAlone reports whether a line would have failed so in a transaction of its own too.
func wouldFailAlone(err error) bool {
	failure, ran := err.(*handler.Failure)
	return ran && !is[*source.Conflict](err) && (failure.Kind == handler.Timeout || !errors.Is(err, context.DeadlineExceeded))
}

func shouldContinue(ctx context.Context, outcomes []Outcome, failFast bool) bool {
	return ctx.Err() == nil && (!failFast || len(outcomes) == 0 || outcomes[len(outcomes)-1].Err == nil)
}

// group is lines that try to share one transaction.
type group struct {
	tool     *Tool
	requests []Request
	failFast bool

	outcomes  []Outcome
	succeeded []*call
	aborted   bool // the last line has cost the whole transaction
}

// run ends early before a line that cannot join, such as one that writes to another database.
func (g *group) run(ctx context.Context) error {
	options := g.tool.writes(g.requests[0]).AtomicOptions()
	options.Shared = true
	return g.tool.project.catalog.Registry.Sources.Atomically(ctx, options, func(ctx context.Context) error {
		start := time.Now()
		mayStart := func() bool {
			return shouldContinue(ctx, g.outcomes, g.failFast) && (len(g.outcomes) == 0 || time.Since(start) < maxSharedTime)
		}
		for requests := range slices.Chunk(g.requests, linesPerInsert) {
			calls := make([]*call, len(requests))
			for i, request := range requests {
				calls[i] = g.tool.newLine(request)
			}
			written := 0
			if mayStart() {
				written = createAhead(ctx, calls, g.failFast)
			}
			for i, c := range calls {
				if i >= written && !mayStart() {
					return nil
				}
				if joined, err := g.runLine(ctx, c); !joined || err != nil {
					return err
				}
			}
		}
		return nil
	})
}

func (g *group) runLine(ctx context.Context, c *call) (joined bool, err error) {
	outcome := c.runInSavepoint(ctx, nil)
	if is[*source.NotAtomic](outcome.Err) {
		return false, nil
	}
	g.outcomes = append(g.outcomes, outcome)
	if outcome.Err == nil && c.Recording != nil {
		g.succeeded = append(g.succeeded, c)
	}
	g.aborted = loaders.Aborted(ctx) || c.isWritten() && outcome.Err != nil
	if g.aborted {
		return true, errAborted
	}
	return true, nil
}

// record adds the changes of the lines to the history. Call it after the commit.
func (g *group) record(ctx context.Context) {
	for _, c := range g.succeeded {
		c.recordChanges(ctx)
	}
}

// failed returns the outcomes of lines whose transaction has ended with err.
func (g *group) failed(ctx context.Context, err error) []Outcome {
	for i, outcome := range g.outcomes {
		if outcome.Err == nil {
			c := g.tool.newCall(g.requests[i])
			c.started = true
			g.outcomes[i] = Outcome{Err: c.classify(ctx, err)}
		}
	}
	return g.outcomes
}
