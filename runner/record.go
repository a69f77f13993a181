package runner

import (
	"cmp"
	"context"
	"slices"

	"toolctl/definitions"
	"toolctl/definitions/jsonvalue"
	"toolctl/loaders/history"
	"toolctl/runner/handler"
	"toolctl/runner/internal/job"
	"toolctl/runner/internal/runs"
	"toolctl/validation"
)

// Reasons why a run cannot be undone.
const (
	historyOff = "the history is off"
	ranCode    = "it ran a program or a Go function, whose changes are not recorded"
)

// isRecorded holds for an undo and a plan in any case, or nothing would say that they were made.
func (c *call) isRecorded() bool {
	return c.project.HistoryIsOn() || c.undoes() != nil || c.applies != nil || c.Plan != ""
}

// undoes returns the runs that the call takes back, oldest first.
func (c *call) undoes() []*history.Run { return cmp.Or(c.prepared, &job.Prepared{}).Undoes }

// withHistory does the work of a call or a batch as a run of its own, if it is one. Work returns what to record as its
// message, or "" to record its error.
func (c *call) withHistory(ctx context.Context, work func() (message string, err error)) (Recorded, error) {
	if !c.isRecorded() || c.parent != nil || c.recorder != nil || c.DryRun || c.Preview || !c.tool.Operation.Modifies() {
		_, err := work()
		return Recorded{}, err
	}
	var run history.Run
	for _, undone := range c.undoes() {
		run.Undid = append(run.Undid, undone.ID)
		run.Merge(history.Summary{Permissions: undone.Permissions, Lent: undone.Lent, OwnRights: undone.OwnRights || undone.Lent == nil})
	}
	if c.applies != nil {
		run.Plan = c.applies.Checksum
	}
	run.Tool, run.Inputs, run.Touched, run.RunsCode = c.tool.ID, c.shownInputs(), c.inputTypes(), c.tool.RunsCode
	run.UID, run.Invoker, run.Reason = c.access.Account.UID, c.Invoker.Name, c.mask(c.Reason)
	inputs := run.Inputs
	run.Inputs = c.withoutRawSQL(inputs)
	err := c.afterOtherApplies(ctx, func() (err error) {
		c.recorder, err = runs.Start(ctx, c.access.Registry, run)
		return err
	})
	if err != nil && (ctx.Err() != nil || is[*history.PlanTaken](err)) {
		return Recorded{}, c.classify(ctx, err)
	} else if err != nil {
		return Recorded{}, Refuse(ExecutionFailed, "Tool '%s' was not run, as it cannot be recorded in the history. %w", c.tool.ID, err)
	}
	message, err := work()
	failure, ran := err.(*handler.Failure)
	if (!c.started || err != nil && !ran) && c.recorder.Drop(ctx) {
		return Recorded{}, err
	}
	if message == "" && err != nil {
		message = err.Error()
	}
	if c.tool.Handler.RawSQL != nil && !c.mayHoldHidden(err) {
		c.recorder.ReplaceInputs(inputs)
	} else if c.tool.Handler.RawSQL != nil && err != nil {
		message = "It failed. The message is not kept, as it may quote a hidden value."
	}
	var notRestored []string
	if err == nil && c.reply.Undo != nil {
		notRestored = c.reply.Undo.NotRestored
	}
	recorded := c.recorder.End(ctx, err == nil, message, notRestored)
	if ran {
		failure.Recorded = recorded
	}
	return recorded, err
}

// withoutRawSQL masks the inputs that only the run can show to hold no hidden value.
func (c *call) withoutRawSQL(inputs jsonvalue.Object) jsonvalue.Object {
	masked := slices.Clone(inputs)
	for i, input := range masked {
		if slices.Contains(c.tool.Handler.RawSQL, input.Name) {
			masked[i].Value = validation.Mask
		}
	}
	return masked
}

// mayHoldHidden is for a run of raw SQL that has ended with err. One that failed has no rows to go by, and may have misspelt the
// name of a hidden column.
func (c *call) mayHoldHidden(err error) bool {
	if c.shared.mayHoldHidden.Load() || err == nil {
		return c.shared.mayHoldHidden.Load()
	}
	types, _ := c.access.Project.EntityTypes()
	return slices.ContainsFunc(types, func(t *definitions.EntityType) bool { return t.Table != "" && t.Hidden != nil })
}

// inputTypes returns the entity types that the call's inputs name.
func (c *call) inputTypes() []string {
	var types history.Summary
	if c.tool.IsEntityTool() {
		_, subject, _ := c.tool.Permission.Subject(c.given)
		types.Touch(subject)
	}
	for _, entity := range c.inputEntities() {
		types.Touch(entity.Type)
	}
	return types.Touched
}

// noteRights tells the history which permissions it will take to undo the writes of a handler that is about to run, where
// its rows will not show that. An inline step has those of its tool.
func (c *call) noteRights() {
	if c.recorder == nil || c.tool.Steps != nil || !c.tool.Operation.Modifies() {
		return
	}
	notes := history.Summary{OwnRights: c.parent != nil}
	for outer := c; outer != nil; outer = outer.parent {
		if outer.lent != nil {
			notes = history.Summary{Lent: outer.tool.Original.Permission.Names}
		}
	}
	owner := c
	if c.parent != nil && c.parent.tool.Original.ID == c.tool.ID {
		owner = c.parent
	}
	if c.tool.RunsSQL() {
		notes.Permissions = owner.tool.Original.Permission.Named(c.access.Registry, c.inputs())
	}
	c.recorder.Note(notes, false)
}

// noteOutcome tells the history what no journal shows, once the call's handler has ended with err.
func (c *call) noteOutcome(err error) {
	if c.recorder == nil || !c.started {
		return
	}
	notes := history.Summary{Touched: c.inputTypes()}
	if !c.tool.IsEntityTool() && err == nil {
		for _, entity := range validation.Entities(c.tool.OutputMap, c.reply.Outputs) {
			notes.Touch(entity.Type)
		}
	}
	if c.tool.Handler.RunsCode && c.tool.Operation.Modifies() && !is[*job.NotStarted](err) {
		notes.Irreversible = ranCode
	}
	c.recorder.Note(notes, false)
}
