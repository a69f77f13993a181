package runner

import (
	"cmp"
	"context"
	"iter"
	"os"
	"slices"
	"sync/atomic"
	"time"

	"toolctl/definitions"
	"toolctl/loaders/history"
	"toolctl/loaders/source"
	"toolctl/runner/handler"
	"toolctl/runner/internal/account"
	"toolctl/runner/internal/catalog"
	"toolctl/runner/internal/entities"
	"toolctl/runner/internal/job"
	"toolctl/runner/internal/placeholders"
	"toolctl/runner/internal/policy"
	"toolctl/runner/internal/runs"
	"toolctl/validation"
)

// call is one run of a tool, and what is known of it so far.
type call struct {
	Request
	project  *Project
	tool     *catalog.Tool
	parent   *call // the one that it is a step of
	depth    int   // how many calls this one is a step of
	access   entities.Access
	lent     *account.Account // that of the tool's `run.as`, or nil
	recorder *runs.Recorder   // nil unless it is part of a run in the history
	shared   *sharedState
	inBatch  bool // it is a batch, or a line in a batch's transaction
	isLine   bool

	imports, prunes bool // it is a batch with an Import
	importLine      bool // it is a line of one, and so has no preview of its own

	given    map[string]any     // the inputs as they were given
	checked  map[string]any     // coerced and validated
	scope    placeholders.Scope // what the handler's templates see: the inputs, with their entities loaded
	job      job.Call
	prepared *job.Prepared
	reply    job.Reply
	saved    *Preview // for ListSaved
	summary  string   // the result's message, with no word of handles

	unlock  func() // nil unless it has locked its handles
	started bool
	elapsed time.Duration // towards its timeout
	log     callLog

	// These are nil unless it is a batch.
	previewBatch func(context.Context) (BatchResult, error)
	lines        iter.Seq2[Line, error]
}

// sharedState is what a call has in common with its steps, and a batch with its lines.
type sharedState struct {
	meter *policy.Meter // may be nil
	// mayHoldHidden says that some raw SQL may hold the value of a hidden column.
	mayHoldHidden atomic.Bool
}

// run is the one sequence that every call follows.
func (c *call) run(ctx context.Context) (result *Result, err error) {
	defer c.unlockHandles()
	if err := c.admit(); err != nil {
		return nil, c.classify(ctx, err)
	}
	if err := c.timed(ctx, c.readCalls, c.lockHandles, c.prepare); err != nil {
		return nil, err
	}
	if c.DryRun {
		return c.dryRunResult(), nil
	}
	if err := c.confirm(ctx); err != nil {
		return nil, c.classify(ctx, err)
	}
	recorded, err := c.withHistory(ctx, func() (string, error) {
		result, err = c.perform(ctx)
		return c.summary, err
	})
	if err != nil {
		return nil, err
	}
	result.Recorded = recorded
	return result, nil
}

func (c *call) dryRunResult() *Result {
	result := &Result{Message: "Every check passed. Nothing was run.", DryRun: true, Inputs: c.masked(c.checked), tool: c.tool}
	if !slices.ContainsFunc(c.subjects(), func(entity *definitions.Entity) bool { return entity.Redacted }) { // whose fields it may hold
		result.Command = c.prepared.Command
	}
	return result.withCallsListed()
}

