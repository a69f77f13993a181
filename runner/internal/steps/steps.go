// Package steps is the handler behind `steps`.
package steps

import (
	"context"
	"fmt"
	"maps"

	"toolctl/definitions"
	"toolctl/runner/handler"
	"toolctl/runner/internal/account"
	"toolctl/runner/internal/job"
	"toolctl/runner/internal/placeholders"
)

// Prepare checks what can be known of a call's steps before the first one runs.
func Prepare(_ context.Context, call *job.Call) (*job.Plan, error) {
	steps := call.Tool.Steps
	templates := steps.Outputs.Templates()
	for _, step := range steps.Calls {
		templates = append(templates, step.With.Templates()...)
	}
	return &job.Plan{Run: func(ctx context.Context) (job.Reply, error) {
		done := map[string]any{}
		scope := placeholders.Scope{"inputs": call.Inputs, "steps": done}
		for _, step := range steps.Calls {
			outputs, err := runStep(ctx, call, step, scope)
			if err != nil {
				return job.Reply{}, err
			}
			if outputs != nil && step.Name != "" {
				done[step.Name] = outputs
			}
		}
		outputs, err := fill(steps.Outputs, scope)
		if err != nil {
			return job.Reply{}, handler.Fail(category(err), "The steps are done, but their outputs cannot be used: %w", err)
		}
		return job.Reply{Outputs: outputs, Steps: done}, nil
	}}, call.Scope.CheckFields(templates...)
}

// runStep returns nil outputs for a step that is skipped.
func runStep(ctx context.Context, call *job.Call, step definitions.Step, scope placeholders.Scope) (map[string]any, error) {
	switch wanted, err := conditionsHold(step, scope); {
	case err != nil:
		return nil, stepFailed(step, err)
	case !wanted:
		return nil, nil
	case step.ForEach != nil:
		return runLoop(ctx, call, step, scope)
	}
	call.Progress(step, 0, 0)
	outputs, err := runOnce(ctx, call, step, scope)
	if err != nil {
		return nil, stepFailed(step, err)
	}
	return outputs, nil
}

func runLoop(ctx context.Context, call *job.Call, step definitions.Step, scope placeholders.Scope) (map[string]any, error) {
	list, err := scope.CheckedValue(step.ForEach)
	items, isList := list.([]any)
	if err == nil && list != nil && !isList {
		err = fmt.Errorf("`for_each` needs a list, and %s is not one.", step.ForEach)
	}
	if err != nil {
		return nil, stepFailed(step, err)
	}
	results := []any{}
	scope = maps.Clone(scope)
	for i, item := range items {
		scope[definitions.LoopItem] = item
		wanted, err := conditionsHold(step, scope)
		if wanted {
			call.Progress(step, i+1, len(items))
			var outputs map[string]any
			outputs, err = runOnce(ctx, call, step, scope)
			if step.Name != "" { // or nothing could read them
				results = append(results, outputs)
			}
		}
		if err != nil {
			return nil, failed(fmt.Sprintf("%s failed on item %d of %d: ", step, i+1, len(items)), err)
		}
	}
	return map[string]any{definitions.StepResults: results}, nil
}

func runOnce(ctx context.Context, call *job.Call, step definitions.Step, scope placeholders.Scope) (map[string]any, error) {
	with, err := fill(step.With, scope)
	if err != nil {
		return nil, err
	}
	if step.Inline == nil {
		return call.Step(ctx, step.Tool, with)
	}
	inputs := maps.Clone(call.Inputs)
	maps.DeleteFunc(inputs, func(name string, _ any) bool { // `with` wins even where its value is absent
		_, replaced := step.With.Members[name]
		return replaced
	})
	maps.Copy(inputs, with)
	scope = maps.Clone(scope)
	scope["inputs"] = inputs
	return call.Inline(ctx, step.Inline, scope)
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
