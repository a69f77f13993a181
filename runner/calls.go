package runner

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"toolctl/definitions"
	"toolctl/runner/internal/catalog"
	"toolctl/runner/internal/steps"
	"toolctl/validation"
)

// readCalls turns a call of tool_belt:transaction into one of a tool that has those calls as its steps, and their inputs as its own.
// Handles, secrets, previews and the rest then need not know of it.
func (c *call) readCalls(ctx context.Context) error {
	if !c.tool.Handler.TakesCalls {
		return nil
	}
	checked, err := c.tool.Checker(c.Invoker.Name, c.usesHandles(), false).Check(c.given)
	if err != nil {
		return err
	}
	find, tools := c.FindTool, map[string]*Tool{}
	if find == nil {
		find = c.project.Find
	}
	var calls []catalog.Call
	for i, item := range checked.(map[string]any)[steps.CallsInput].([]any) {
		name := item.(map[string]any)["tool"].(string)
		inputs, _ := item.(map[string]any)["inputs"].(map[string]any)
		if tools[name] == nil {
			tools[name], err = find(name)
		}
		if err == nil {
			calls = append(calls, catalog.Call{Tool: tools[name].tool, Inputs: inputs})
			err = c.checkCall(ctx, calls[i])
		}
		if err != nil {
			return blameCall(i, err)
		}
	}
	c.tool, c.given = c.tool.WithCalls(calls, c.MaxResult)
	if reason := c.tool.Writes(c.given).NotAtomic; reason != "" {
		return validation.Violate(steps.CallsInput, "These cannot share one transaction: %s.", reason)
	}
	return c.checkHasPreview()
}

// checkCall refuses one that its caller could not make directly, in the same words.
func (c *call) checkCall(ctx context.Context, given catalog.Call) error {
	inner := c.newStep(given.Tool, given.Inputs)
	inner.Invoker = c.Invoker
	err := inner.admitAny()
	if err == nil {
		_, err = inner.tool.Checker(c.Invoker.Name, c.usesHandles(), false).Check(inner.given)
	}
	return inner.classify(ctx, err)
}

func blameCall(position int, err error) error {
	refusal, refused := err.(*Refusal)
	if !refused {
		return err
	}
	blamed := *refusal
	blamed.Message = fmt.Sprintf("Call %d cannot be made, so none was. %s", position+1, refusal.Message)
	if blamed.Instead != nil {
		blamed.Hint = fmt.Sprintf("To keep them one transaction, put that tool and its inputs in the place of call %d.", position+1)
	}
	for i, violation := range blamed.Violations {
		blamed.Violations[i].Path = strings.TrimSuffix(fmt.Sprintf("%s.%d.inputs.%s", steps.CallsInput, position, violation.Path), ".")
	}
	return &blamed
}

// listCalls returns the inputs or the outputs of a tool that readCalls has made, as tool_belt:transaction declares them.
func listCalls(definition *definitions.Value, values map[string]any) map[string]any {
	name := definition.Properties[0].Name
	values = validation.ReplaceEntities(definition, values, func(entity *definitions.Entity) any { return entity.Reference().Map() }).(map[string]any)
	byPosition := values[name].(map[string]any)
	items := make([]any, len(byPosition))
	for i := range items {
		items[i] = byPosition[strconv.Itoa(i)]
	}
	return map[string]any{name: items}
}

// withCallsListed changes nothing in the result of any other tool.
func (r *Result) withCallsListed() *Result {
	if r.tool.Base == nil {
		return r
	} else if r.DryRun {
		r.Inputs = listCalls(r.tool.InputMap, r.Inputs)
	} else {
		r.Outputs = listCalls(r.tool.OutputMap, r.Outputs)
	}
	r.tool = r.tool.Base
	return r
}

// commandLineOfCalls returns "" where a line would have to hold a handle or a secret.
func (c *call) commandLineOfCalls() string {
	if c.tool.TakesEntities() || c.secrets() != nil {
		return ""
	}
	return c.suggestionShell().Run(c.tool.ID, c.tool.Base.Inputs, listCalls(c.tool.InputMap, c.given))
}