// admit makes the checks that come before any input is validated: options, account and permission.
func (c *call) admit() (err error) {
	if c.Arguments, err = withInputs(c.Inputs, c.Arguments); err != nil {
		return err
	}
	c.Inputs = nil
	if c.given, err = validation.Assemble(c.tool.InputMap, c.Arguments); err != nil {
		return err
	}
	if err := c.checkPlanFile(); err != nil {
		return err
	}
	if c.DryRun && c.Preview {
		return Refuse(InvalidOption, "Give --dry-run or --preview, not both.")
	}
	if err := c.checkChunks(); err != nil {
		return err
	}
	if i := slices.IndexFunc(c.Volatile, func(name string) bool { return !definitions.IsTableField(name) }); i >= 0 {
		return Refuse(InvalidOption, "Write --volatile as table.field, such as session.token, not '%s'.", c.Volatile[i])
	}
	if c.usesHandles() {
		c.StdinTaken = cmp.Or(c.StdinTaken, "a caller that passes handles")
	}
	if c.StdinTaken != "" && c.tool.ReadsStdin {
		return Refuse(InvalidOption, "Tool '%s' reads the caller's standard input (`stdin: inherit`), which is taken by %s.", c.tool.ID, c.StdinTaken)
	}
	if c.parent == nil {
		if c.access, err = c.project.access(c.Account); err != nil {
			return err
		}
	} else if c.tool.Handler.Alone {
		return Refuse(InvalidOption, "Tool '%s' cannot be part of another call. Call it by itself.", c.tool.ID)
	}
	return cmp.Or(c.tool.Permission.Check(c.access, c.given), c.borrowRights(), c.checkReason(), c.checkHasPreview())
}

// checkHasPreview is for a call that is a preview, or is held to one.
func (c *call) checkHasPreview() error {
	if !c.Preview && c.Expect == nil {
		return nil
	} else if reason := c.tool.Writes(c.given).NoPreview; reason != "" {
		return c.noPreview(reason)
	}
	return nil
}

// admitAny is admit for a request whose inputs are yet to come. It also checks what the tool needs whatever they are.
func (c *call) admitAny() error {
	if err := c.admit(); err != nil {
		return err
	}
	return cmp.Or(c.tool.Permission.CheckAny(c.access), c.checkRequirements(true))
}

// prepare makes every remaining check but confirmation, and changes nothing.
func (c *call) prepare(ctx context.Context) error {
	checked, err := c.tool.Checker(c.Invoker.Name, c.usesHandles(), false).Check(c.given)
	if err != nil {
		return err
	}
	if c.Dir == "" {
		if c.Dir, err = os.Getwd(); err != nil {
			return Refuse(ExecutionFailed, "The working folder cannot be found: %w.", err)
		}
	}
	c.checked = validation.AbsolutePaths(c.tool.InputMap, checked, c.Dir).(map[string]any)

	inputs, err := c.loadInputs(ctx)
	if err != nil {
		return err
	}
	c.scope = placeholders.Scope{"inputs": inputs}
	if err := c.scope.CheckFields(c.tool.Message); err != nil {
		return err
	}
	if err := c.prepareHandler(ctx); err != nil {
		return c.blameTwin(err)
	}
	return c.checkAhead(ctx, inputs, new(bool))
}

func (c *call) prepareHandler(ctx context.Context) (err error) {
	c.job = job.Call{
		Access: c.acting(), Scope: c.scope, Arguments: c.Arguments, Ahead: c.job.Ahead, Secrets: c.secrets, MaxResult: c.resultLimit(),
		RunStep: c.runStep, Progress: c.Progress,
		Call: &handler.Call{
			Tool: c.tool.Original.Tool, Inputs: c.inputs(), Invoker: c.Invoker.Name, UID: c.acting().Account.UID,
			Root: c.project.Root(), Dir: c.Dir, Streams: c.Streams, Step: c.callTool,
		},
	}
	if stream := (*job.RowStream)(c.Rows); c.tool.Handler.Streams(c.tool.Tool, stream) {
		c.job.Stream, c.job.OutputView = stream, new(c.tool.View("", false, true))
	}
	if c.prepared, err = c.tool.Handler.Prepare(ctx, &c.job); err != nil {
		return err
	}
	return c.checkCountable()
}

// perform has the handler do its work, in the transaction that it needs, if any.
func (c *call) perform(ctx context.Context) (result *Result, err error) {
	if c.Chunks != nil {
		return c.performInChunks(ctx)
	}
	err = c.timed(ctx, func(ctx context.Context) (err error) {
		var preview *Preview
		if c.isTransactional() {
			preview, err = c.runTx(ctx, c.txOptions(c.inputs()), c.execute)
		} else if err = c.execute(ctx); c.Preview { // of a tool that does not modify
			preview = &Preview{Tables: source.TableCounts{}, WhyNot: history.NoChanges}
		}
		result, err = c.finish(ctx, preview, err)
		return err
	})
	return result, err
}

