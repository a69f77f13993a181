package runner

import (
	"context"

	"toolctl/definitions"
	"toolctl/runner/handler"
	"toolctl/runner/internal/cmdline"
	"toolctl/validation"
)

// Proposal is a call that has passed every check, and waits to be confirmed.
type Proposal struct {
	Tool        *definitions.Tool
	Environment string // empty if there is none

	// Inputs are as they are printed: secrets are masked, and entities are references. For a batch they are those
	// that its lines share.
	Inputs   definitions.Object
	Subjects []*definitions.Entity // the entities that the tool will get

	// Preview is nil if the call has none. Once it has succeeded, the call is held to it, as by Request.Expect.
	Preview func(context.Context) (*Result, error)

	call *call
}

// NeedsConfirmation reports whether the tool is destructive, or modifies in a protected environment.
func (t *Tool) NeedsConfirmation() bool { return t.project.needsConfirmation(t.Tool) }

func (p *Project) needsConfirmation(tool *definitions.Tool) bool {
	return tool.Destructive || tool.Operation.Modifies() && p.Environment().Protected
}

// CanPreview reports whether the tool modifies, and nothing in the manifests or the request rules out a preview.
func (t *Tool) CanPreview(request Request) bool {
	request.Preview = true
	return t.Operation.Modifies() && t.newCall(request).admit() == nil
}

// confirm asks, if the call needs it. Other calls may use its handles meanwhile, as a person can take any time.
func (c *call) confirm(ctx context.Context) error {
	needed := c.project.needsConfirmation(c.tool.Tool) || c.ApproveWrites && c.tool.Operation.Modifies()
	if !needed || c.Preview || c.Approve == nil && c.Confirm == nil {
		return nil
	}
	hadHandles := c.unlockHandles()
	if err := c.ask(ctx); err != nil || !hadHandles {
		return err
	}
	return c.timed(ctx, c.relockHandles)
}

func (c *call) ask(ctx context.Context) (err error) {
	if c.Approve != nil {
		err = c.Approve(ctx, c.proposal())
	} else {
		err = c.Confirm(ctx, c.inputEntities())
	}
	if err != nil && !is[*Refusal](err) && !is[*handler.Failure](err) {
		return Refuse(ConfirmationRequired, "%w", err)
	}
	return err
}

// shownInputs returns the inputs as they are printed and recorded.
func (c *call) shownInputs() definitions.Object {
	definition, inputs := c.tool.InputMap, c.inputs()
	if c.plan == nil { // a batch's inputs are checked line by line
		inputs = cmdline.WithoutSecrets(definition, validation.Coerce(definition, c.given).(map[string]any))
	} else if c.tool.IsTwin() {
		inputs = c.checked
	}
	return validation.Shown(definition, c.masked(inputs)).(definitions.Object)
}

func (c *call) proposal() *Proposal {
	proposal := &Proposal{
		Tool: c.tool.Tool, Environment: c.project.Environment().Name, Inputs: c.shownInputs(), Subjects: c.inputEntities(), call: c,
	}
	if c.plan != nil && !c.tool.ReadsStdin && c.tool.Writes(c.inputs()).NoPreview == "" {
		proposal.Preview = c.previewPlan
	}
	return proposal
}

// previewPlan previews the very plan that is waiting to run, and leaves the call as it was, but for what it expects.
func (c *call) previewPlan(ctx context.Context) (result *Result, err error) {
	elapsed := c.elapsed
	c.Preview = true
	err = c.timed(ctx, func(ctx context.Context) (err error) {
		result, err = c.perform(ctx)
		return err
	})
	c.Preview, c.started, c.elapsed, c.log = false, false, elapsed, callLog{}
	if err == nil {
		c.Expect = result.Preview
	}
	return result, err
}
