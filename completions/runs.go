package completions

import (
	"context"
	"strings"

	"toolctl/definitions"
	"toolctl/runner"
)

// Runs offers the IDs of the latest runs, newest first, with what each did.
func (p Project) Runs(ctx context.Context, onlyUndoable bool) (ids []Candidate) {
	const maxRuns = 50
	history, err := p.Runner.History(p.Account)
	if err != nil || !history.IsLocal() {
		return nil
	}
	runs, _ := history.List(ctx, runner.HistoryFilter{Limit: maxRuns})
	for _, run := range runs {
		if run.WhyNot == "" || !onlyUndoable {
			ids = append(ids, Candidate{run.ID, strings.TrimPrefix(run.Tool, definitions.BuiltinProvider+":") + ": " + run.Summary()})
		}
	}
	return ids
}
