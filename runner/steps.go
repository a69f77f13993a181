package runner

import (
	"cmp"
	"context"
	"io"
	"strings"
	"sync"

	"toolctl/definitions"
	"toolctl/loaders"
	"toolctl/loaders/source"
	"toolctl/runner/internal/account"
	"toolctl/runner/internal/catalog"
	"toolctl/runner/internal/entities"
	"toolctl/runner/internal/job"
	"toolctl/runner/internal/placeholders"
	"toolctl/runner/internal/program"
	"toolctl/runner/internal/steps"
	"toolctl/runner/internal/twin"
)

// runStep runs a step of the manifest. One whose handler is written in it has this call's permission and inputs, which
// need no more checks.
func (c *call) runStep(ctx context.Context, step definitions.Step, scope placeholders.Scope) (job.Reply, error) {
	inputs := scope["inputs"].(map[string]any)
	if step.Inline == nil {
		return c.runInner(ctx, c.newStep(c.tool.Callee(step), inputs), (*call).run)
	}
	inner := c.newStep(c.tool.Callee(step), nil)
	inner.Invoker.Name, inner.scope, inner.checked = c.Invoker.Name, scope, inputs
	return c.runInner(ctx, inner, func(inner *call, ctx context.Context) (*Result, error) {
		if err := inner.timed(ctx, inner.prepareHandler); err != nil {
			return nil, err
		}
		return inner.perform(ctx)
	})
}

// callTool runs a step that a Go function has chosen.
func (c *call) callTool(ctx context.Context, id string, inputs map[string]any) (map[string]any, error) {
	tool, err := c.project.Tool(id)
	if err != nil {
		return nil, err
	}
	if err := c.tool.Original.MayCall(tool.Tool); err != nil {
		return nil, Refuse(InvalidDefinition, "%w", err)
	}
	if loaders.IsAtomic(ctx) { // the function may run steps concurrently, and a transaction takes one at a time
		c.log.stepping.Lock()
		defer c.log.stepping.Unlock()
	}
	reply, err := c.runInner(ctx, c.newStep(tool.tool, inputs), (*call).run)
	return reply.Outputs, err
}

func (c *call) runInner(ctx context.Context, inner *call, run func(*call, context.Context) (*Result, error)) (job.Reply, error) {
	if inner.depth > definitions.MaxStepDepth && inner.scope == nil {
		return job.Reply{}, Refuse(InvalidDefinition, catalog.TooDeep)
	}
	_, err := run(inner, ctx)
	if err := cmp.Or(c.log.print(inner.log.printed()), err); err != nil {
		return job.Reply{}, err
	}
	return inner.reply, nil
}

// newStep returns a call as the account that the tool runs as, with no invoker and no more confirmation.
func (c *call) newStep(tool *catalog.Tool, inputs map[string]any) *call {
	request := Request{Caller: c.Caller, Inputs: inputs, Dir: c.Dir, Timeout: c.Timeout, Streams: c.Streams, StdinTaken: c.StdinTaken}
	request.Invoker, request.applies = Invoker{}, c.applies
	if limit := c.resultLimit(); limit > 0 { // a step may read far more than the call returns
		request.MaxResult = max(limit, definitions.MaxOutputBytes)
	}
	if len(c.tool.Outputs) > 0 { // standard output is for those alone
		request.Stdout = cmp.Or(c.Stderr, io.Discard)
	}
	return &call{Request: request, project: c.project, tool: tool, parent: c, depth: c.depth + 1, access: c.acting(), recorder: c.recorder, shared: c.shared}
}

// borrowRights finds the account of the tool's `run.as`.
func (c *call) borrowRights() (err error) {
	if c.tool.RunAs != nil {
		c.lent, err = account.ByUID(c.project.catalog.Files.Settings, *c.tool.RunAs)
	}
	return err
}

// acting is the access with which the tool loads its entities and does its work. What the caller is shown goes by their own.
func (c *call) acting() entities.Access {
	access := c.access
	if c.lent != nil {
		access.Account, access.Caller = c.lent, cmp.Or(access.Caller, access.Account)
	}
	return access
}

func (c *call) outermost() *call {
	for c.parent != nil {
		c = c.parent
	}
	return c
}

// callLog gathers what outlasts a call's steps, or a batch's lines. A Go function may run steps concurrently.
type callLog struct {
	mutex       sync.Mutex
	stdout      *strings.Builder // where the result is data
	saved       []source.Change  // the committed changes to entities that arrived by a handle
	failedLines []int
	stepping    sync.Mutex // see callTool
}

func (l *callLog) print(text *string) error {
	if text == nil {
		return nil
	}
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.stdout = cmp.Or(l.stdout, &strings.Builder{})
	if l.stdout.Len()+len(*text) > definitions.MaxOutputBytes {
		return job.BadOutput("The steps printed more than the limit of 64 MiB.")
	}
	l.stdout.WriteString(*text)
	return nil
}

func (l *callLog) printed() *string {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.stdout == nil {
		return nil
	}
	return new(l.stdout.String())
}

func (l *callLog) addSaved(journal *source.Journal) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	for change := range journal.Changes() {
		if change.Handle != "" {
			l.saved = append(l.saved, change)
		}
	}
}

func (l *callLog) listSaved() []source.Change {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return l.saved
}

// checkAhead makes the checks that need not wait: what the tool needs of the machine, and the same and the
// permission for each step that is sure to run. Once any code has run, programs are not looked for, as it may have
// built them.
func (c *call) checkAhead(ctx context.Context, inputs map[string]any, codeHasRun *bool) error {
	if err := c.checkRequirements(!*codeHasRun); err != nil {
		return err
	}
	if c.tool.Program != nil {
		if err := program.CheckVariables(c.project.catalog.Files.Settings.Variables, c.tool.Program); err != nil {
			return err
		}
	}
	if c.tool.Program != nil && !*codeHasRun {
		if _, err := program.Locate(c.project.catalog.Files, c.tool.Program, c.Dir); err != nil {
			return err
		}
	}
	*codeHasRun = *codeHasRun || c.tool.Handler.RunsCode
	if c.tool.Steps == nil {
		return nil
	}
	for _, step := range c.tool.Steps.Calls {
		inner := c.newStep(c.tool.Callee(step), nil)
		if step.MayBeSkipped() {
			*codeHasRun = *codeHasRun || inner.tool.RunsCode
			continue
		}
		known := steps.KnownInputs(step, inputs)
		err := cmp.Or(inner.tool.Permission.Check(inner.access, known), inner.tool.Permission.CheckAny(inner.access), inner.borrowRights())
		if err == nil && inner.tool.IsTwin() {
			err = twin.Permit(inner.acting(), inner.tool.Original.Inputs, known)
		}
		if err == nil {
			err = inner.checkAhead(ctx, known, codeHasRun)
		}
		if err != nil {
			return steps.WouldFail(c.tool.ID, step, inner.classify(ctx, err))
		}
	}
	return nil
}

func (c *call) checkRequirements(withCommands bool) error {
	requires := c.tool.Requires
	if !withCommands {
		requires.Commands = nil
	}
	if unmet := c.project.catalog.Unmet(requires); unmet != "" {
		return Refuse(RequirementsUnmet, "Requirements unmet for tool '%s': %s", c.tool.ID, unmet)
	}
	return nil
}
