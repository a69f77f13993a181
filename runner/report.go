package runner

import (
	"errors"

	"toolctl/definitions/jsonvalue"
	"toolctl/runner/handler"
	"toolctl/runner/internal/job"
)

// Report returns the JSON document for what Run returned, as `toolctl run --json` prints it. The error may
// have been wrapped.
func Report(result *Result, err error) jsonvalue.Object {
	report := make(jsonvalue.Object, 0, 4)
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

func (r *Result) report(report *jsonvalue.Object) {
	report.Add("message", r.Message)
	if r.DryRun {
		report.Add("dry_run", true)
		report.Add("inputs", r.Shown())
	} else if r.Preview != nil {
		report.Add("preview", true)
		report.Add("outputs", r.Shown())
		reportChanges(report, r.Preview)
	} else {
		report.Add("outputs", r.Shown())
	}
	if r.Command != nil {
		report.Add("command", r.Command)
	}
	if r.Stdout != nil {
		report.Add("stdout", *r.Stdout)
	}
	if r.Undo != nil {
		reportUndo(report, r.Undo)
	}
	reportRecorded(report, r.Recorded)
}

func reportChanges(report *jsonvalue.Object, preview *Preview) {
	report.Add("changes", append([]Change{}, preview.Changes...))
	if preview.Tables != nil {
		report.Add("tables", preview.Tables)
	}
	reportUndoable(report, preview.Unrecorded, preview.WhyNot)
	report.AddText("policy_breach", preview.Breach())
	report.AddText("plan", preview.Plan)
}

func reportUndo(report *jsonvalue.Object, undo *job.UndoReport) {
	if undo.NotRestored != nil {
		report.Add("not_restored", undo.NotRestored)
	}
	if undo.Skipped != nil {
		report.Add("skipped", *undo.Skipped)
	}
	if undo.TriggerRows > 0 {
		report.Add("trigger_rows_kept", undo.TriggerRows)
	}
}

func reportRecorded(report *jsonvalue.Object, recorded Recorded) {
	if recorded.Run != "" {
		report.Add("run", recorded.Run)
		reportUndoable(report, recorded.Unrecorded, recorded.WhyNot)
	}
}

func reportUndoable(report *jsonvalue.Object, unrecorded []Gap, whyNot string) {
	if len(unrecorded) > 0 {
		report.Add("unrecorded", unrecorded)
	}
	report.Add("undoable", whyNot == "")
	report.AddText("why_not", whyNot)
}

func reportFailure(report *jsonvalue.Object, f *handler.Failure) {
	report.Add("message", f.Message)
	reportCause(report, f)
	report.Add("outputs", jsonvalue.Object{})
	if f.Stdout != nil {
		report.Add("stdout", *f.Stdout)
	}
	reportRecorded(report, f.Recorded)
}

func reportCause(report *jsonvalue.Object, f *handler.Failure) {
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
}

func (r *Refusal) report(report *jsonvalue.Object) {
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
	report.AddText("hint", r.Hint)
}
