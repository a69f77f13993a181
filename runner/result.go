package runner

import (
	"errors"

	"toolctl/definitions"
	"toolctl/runner/handler"
	"toolctl/runner/internal/catalog"
	"toolctl/runner/internal/job"
	"toolctl/validation"
)

// Result is the answer to a call that succeeded.
type Result struct {
	Message string
	// Outputs are JSON values. Where an entity is declared there is a *definitions.Entity or, for an invoker
	// with EntitiesAsHandles, a handle.
	Outputs map[string]any
	// Stdout is what a tool with no outputs printed, when the request gave it no stream.
	Stdout *string

	// A dry run has, in place of outputs, the checked inputs and any argument list, with secrets masked.
	DryRun  bool
	Inputs  map[string]any
	Command []string

	// Preview is set if one was asked for. Nothing was then saved, and the entities in Outputs may not exist.
	Preview *Preview

	Recorded Recorded

	// Notes are what the source had to say of a built-in tool's write. Message has them too.
	Notes   []string
	Updates UpdateCounts

	tool    *catalog.Tool
	columns job.Columns
}

// UpdateCounts says what became of the entities that a built-in tool was to update.
type UpdateCounts = job.UpdateCounts

// HasOutputs reports whether the tool declares any. Outputs can be empty even so, if all are optional.
// A `sql` tool that declares none still has `rows` or `affected`.
func (r *Result) HasOutputs() bool { return r.tool.DeclaresOutputs() }

// Shown returns the outputs, or a dry run's inputs, as they are printed: in declared order, and with each entity
// as its reference.
func (r *Result) Shown() definitions.Object {
	definition, values := r.tool.OutputMap, r.Outputs
	if r.DryRun {
		definition, values = r.tool.InputMap, r.Inputs
	}
	shown := validation.Shown(definition, values).(definitions.Object)
	for i, output := range shown {
		if columns := r.columns[output.Name]; columns != nil {
			shown[i].Value = inColumnOrder(output.Value, columns)
		}
	}
	return shown
}

func inColumnOrder(value any, columns []string) any {
	switch value := value.(type) {
	case map[string]any:
		return definitions.Ordered(value, columns)
	case []any:
		rows := make([]any, len(value))
		for i, row := range value {
			rows[i] = inColumnOrder(row, columns)
		}
		return rows
	}
	return value
}

// Report returns the JSON document for what Run returned, as `toolctl run --json` prints it. The error may
// have been wrapped.
func Report(result *Result, err error) definitions.Object {
	report := make(definitions.Object, 0, 4)
	report.Add("success", err == nil)
	failure, ran := errors.AsType[*handler.Failure](err)
	refusal, refused := errors.AsType[*Refusal](err)
	switch {
	case err == nil:
		result.report(&report)
	case ran: // first, as it may wrap the refusal of a step
		reportFailure(&report, failure)
	case refused:
		refusal.report(&report)
	default:
		Refuse(ExecutionFailed, "%w", err).report(&report)
	}
	return report
}

func (r *Result) report(report *definitions.Object) {
	report.Add("message", r.Message)
	if r.DryRun {
		report.Add("dry_run", true)
		report.Add("inputs", r.Shown())
	} else if r.Preview != nil {
		report.Add("preview", true)
		report.Add("outputs", r.Shown())
		r.Preview.report(report)
	} else {
		report.Add("outputs", r.Shown())
	}
	if r.Command != nil {
		report.Add("command", r.Command)
	}
	if r.Stdout != nil {
		report.Add("stdout", *r.Stdout)
	}
	reportRecorded(report, r.Recorded)
}

func reportRecorded(report *definitions.Object, recorded Recorded) {
	if recorded.Run != "" {
		report.Add("run", recorded.Run)
	}
	if recorded.Incomplete != "" {
		report.Add("record_incomplete", true)
	}
}

func reportFailure(report *definitions.Object, f *handler.Failure) {
	report.Add("message", f.Message)
	report.Add("category", f.Category)
	report.Add("failure", f.Kind)
	if f.RolledBack {
		report.Add("rolled_back", true)
	}
	if f.OutcomeUnknown {
		report.Add("outcome_unknown", true)
	}
	if f.ExitCode != nil {
		report.Add("exit_code", *f.ExitCode)
	}
	report.Add("outputs", definitions.Object{})
	if f.Stdout != nil {
		report.Add("stdout", *f.Stdout)
	}
	reportRecorded(report, f.Recorded)
}

func (r *Refusal) report(report *definitions.Object) {
	report.Add("error", r.Message)
	report.Add("error_type", r.Type)
	report.Add("message", r.Message)
	report.Add("category", r.Category())
	if r.Violations != nil {
		report.Add("violations", r.Violations)
	}
	if more := r.Violations.More(); more > 0 {
		report.Add("more_violations", more)
	}
	if r.Instead != nil {
		report.Add("instead", r.Instead)
	}
	if r.Hint != "" {
		report.Add("hint", r.Hint)
	}
}
