package runner

import (
	"context"
	"errors"

	"toolctl/loaders"
	"toolctl/loaders/history"
	"toolctl/runner/handler"
	"toolctl/runner/internal/entities"
	"toolctl/runner/internal/job"
	"toolctl/runner/internal/recording"
	"toolctl/runner/internal/secrets"
	"toolctl/validation"
)

// startsRecording reports whether the call is a run of its own. An undo always is, or nothing would say that it was made.
func (c *call) startsRecording() bool {
	wanted := c.project.HistoryIsOn() || c.plan != nil && c.plan.Undoes != 0
	return wanted && c.Recording == nil && c.parent == nil && !c.inBatch && !c.DryRun && !c.Preview && c.tool.Operation.Modifies()
}

func (c *call) startRecording(ctx context.Context) error {
	run := history.Run{Tool: c.tool.ID, Inputs: c.shownInputs()}
	run.UID, run.Invoker, run.Reason = c.access.Account.UID, c.Invoker.Name, c.mask(c.Reason)
	if c.plan == nil { // a batch's inputs are not checked yet
		run.Reason = secrets.Mask(c.Reason, c.inputsWithSecrets(), c.given)
	}
	if c.plan != nil {
		run.Undoes = c.plan.Undoes
	}
	run.Touched = c.inputTypes()
	recorder, err := recording.Start(ctx, c.access.Sources.History(), run)
	if err != nil && ctx.Err() != nil {
		return c.classify(ctx, err)
	} else if err != nil {
		return Refuse(ExecutionFailed, "Tool '%s' was not run, as it cannot be recorded in the history. %w", c.tool.ID, err)
	}
	c.Recording = &Recording{recorder, c.project}
	return nil
}

// recorded does the work of a call, as a run of its own if it is one. Work returns what to record as its message.
func (c *call) recorded(ctx context.Context, work func() (message string, err error)) (Recorded, error) {
	if !c.startsRecording() {
		_, err := work()
		return Recorded{}, err
	}
	if err := c.startRecording(ctx); err != nil {
		return Recorded{}, err
	}
	message, err := work()
	if err == nil {
		return c.Recording.Finish(ctx, true, message), nil
	}
	failure, ran := err.(*handler.Failure)
	if !ran && c.Recording.Drop(ctx) {
		return Recorded{}, err
	}
	if recorded := c.Recording.Finish(ctx, false, err.Error()); ran {
		failure.Recorded = recorded
	}
	return Recorded{}, err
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

// changed takes a change as a handler makes it. A preview, and a run that is held to one, need them all in memory.
func (c *call) changed(change entities.Change) {
	if c.Preview || c.Expect != nil {
		_ = c.log.add(nil, []entities.Change{change})
	} else if c.Recording != nil {
		c.pending.Add(c.access, change)
	}
}

// record tells the history what the call has done, once its handler has ended with these outputs or this error.
func (c *call) record(ctx context.Context, outputs map[string]any, err error) {
	if c.Recording == nil || c.previews() {
		return
	}
	recorder := c.Recording.recorder
	for _, entityType := range c.inputTypes() {
		recorder.Touch(entityType)
	}
	if !c.tool.IsEntityTool() {
		for _, entity := range validation.Entities(c.tool.OutputMap, outputs) {
			recorder.Touch(entity.Type)
		}
	}
	if _, notStarted := errors.AsType[*job.NotStarted](err); c.tool.Handler.RunsCode && c.tool.Operation.Modifies() && !notStarted {
		recorder.MarkIrreversible("it ran a program or a Go function, whose changes are not recorded")
	}
	if err == nil && c.isTransactional() && !c.inBatch && !loaders.IsAtomic(ctx) { // or else another call commits them
		recorder.Commit(ctx, &c.pending)
		c.recordChanges(ctx)
	}
}

// recordChanges is for a call whose changes have been committed.
func (c *call) recordChanges(ctx context.Context) {
	if c.Recording != nil {
		c.Recording.recorder.Add(ctx, c.access, c.log.listChanges())
	}
}

// recordFailure notes writes that the history cannot know of.
func (c *call) recordFailure(unknown, kept bool) {
	switch {
	case c.Recording == nil:
	case unknown:
		c.Recording.recorder.MarkUnknown()
	case kept:
		c.Recording.recorder.MarkIrreversible("a write that failed could not be rolled back, and is not recorded")
	}
}
