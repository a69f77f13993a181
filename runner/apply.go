package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"toolctl/loaders/history"
	"toolctl/loaders/source"
	"toolctl/runner/handler"
	"toolctl/runner/internal/changes"
	"toolctl/runner/internal/plan"
	"toolctl/runner/internal/secrets"
	"toolctl/validation"
)

// Plan is a preview that Request.Plan has saved. Close it when it is no longer needed.
type Plan = plan.File

// ReadPlan reads a plan to its end, and checks that it is as it was written. Name is what messages call it. The error is a *Refusal.
func ReadPlan(name string, from io.Reader) (*Plan, error) {
	file, err := plan.Read(from)
	if err != nil {
		return nil, Refuse(InvalidOption, "%s cannot be used: %w.", name, err)
	}
	return file, nil
}

// Apply makes a plan's call again, and commits only if it does what the plan shows. It does so once, and is always recorded. The
// request gives the plan's secret inputs, and no others. The error is that of Run.
func (p *Project) Apply(ctx context.Context, file *Plan, request Request) (*Result, error) {
	tool, err := p.toolOf(file)
	if err != nil {
		return nil, err
	}
	given, err := withInputs(request.Inputs, request.Arguments)
	if err != nil {
		return nil, err
	}
	request.Inputs, request.Arguments, request.Reason = nil, slices.Concat(file.Arguments, given), cmp.Or(request.Reason, file.Reason)
	request.Preview, request.DryRun, request.Plan, request.applies = false, false, "", file
	request.Expect = &Preview{expected: &changes.Expected{Changes: changes.FromViews(file.Changes()), Gaps: file.Gaps(), Started: file.Made, IsPlan: true}}

	c := tool.newCall(request)
	checkOnce := func() error {
		return c.afterOtherApplies(ctx, func() error { return c.access.Sources.History().CheckPlan(ctx, file.Checksum) })
	}
	for _, check := range []func() error{c.admitAny, checkOnce, func() error { return c.checkSecretsGiven(given) }} {
		if err := check(); err != nil {
			return nil, c.classify(ctx, err)
		}
	}
	result, err := tool.runPlan(ctx, request)
	if refusal, refused := err.(*Refusal); refused && refusal.Type == InvalidInput && !file.IsSecretAtFault(refusal.Violations) {
		err = cmp.Or(c.classify(ctx, checkOnce()), stale(refusal.Violations.Error())) // another run may have applied it meanwhile
	}
	return result, err
}

// toolOf returns the tool of a plan, if that is for this environment and not too old.
func (p *Project) toolOf(file *Plan) (tool *Tool, err error) {
	switch keep, here := p.catalog.Files.Settings.History.Keep, p.Environment().Name; {
	case p.Root() == "":
		return nil, noProject()
	case file.Environment == "" && here != "":
		return nil, Refuse(InvalidOption, "The plan was made in no environment, so it is not for '%s'. Make one there.", here)
	case file.Environment != here:
		return nil, Refuse(InvalidOption, "The plan is for the environment '%s'. Add --env=%[1]s.", file.Environment)
	case keep != 0 && time.Since(file.Made) > keep:
		return nil, Refuse(InvalidOption, "The plan is older than the history's `keep`, so nothing may show that it has been applied. If it has not, make a new one.")
	case file.Kind == plan.Undo:
		return p.Undo()
	}
	if tool, err = p.Tool(file.Tool); err == nil && !tool.Operation.Modifies() {
		return nil, stale("Tool '" + tool.ID + "' no longer modifies.")
	}
	return tool, err
}

// checkSecretsGiven takes the arguments that are not the plan's own.
func (c *call) checkSecretsGiven(arguments []validation.Argument) error {
	given, err := validation.Assemble(c.tool.InputMap, arguments)
	var missing validation.Violations
	for _, path := range c.applies.Secret {
		if !secrets.RemovePath(given, strings.Split(path, ".")) {
			missing = missing.Add(validation.Violate(path, "The plan leaves out this secret. Give it again, as in %s@=FILE.", path)...)
		}
	}
	if err == nil && len(given) > 0 {
		err = Refuse(InvalidOption, "The input '%s' is no secret that the plan leaves out, so it cannot be given now.", slices.Min(slices.Collect(maps.Keys(given))))
	}
	return cmp.Or(err, missing.Err())
}

// runPlan gives a batch one result, as a call has.
func (t *Tool) runPlan(ctx context.Context, request Request) (*Result, error) {
	file := request.applies
	message := "Applied the plan: " + file.Counts.String() + "."
	if file.Kind != plan.Batch && file.Kind != plan.Import {
		result, err := t.Run(ctx, request)
		if err == nil && result.Undo == nil {
			result.Message = message
		}
		return result, err
	}
	var first *Outcome
	b := Batch{Request: request, Commit: CommitAll, Finite: true}
	b.Lines = source.Map(file.Lines(), func(line plan.Line) Line {
		return Line{Number: line.Number, Arguments: line.Arguments, Size: line.Size}
	})
	b.Report = func(outcomes []Outcome) error {
		if i := slices.IndexFunc(outcomes, func(outcome Outcome) bool { return outcome.Err != nil }); i >= 0 && first == nil {
			first = new(outcomes[i])
		}
		return nil
	}
	if file.Kind == plan.Import {
		b.Import = &Import{Prune: file.Prune}
	}
	result, err := t.RunBatch(ctx, b)
	if failure, ran := err.(*handler.Failure); ran && failure.RolledBack && errors.Is(err, ErrLinesFailed) && first != nil {
		failure.Message = fmt.Sprintf("The plan was not applied, as line %d of its batch now fails: %v", first.Line.Number, first.Err)
		failure.Category = handler.CategoryOf(first.Err)
	}
	if err != nil {
		return nil, err
	}
	return &Result{Message: message, Outputs: map[string]any{}, Recorded: result.Recorded, tool: t.tool}, nil
}

// checkAsPlanned is checkAsPreviewed, where only what the plan itself says counts.
func (c *call) checkAsPlanned(held changes.Held) error {
	held.Volatile = c.applies.Volatile
	if difference, err := c.Expect.expected.Difference(held); err != nil {
		return err
	} else if difference != "" {
		return stale(difference)
	}
	if c.applies.WhyNot != "" || held.Journal.Gaps() == nil && c.access.Sources.History().Key.CanSeal() {
		return nil
	}
	listing, err := changes.List(c.access, held.Journal, nil)
	if err == nil && IsWorthSaying(listing.WhyNot) {
		return handler.Fail(handler.Input, "The plan says that it can be undone, and this run could not be: %s.", listing.WhyNot)
	}
	return err
}

func stale(difference string) error {
	failure := handler.Fail(handler.Input, "The plan is stale, as the run would no longer do what it shows. %s Make a new one.", difference)
	failure.RolledBack = true
	return failure
}

// afterOtherApplies tries again for as long as another run is applying the call's plan, since that one may yet fail.
func (c *call) afterOtherApplies(ctx context.Context, try func() error) error {
	const interval, triesBeforeNotice = 100 * time.Millisecond, 10
	for tries := 1; ; tries++ {
		err := try()
		taken, isTaken := errors.AsType[*history.PlanTaken](err)
		if !isTaken || !taken.Running {
			return err
		} else if tries == triesBeforeNotice && c.Waiting != nil {
			c.Waiting(taken.Error() + " Waiting for it to end.")
		}
		select {
		case <-time.After(interval):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}
