package steps

import (
	"context"
	"fmt"
	"strconv"

	"github.com/dustin/go-humanize"

	"toolctl/definitions"
	"toolctl/definitions/jsonvalue"
	"toolctl/definitions/plural"
	"toolctl/runner/handler"
	"toolctl/runner/internal/job"
	"toolctl/runner/internal/placeholders"
	"toolctl/validation"
)

// The input and the output of tool_belt:transaction.
const (
	CallsInput    = "calls"
	ResultsOutput = "results"
)

// PrepareCalls returns the Prepare of tool_belt:transaction, once its calls have become steps. Unless maxResult is 0, those that do not
// modify may return so many bytes in all.
func PrepareCalls(maxResult int, callee func(definitions.Step) *definitions.Tool) func(context.Context, *job.Call) (*job.Prepared, error) {
	return func(_ context.Context, call *job.Call) (*job.Prepared, error) {
		calls := call.Tool.Steps.Calls
		return &job.Prepared{Run: func(ctx context.Context) (job.Reply, error) {
			results, read := map[string]any{}, 0
			for i, step := range calls {
				inputs, tool := KnownInputs(step, nil), callee(step)
				for _, input := range tool.Inputs {
					if _, given := inputs[input.Name]; given && input.Contains((*definitions.Value).IsEntity) { // which was a handle
						inputs[input.Name], _ = validation.Lookup(call.Inputs, validation.Path{CallsInput, strconv.Itoa(i), "inputs", input.Name})
					}
				}
				reply, err := call.RunStep(ctx, step, placeholders.Scope{"inputs": inputs})
				if err != nil {
					return job.Reply{}, failed(fmt.Sprintf("Call %d of %d failed: ", i+1, len(calls)), err)
				}
				if results[strconv.Itoa(i)] = reply.Outputs; !tool.Operation.Modifies() {
					read += jsonvalue.Size(reply.Outputs)
				}
				if maxResult > 0 && read > maxResult {
					return job.Reply{}, handler.Fail(handler.Input, "The calls that only read return more than the limit of %s. Ask for less.", humanize.IBytes(uint64(maxResult)))
				}
			}
			return job.Reply{Outputs: map[string]any{ResultsOutput: results}, Message: "Made " + plural.Count(len(calls), "call") + " in one transaction."}, nil
		}}, checkHandlesDiffer(call)
	}
}

// checkHandlesDiffer refuses a handle that two calls take. It gets its new state only after the commit, so the second would lose the first's work.
func checkHandlesDiffer(call *job.Call) error {
	takenBy := map[string]int{}
	for i, own := range call.Tool.Inputs[0].Properties {
		for _, entity := range validation.Entities(own, call.Inputs[CallsInput].(map[string]any)[own.Name]) {
			if first, taken := takenBy[entity.Handle]; taken && first != i && entity.Handle != "" {
				return validation.Violate(CallsInput, "Calls %d and %d take one handle, and the second would not see what the first did to it. "+
					"Set its fields before the transaction, or use tools that take an ID.", first+1, i+1)
			}
			takenBy[entity.Handle] = i
		}
	}
	return nil
}
