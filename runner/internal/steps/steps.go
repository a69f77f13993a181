// Package steps is the handler behind `steps`.
package steps

import (
	"context"
	"slices"

	"toolctl/definitions"
	"toolctl/runner/handler"
	"toolctl/runner/internal/account"
	"toolctl/runner/internal/job"
	"toolctl/runner/internal/placeholders"
	"toolctl/validation"
)

// Prepare checks what can be known of a call's steps before the first one runs.
func Prepare(_ context.Context, call *job.Call) (*job.Plan, error) {
	steps := call.Tool.Steps
	done := map[string]any{}
	scope := placeholders.Scope{"inputs": call.Inputs, "steps": done}
	templates := steps.Outputs.Templates()
	for _, step := range steps.Calls {
		templates = append(templates, step.With.Templates()...)
	}
	return &job.Plan{Run: func(ctx context.Context) (job.Reply, error) {
		for _, step := range steps.Calls {
			inputs, err := fill(step.With, scope)
			if err == nil {
				done[step.Name], err = call.Step(ctx, step.Tool, inputs)
			}
			if err != nil {
				return job.Reply{}, Failed(step, err)
			}
		}
		outputs, err := fill(steps.Outputs, scope)
		if err != nil {
			return job.Reply{}, handler.Fail(category(err), "The steps are done, but their outputs cannot be used: %w", err)
		}
		return job.Reply{Outputs: outputs, Steps: done}, nil
	}}, scope.CheckFields(templates...)
}

// Failed makes any error of a step a failure of the whole, since the steps before it stay done.
func Failed(step definitions.Step, err error) *handler.Failure {
	failure := job.Failed("Step '"+step.Name+"' failed: ", err)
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

// KnownInputs returns those of a step's inputs that can be told before any step has run, from these of its tool's.
func KnownInputs(step definitions.Step, inputs map[string]any) map[string]any {
	known := map[string]any{}
	for name, expression := range step.With.Members {
		if value, ok := Evaluate(expression, inputs); ok {
			known[name] = value
		}
	}
	return known
}

// Evaluate returns the value of an expression, if it names nothing but these inputs.
func Evaluate(e definitions.Expression, inputs map[string]any) (value any, known bool) {
	scope := placeholders.Scope{"inputs": inputs}
	for _, p := range slices.Concat(e.Templates()...).Placeholders() {
		if scope.Value(p) == nil {
			return nil, false
		}
	}
	return evaluate(e, scope)
}

func fill(members definitions.Expression, scope placeholders.Scope) (map[string]any, error) {
	value, _ := evaluate(members, scope)
	return value.(map[string]any), scope.CheckFields(members.Templates()...)
}

// evaluate keeps the type of a value whose placeholder stands alone, and leaves it out if it is absent.
func evaluate(e definitions.Expression, scope placeholders.Scope) (value any, present bool) {
	switch {
	case e.Template.Alone() != nil:
		return validation.Lookup(map[string]any(scope), e.Template.Alone().Path)
	case e.Template != nil:
		return scope.Text(e.Template), true
	case e.Items != nil:
		items := []any{}
		for _, item := range e.Items {
			if value, present := evaluate(item, scope); present {
				items = append(items, value)
			}
		}
		return items, true
	case e.Members != nil:
		members := map[string]any{}
		for name, member := range e.Members {
			if value, present := evaluate(member, scope); present {
				members[name] = value
			}
		}
		return members, true
	}
	return e.Literal, true
}
