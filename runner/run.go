package runner

import (
	"cmp"
	"context"
	"os"
	"sync"
	"time"

	"toolctl/definitions"
	"toolctl/loaders"
	"toolctl/runner/handler"
	"toolctl/runner/internal/catalog"
	"toolctl/runner/internal/entities"
	"toolctl/runner/internal/job"
	"toolctl/runner/internal/placeholders"
	"toolctl/runner/internal/recording"
	"toolctl/validation"
)

// call is one run of a tool, and what is known of it so far.
type call struct {
	Request
	project *Project
	tool    *catalog.Tool
	parent  *call // the one that it is a step of
	depth   int   // how many calls this one is a step of
	access  entities.Access
	inBatch bool // it is a batch that runs in one transaction, or a line that shares one with others
	ahead   bool // see Tool.Prepare

	given     map[string]any     // the inputs as they were given
	checked   map[string]any     // coerced and validated
	scope     placeholders.Scope // what the handler's templates see: the inputs, with their entities loaded
	plan      *job.Plan
	streamed  *checkedRows // nil unless rows may go straight to the caller
	unlock    func()       // nil unless it has locked its handles
	started   bool
	elapsed   time.Duration // towards its timeout
	log       callLog
	pending   recording.Pending // see changed
	summary   string            // the result's message, with no word of handles
	stepMutex sync.Mutex        // see step
}

// run is the one sequence that every call follows.
func (c *call) run(ctx context.Context) (result *Result, err error) {
	if c.OneOfMany && c.tool.IsEntityTool() && (c.DryRun || !c.tool.Operation.Modifies()) {
		ctx = loaders.WithRecentSchema(ctx)
	}
	if c.plan == nil { // or else a batch has prepared it ahead
		defer c.unlockHandles()
		if err := c.begin(ctx); err != nil {
			return nil, err
		}
	}
	if c.DryRun {
		return c.dryRun(), nil
	}
	if err := c.confirm(ctx); err != nil {
		return nil, c.classify(ctx, err)
	}
	recorded, err := c.recorded(ctx, func() (string, error) {
		err := c.timed(ctx, func(ctx context.Context) (err error) {
			result, err = c.perform(ctx)
			return err
		})
		return c.summary, err
	})
	if err != nil {
		return nil, err
	}
	result.Recorded = recorded
	if recorded.Incomplete != "" {
		result.Message += "\n" + recorded.Incomplete
	}
	return result, nil
}

// begin admits and prepares the call, and leaves its handles locked.
func (c *call) begin(ctx context.Context) error {
	if err := c.admit(); err != nil {
		return c.classify(ctx, err)
	}
	return c.timed(ctx, func(ctx context.Context) error {
		if err := c.lockHandles(ctx); err != nil {
			return err
		}
		return c.prepare(ctx)
	})
}

// admit makes the checks that come before any input is validated: options, account and permission.
func (c *call) admit() (err error) {
	if err := c.assemble(); err != nil {
		return err
	}
	if c.DryRun && c.Preview {
		return Refuse(InvalidOption, "Give --dry-run or --preview, not both.")
	}
	if taken := c.stdinTaken(); taken != "" && c.tool.ReadsStdin {
		return Refuse(InvalidOption, "Tool '%s' reads the caller's standard input (`stdin: inherit`), which is taken by %s.", c.tool.ID, taken)
	}
	if c.access, err = c.project.access(c.Account); err != nil {
		return err
	}
	if err := c.tool.Permission.Check(c.access, c.given); err != nil || !c.Preview && c.Expect == nil {
		return err
	}
	if reason := c.tool.Writes(c.given).NoPreview; reason != "" {
		return c.noPreview(reason)
	}
	return nil
}

func (c *call) assemble() (err error) {
	if c.Inputs != nil {
		inputs, err := validation.FromGo(c.Inputs)
		if err != nil {
			return Refuse(InvalidOption, "An input cannot be used: %w.", err)
		}
		c.Arguments = append([]validation.Argument{validation.Members(inputs)}, c.Arguments...)
	}
	c.given, err = validation.Assemble(c.tool.InputMap, c.Arguments)
	return err
}