// execute checks the outputs too, so that bad ones stop the commit.
func (c *call) execute(ctx context.Context) (err error) {
	c.started = true
	isKept := c.tool.Operation.Modifies() || c.parent != nil // in the history, or in a plan
	if c.noteRights(); isKept && c.prepared.NamesHidden != nil && c.prepared.NamesHidden() {
		c.shared.mayHoldHidden.Store(true)
	}
	if c.tool.Steps != nil && c.isAtomic() && entities.LocksOf(ctx) == nil {
		if writes := c.tool.Writes(nil); writes.WritesLoaded != nil {
			ctx = entities.WithLocks(ctx, writes.MayWriteLoaded)
		}
	}
	if err := entities.Lock(ctx, c.access.Registry, c.tool.Original.InputMap, c.inputs()); err != nil {
		return err
	}
	c.reply, err = c.prepared.Run(ctx)
	_ = c.log.print(c.reply.Stdout) // a program's own output is within the limit
	if err != nil {
		return c.blameTwin(err)
	}
	if c.reply.Outputs, err = c.checkOutputs(ctx, c.reply.Outputs); err != nil || c.parent == nil {
		return err
	}
	return entities.Lock(ctx, c.access.Registry, c.tool.OutputMap, c.reply.Outputs)
}

// finish makes the result of a call whose transaction has ended with err.
func (c *call) finish(ctx context.Context, preview *Preview, err error) (*Result, error) {
	reply := &c.reply
	c.noteOutcome(err)
	if err != nil {
		_ = c.publishHandles(ctx, &Result{}) // those that its steps saved
		return nil, err
	}
	c.scope["steps"], c.scope["outputs"] = reply.Steps, reply.Outputs
	if c.job.HasStreamed() {
		reply.Outputs[c.Rows.Output] = []any{}
	}
	message := placeholders.Fill(c.tool.Message, func(p *definitions.Placeholder) string {
		if p.Path[0] != "inputs" { // a tool may hand a secret back
			return c.mask(c.scope.Shown(p))
		}
		return c.scope.Shown(p)
	})
	result := &Result{
		Message: cmp.Or(message, reply.Message, "Done."), Outputs: reply.Outputs, Stdout: c.log.printed(), Preview: preview, Saved: c.saved,
		Undo: reply.Undo, tool: c.tool, columns: reply.Columns, notes: reply.Notes, updates: reply.Updates,
	}
	if c.previews() && !c.importLine {
		result.showAsPreview(c.inBatch)
	}
	c.summary = result.Message
	if err := c.publishHandles(ctx, result); err != nil {
		return nil, err
	}
	// Handlers only estimate the size, so as to stop early.
	if limit := c.resultLimit(); limit > 0 && c.parent == nil && result.size() > limit {
		return nil, job.ErrResultTooLarge
	}
	return result.withCallsListed(), nil
}

// resultLimit is 0 for none. A tool that modifies has none, as a failure would hide that it has made its change.
func (c *call) resultLimit() int {
	if c.tool.Operation.Modifies() {
		return 0
	}
	return c.MaxResult
}

// timed does parts of a call within the time left, and classifies the first error. The time between two such calls, in
// which a person may be asked to confirm, does not count.
func (c *call) timed(ctx context.Context, parts ...func(context.Context) error) error {
	if limit := c.timeout(); limit > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, limit-c.elapsed, timeLimit(limit))
		defer cancel()
		defer func(start time.Time) { c.elapsed += time.Since(start) }(time.Now())
	}
	ctx = c.withLockWait(ctx)
	err := ctx.Err()
	for i := 0; i < len(parts) && err == nil; i++ {
		err = parts[i](ctx)
	}
	return c.classify(ctx, err)
}

// timeout is 0 for no limit. The request's and the project's cover the outermost call, and so its steps.
func (c *call) timeout() time.Duration {
	switch {
	case c.Timeout == nil && c.tool.Timeout != nil:
		return *c.tool.Timeout
	case c.depth > 0:
		return 0
	case c.Timeout != nil:
		return *c.Timeout
	}
	return c.project.catalog.Files.Settings.Timeout
}
