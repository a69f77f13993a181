package catalog

import (
	"strconv"

	"toolctl/definitions"
	"toolctl/runner/internal/steps"
)

// Call is one that tool_belt:transaction is to make.
type Call struct {
	Tool   *Tool
	Inputs map[string]any
}

// WithCalls returns an atomic tool whose steps are some calls, and its given inputs. The items of a list all have one definition,
// so its inputs and its outputs have a map in that list's place, with a member for each position.
func (t *Tool) WithCalls(calls []Call, maxResult int) (expanded *Tool, given map[string]any) {
	named := func(name string, v *definitions.Value) *definitions.Value {
		v = new(*v)
		v.Name = name
		return v
	}
	definition, byPosition := *t.Tool, map[string]any{}
	definition.Steps = &definitions.Steps{Atomic: true}
	expanded = &Tool{Tool: &definition, Base: t, Called: map[string]*Tool{}, catalog: t.catalog}
	var inputs, outputs definitions.Values
	for i, call := range calls {
		position, step := strconv.Itoa(i), definitions.Step{Number: i + 1, Tool: call.Tool.ID}
		step.With.Members = map[string]definitions.Expression{}
		for name, value := range call.Inputs {
			step.With.Members[name] = definitions.Expression{Literal: value}
		}
		definition.Steps.Calls, expanded.Called[call.Tool.ID] = append(definition.Steps.Calls, step), call.Tool
		own := definitions.Values{{Name: "tool", Type: definitions.TypeString}, named("inputs", call.Tool.InputMap)}
		inputs, outputs = append(inputs, named(position, own.AsMap())), append(outputs, named(position, call.Tool.OutputMap))
		byPosition[position] = map[string]any{"tool": call.Tool.ID, "inputs": steps.KnownInputs(step, nil)}
		if call.Tool.Handler.RawSQL != nil {
			expanded.Handler.RawSQL = []string{steps.CallsInput}
		}
	}
	definition.Inputs, definition.Outputs = definitions.Values{named(steps.CallsInput, inputs.AsMap())}, definitions.Values{named(steps.ResultsOutput, outputs.AsMap())}
	expanded.Handler.Prepare = steps.PrepareCalls(maxResult, func(step definitions.Step) *definitions.Tool { return expanded.Callee(step).Tool })
	expanded.deriveFields()
	expanded.Permission = t.Permission
	return expanded, map[string]any{steps.CallsInput: byPosition}
}