func (c *call) stdinTaken() string {
	if c.usesHandles() {
		return cmp.Or(c.StdinTaken, "a caller that passes handles")
	}
	return c.StdinTaken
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
	if err := c.makePlan(ctx); err != nil {
		return c.blameTwin(err)
	}
	return c.checkAhead(ctx, inputs, new(bool))
}

func (c *call) inputs() map[string]any {
	inputs, _ := c.scope["inputs"].(map[string]any)
	return inputs
}

func (c *call) makePlan(ctx context.Context) (err error) {
	progress := c.Progress
	if progress == nil {
		progress = func(definitions.Step, int, int) {}
	}
	c.plan, err = c.tool.Handler.Prepare(ctx, &job.Call{
		Access: c.access, Scope: c.scope, Arguments: c.Arguments, Inline: c.inline, Progress: progress, Stream: c.newRowStream(), Ahead: c.ahead,
		Recorded: c.Recording != nil || c.startsRecording(), Changed: c.changed, MaxResult: c.resultLimit(),
		Call: &handler.Call{
			Tool: c.tool.Original.Tool, Inputs: c.inputs(), Invoker: c.Invoker.Name, UID: c.access.Account.UID,
			Root: c.project.Root(), Dir: c.Dir, Streams: c.Streams, Step: c.step,
		},
	})
	return err
}

func (c *call) dryRun() *Result {
	return &Result{
		Message: "Every check passed. Nothing was run.", DryRun: true, Command: c.plan.Command, tool: c.tool,
		Inputs: c.masked(c.checked),
	}
}

// perform runs the plan and checks its outputs. Where there is a transaction, only then does it commit.
func (c *call) perform(ctx context.Context) (result *Result, err error) {
	c.started = true
	var reply job.Reply
	defer c.pending.Close()
	result = &Result{tool: c.tool}
	result.Preview, err = c.transact(ctx, func(ctx context.Context) (err error) {
		if ctx, err = c.lockInputs(ctx); err != nil {
			return err
		}
		if reply, err = c.plan.Run(ctx); err != nil {
			_ = c.log.add(reply.Stdout, nil)
			return c.blameTwin(err)
		}
		_ = c.log.add(reply.Stdout, c.withMask(reply.Changes)) // a program's own output is within the limit
		if result.Outputs, err = c.checkOutputs(ctx, reply.Outputs); err == nil {
			err = c.lockOutputs(ctx, result.Outputs)
		}
		return cmp.Or(err, c.pending.Err())
	})
	c.record(ctx, result.Outputs, err)
	if err != nil {
		if c.isTransactional() {
			c.log.dropChanges()
		}
		_ = c.publishHandles(ctx, &Result{}) // those that its steps saved
		return nil, err
	}
	c.scope["steps"], c.scope["outputs"] = reply.Steps, result.Outputs
	result.columns, result.Notes, result.Updates = reply.Columns, reply.Notes, reply.Updates
	if orders := c.log.listOrders(); orders != nil {
		result.columns = inheritColumns(result.Outputs, orders)
	}
	if c.streamed != nil && c.streamed.count > 0 {
		result.Outputs[c.Rows.Output] = []any{}
	}
	result.Message, result.Stdout = cmp.Or(c.message(), reply.Message, "Done."), c.log.printed()
	if c.previews() { // the tool's own message would say that it was done
		result.Message, result.Outputs = c.previewMessage(), c.withoutHiddenLabels(result.Outputs)
	}
	c.summary = result.Message
	if err := c.publishHandles(ctx, result); err != nil {
		return nil, err
	}
	return result, c.checkSize(result)
}

// message fills in the manifest's message, if it has one.
func (c *call) message() string {
	return placeholders.Fill(c.tool.Message, func(p *definitions.Placeholder) string {
		text := c.scope.Shown(p)
		if p.Path[0] != "inputs" { // a tool may hand a secret back
			return c.mask(text)
		}
		return text
	})
}
