// Package steps is the handler behind `steps`.
package steps

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"toolctl/definitions"
	"toolctl/runner/handler"
	"toolctl/runner/internal/account"
	"toolctl/runner/internal/job"
	"toolctl/runner/internal/placeholders"
	"toolctl/runner/internal/toolbelt"
	"toolctl/validation"
)

// Prepare checks what can be known of a call's steps before the first one runs.
func Prepare(_ context.Context, call *job.Call) (*job.Prepared, error) {
	steps := call.Tool.Steps
	if call.Progress == nil {
		call.Progress = func(definitions.Step, int, int) {}
	}
	templates := steps.Outputs.Templates()
	for _, step := range steps.Calls {
		templates = append(templates, step.With.Templates()...)
	}
	return &job.Prepared{Run: func(ctx context.Context) (job.Reply, error) {
		done, columns := map[string]any{}, map[string]job.Columns{}
		scope := placeholders.Scope{"inputs": call.Inputs, "steps": done}
		for _, step := range steps.Calls {
			reply, err := runStep(ctx, call, step, scope)
			if err != nil {
				return job.Reply{}, err
			}
			if reply.Outputs != nil && step.Name != "" {
				done[step.Name], columns[step.Name] = reply.Outputs, reply.Columns
			}
		}
		outputs, err := fill(steps.Outputs, scope)
		if err != nil {
			return job.Reply{}, handler.Fail(category(err), "The steps are done, but their outputs cannot be used: %w", err)
		}
		return job.Reply{Outputs: outputs, Columns: passedColumns(steps.Outputs, columns), Steps: done}, nil
	}}, call.Scope.CheckFields(templates...)
}

// passedColumns keeps the column order of each output that is a step's rows, or one of them.
func passedColumns(outputs definitions.Expression, ofSteps map[string]job.Columns) job.Columns {
	columns := job.Columns{}
	for name, output := range outputs.Members {
		if p := output.Template.Alone(); p != nil && len(p.Path) > 2 && p.Path[0] == "steps" {
			for _, part := range p.Path[2:] { // those before may lead into a loop's results
				if order := ofSteps[p.Path[1]][part]; order != nil {
					columns[name] = order
				}
			}
		}
	}
	return columns
}

// runStep returns no outputs for a step that is skipped.
func runStep(ctx context.Context, call *job.Call, step definitions.Step, scope placeholders.Scope) (reply job.Reply, err error) {
	wanted, err := conditionsHold(step, scope)
	if wanted && step.ForEach != nil {
		return runLoop(ctx, call, step, scope)
	} else if wanted {
		call.Progress(step, 0, 0)
		reply, err = runOnce(ctx, call, step, scope)
	}
	if err != nil {
		return reply, stepFailed(step, err)
	}
	return reply, nil
}

func runLoop(ctx context.Context, call *job.Call, step definitions.Step, scope placeholders.Scope) (last job.Reply, err error) {
	list, err := scope.CheckedValue(step.ForEach)
	items, isList := list.([]any)
	if err == nil && list != nil && !isList {
		err = fmt.Errorf("`for_each` needs a list, and %s is not one.", step.ForEach)
	}
	if err != nil {
		return last, stepFailed(step, err)
	}
	results := []any{}
	scope = maps.Clone(scope)
	for i, item := range items {
		scope[definitions.LoopItem] = item
		wanted, err := conditionsHold(step, scope)
		if wanted {
			call.Progress(step, i+1, len(items))
			last, err = runOnce(ctx, call, step, scope)
			if step.IsUsed {
				results = append(results, last.Outputs)
			}
		}
		if err != nil {
			return last, failed(fmt.Sprintf("%s failed on item %d of %d: ", step, i+1, len(items)), err)
		}
	}
	return job.Reply{Outputs: map[string]any{definitions.StepResults: results}, Columns: last.Columns}, nil
}

func runOnce(ctx context.Context, call *job.Call, step definitions.Step, scope placeholders.Scope) (job.Reply, error) {
	inputs, err := fill(step.With, scope)
	if err := cmp.Or(err, checkConditionsPresent(step, scope)); err != nil {
		return job.Reply{}, err
	}
	for name, value := range call.Inputs {
		if _, replaced := step.With.Members[name]; step.Inline != nil && !replaced { // `with` wins even where its value is absent
			inputs[name] = value
		}
	}
	scope = maps.Clone(scope)
	scope["inputs"] = inputs
	return call.RunStep(ctx, step, scope)
}

// checkConditionsPresent keeps a write to many entities from losing a condition, as a value that is absent is otherwise left out.
func checkConditionsPresent(step definitions.Step, scope placeholders.Scope) error {
	for _, input := range toolbelt.ConditionInputs(step.Tool) {
		for _, p := range slices.Concat(step.With.Members[input].Templates()...).Placeholders() {
			if _, present := validation.Lookup(map[string]any(scope), p.Path); !present {
				return handler.Fail(handler.Input, "%s has no value, and without it the condition in `%s` would take in more. Give one, or skip the step with `if`.", p, input)
			}
		}
	}
	return nil
}

// WouldFail is the failure of a tool whose step was found, before the first one ran, to be unable to run.
func WouldFail(toolID string, step definitions.Step, err error) *handler.Failure {
	return failed(fmt.Sprintf("No step of '%s' ran. %s would fail: ", toolID, step), err)
}

// stepFailed makes any error of a step a failure of the whole, since the steps before it have run.
func stepFailed(step definitions.Step, err error) *handler.Failure {
	return failed(step.String()+" failed: ", err)
}

func failed(prefix string, err error) *handler.Failure {
	failure := job.Failed(prefix, err)
	failure.Category = category(err)
	if failure.Kind == handler.InvalidOutput {
		failure.Kind = handler.ToolFailed
	}
	return failure
}

func category(err error) handler.Category {
	if _, denied := err.(*account.Denied); denied { // a placeholder names a field that the account may not view
		return handler.Access
	}
	return handler.CategoryOf(err)
}
