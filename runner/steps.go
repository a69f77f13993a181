package runner

import (
	"cmp"
	"context"
	"io"

	"toolctl/definitions"
	"toolctl/loaders"
	"toolctl/runner/internal/catalog"
	"toolctl/runner/internal/placeholders"
	"toolctl/runner/internal/program"
	"toolctl/runner/internal/steps"
	"toolctl/runner/internal/twin"
)

// step runs another tool for this call's handler.
func (c *call) step(ctx context.Context, id string, inputs map[string]any) (map[string]any, error) {
	tool, known := c.tool.Called[id]
	if !known { // a Go function chooses its steps as it runs
		found, err := c.project.Tool(id)
		if err != nil {
			return nil, err
		}
		if err := c.tool.Original.MayCall(found.Tool); err != nil {
			return nil, Refuse(InvalidDefinition, "%w", err)
		}
		tool = found.tool
	}
	if c.depth >= definitions.MaxStepDepth {
		return nil, Refuse(InvalidDefinition, catalog.TooDeep)
	}
	if loaders.IsAtomic(ctx) { // a Go function may run steps concurrently, and a transaction takes one at a time
		c.stepMutex.Lock()
		defer c.stepMutex.Unlock()
	}
	inner := c.newStep(tool, inputs)
	result, err := inner.run(ctx)
	return c.endStep(inner, result, err)
}

// inline runs a handler that is written in a step. Its permission and inputs are this call's, and need no more checks.
func (c *call) inline(ctx context.Context, tool *definitions.Tool, scope placeholders.Scope) (map[string]any, error) {
	inner := c.newStep(c.tool.Inline(tool), nil)
	inner.Invoker.Name, inner.scope = c.Invoker.Name, scope
	inner.checked = inner.inputs()
	var result *Result
	err := inner.timed(ctx, func(ctx context.Context) (err error) {
		if err = inner.makePlan(ctx); err == nil {
			result, err = inner.perform(ctx)
		}
		return err
	})
	return c.endStep(inner, result, err)
}

func (c *call) endStep(inner *call, result *Result, err error) (map[string]any, error) {
	if err := cmp.Or(c.log.add(inner.log.printed(), inner.log.listChanges()), err); err != nil {
		return nil, err
	}
	c.log.addOrders(result.columns)
	return result.Outputs, nil
}

// newStep returns a call as the same account, with no invoker and no more confirmation.
func (c *call) newStep(tool *catalog.Tool, inputs map[string]any) *call {
	request := Request{Caller: c.Caller, Inputs: inputs, Dir: c.Dir, Timeout: c.Timeout, Streams: c.Streams, StdinTaken: c.stdinTaken()}
	request.Invoker, request.Recording, request.MaxResult = Invoker{}, c.Recording, c.stepLimit()
	if len(c.tool.Outputs) > 0 { // standard output is for those alone
		request.Stdout = cmp.Or(c.Stderr, io.Discard)
	}
	return &call{Request: request, project: c.project, tool: tool, parent: c, depth: c.depth + 1, access: c.access}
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
		err := cmp.Or(inner.tool.Permission.Check(c.access, known), inner.tool.Permission.CheckAny(c.access))
		if err == nil && inner.tool.IsTwin() {
			err = twin.Permit(c.access, inner.tool.Original.Inputs, known)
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
