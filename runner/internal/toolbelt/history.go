package toolbelt

import (
	"context"
	"time"

	"toolctl/loaders/history"
	"toolctl/runner/internal/job"
	"toolctl/runner/internal/runs"
)

// listRuns shows no value, so it needs no permission.
func listRuns(_ context.Context, c *call) (work, error) {
	return func(ctx context.Context) (job.Reply, error) {
		var own []*history.Run
		var err error
		if c.Root != "" {
			own, err = c.Access.Sources.History().List(ctx, history.Filter{UID: &c.UID, Invoker: &c.Invoker, Limit: c.count("limit")})
		}
		listed := make([]any, len(own))
		for i, run := range own {
			whyNot := runs.WhyNot(c.Access.Registry, run)
			row := map[string]any{
				"id": runs.FormatID(run.ID), "tool": run.Tool, "started": run.Started.UTC().Format(time.RFC3339), "status": string(run.Status),
				"changes": run.Counts().String(), "undoable": whyNot == "",
			}
			for name, text := range map[string]string{"why_not": whyNot, "reason": run.Reason, "undoes": runs.FormatIDs(run.Undid, ",")} {
				if text != "" {
					row[name] = text
				}
			}
			listed[i] = row
		}
		message := found(len(own), "run")
		if !c.Access.Project.Settings.History.On {
			message += " The history is off, so new runs are not recorded."
		}
		columns := []string{"id", "tool", "started", "status", "changes", "undoable", "why_not", "reason", "undoes"}
		return job.Reply{Outputs: map[string]any{"runs": listed}, Columns: job.Columns{"runs": columns}, Message: message}, err
	}, nil
}
