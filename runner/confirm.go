package runner

import (
	"context"

	"toolctl/definitions"
	"toolctl/definitions/jsonvalue"
	"toolctl/runner/handler"
	"toolctl/runner/internal/cmdline"
	"toolctl/runner/internal/runs"
	"toolctl/validation"
)

// Proposal is a call that has passed every check, and waits to be confirmed.
type Proposal struct {
	Tool        *definitions.Tool
	Environment string // empty if there is none
	Destructive bool   // the tool is, it is an import that prunes, or it applies a plan
	Reason      string

	// Inputs are as they are printed: secrets are masked, and entities are references. For a batch they are those
	// that its lines share.
	Inputs   jsonvalue.Object
	Subjects []*definitions.Entity // the entities that the tool will get
	// NoUndo says why the run could not be undone, as the end of a sentence. It is empty unless that is known without a preview.
	NoUndo string

	// Preview is nil if the call has none. Once it has succeeded, the call is held to it, as by Request.Expect. It fails if the
	// call would break the policy.
	Preview func(context.Context) (*Result, error)
	// PreviewBatch takes its place for a batch, whose Report gets the lines. The batch is held to it even if some fail.
	PreviewBatch func(context.Context) (BatchResult, error)

	call *call
}

// Undoes returns the IDs of the runs that the call takes back, oldest first.
func (p *Proposal) Undoes() (ids []string) {
	for _, run := range p.call.undoes() {
		ids = append(ids, runs.FormatID(run.ID))
	}
	return ids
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
	needed := c.project.needsConfirmation(c.tool.Tool) || c.prunes || c.applies != nil || c.ApproveWrites && c.tool.Operation.Modifies()
	if !needed || c.Preview || c.DryRun || c.Approve == nil {
		return nil
	}
	hadHandles := c.unlockHandles()
	switch err := c.Approve(ctx, c.proposal()); {
	case err != nil && !is[*Refusal](err) && !is[*handler.Failure](err):
		return Refuse(ConfirmationRequired, "%w", err)
	case err != nil || !hadHandles:
		return err
	}
	return c.timed(ctx, c.lockHandles, c.checkHandlesUnchanged)
}

// shownInputs returns the inputs as they are printed and recorded.
func (c *call) shownInputs() jsonvalue.Object {
	definition, inputs := c.tool.InputMap, c.inputs()
	if c.prepared == nil { // a batch's inputs are checked line by line
		inputs = cmdline.WithoutSecrets(definition, validation.Coerce(definition, c.given).(map[string]any))
	} else if c.tool.IsTwin() {
		inputs = c.checked
	}
	if inputs = c.masked(inputs); c.tool.Base != nil {
		definition, inputs = c.tool.Base.InputMap, listCalls(definition, inputs)
	}
	return validation.Shown(definition, inputs).(jsonvalue.Object)
}

func (c *call) proposal() *Proposal {
	proposal := &Proposal{
		Tool: c.tool.Tool, Environment: c.project.Environment().Name, Inputs: c.shownInputs(), Subjects: c.subjects(), call: c,
		Destructive: c.tool.Destructive || c.prunes || c.applies != nil, Reason: c.mask(c.Reason), NoUndo: c.tool.Writes(c.knownInputs()).NoUndo,
	}
	if !c.isRecorded() {
		proposal.NoUndo = historyOff
	}
	if c.applies != nil { // which is held to its plan
		return proposal
	}
	if c.prepared != nil && !c.tool.ReadsStdin && c.tool.Writes(c.inputs()).NoPreview == "" {
		proposal.Preview = c.previewPrepared
	} else if c.prepared == nil && c.tool.Writes(c.given).NoPreview == "" {
		proposal.PreviewBatch = c.previewBatch
	}
	return proposal
}

// subjects has only the type and the ID of an entity that the tool has loaded with rights that the caller lacks.
func (c *call) subjects() []*definitions.Entity {
	subjects := c.inputEntities()
	for i, entity := range subjects {
		if c.lent != nil && !entity.IsNew() && !c.access.MayView(entity.Type) {
			subjects[i] = &definitions.Entity{Type: entity.Type, ID: entity.ID, Label: entity.ID, Redacted: true}
		}
	}
	return subjects
}

// previewPrepared previews the very work that is waiting, and leaves the call as it was, but for what it expects.
func (c *call) previewPrepared(ctx context.Context) (*Result, error) {
	elapsed, expect := c.elapsed, c.Expect
	c.Preview, c.Expect = true, nil
	result, err := c.perform(ctx)
	if err == nil && result.Preview.breach != "" { // which nobody need be asked about
		result, err = nil, c.classify(ctx, result.Preview.breach.Err())
	}
	c.Preview, c.Expect, c.started, c.elapsed, c.summary, c.log = false, expect, false, elapsed, "", callLog{}
	if err == nil && c.Chunks == nil {
		c.Expect = result.Preview
	}
	return result, err
}
