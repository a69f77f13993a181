package runner

import (
	"context"
	"errors"
	"iter"
	"strings"

	"toolctl/definitions"
	"toolctl/loaders/history"
	"toolctl/loaders/source"
	"toolctl/runner/internal/entities"
	"toolctl/runner/internal/runs"
)

// History is the recorded runs of the project's environment, as one account may see them. Its errors are of type *Refusal.
type History struct {
	project *Project
	access  entities.Access
}

// HistoryFilter chooses runs. What is empty does not limit them.
type HistoryFilter = history.Filter

// Run is a recorded call of a tool with its steps, or a batch.
type Run = runs.Run

// History returns the history, for an account that has the permission `view history`. The error is a *Refusal.
func (p *Project) History(as Account) (*History, error) {
	if p.Root() == "" {
		return nil, noProject()
	}
	access, err := p.access(as)
	if err != nil {
		return nil, err
	}
	if err := access.Account.Require(runs.Permission); err != nil {
		return nil, accessDenied("Access denied", access, err)
	}
	return &History{p, access}, nil
}

// HistoryIsOn reports whether runs are being recorded.
func (p *Project) HistoryIsOn() bool { return p.catalog.Files.Settings.History.On }

// Undo returns the tool that takes back a recorded run, whose ID is its input `run`. The error is a *Refusal.
func (p *Project) Undo() (*Tool, error) {
	if p.Root() == "" {
		return nil, noProject()
	}
	tool, err := p.catalog.Undo()
	if err != nil {
		return nil, refuse(err)
	}
	return &Tool{tool.Tool, p, tool}, nil
}

// IsLocal reports whether the history can be read without a network connection.
func (h *History) IsLocal() bool { return h.access.Sources.IsLocal(&definitions.EntityType{}) }

// List returns runs, newest first. An entity's ID may be written <field>:<value>, as in a call.
func (h *History) List(ctx context.Context, filter HistoryFilter) ([]*Run, error) {
	if t, err := h.access.Type(filter.EntityType); err == nil && h.access.MayView(t.ID) && strings.Contains(filter.EntityID, ":") && t.Lookup != nil {
		if entity, err := t.Load(ctx, "id", filter.EntityID); err == nil {
			filter.EntityID = entity.ID
		} else if !errors.Is(err, source.ErrNotFound) {
			return nil, refuse(err)
		}
	}
	stored, err := h.access.Sources.History().List(ctx, filter)
	shown := make([]*Run, len(stored))
	for i, run := range stored {
		shown[i] = runs.Show(h.access, run)
	}
	return shown, refuse(err)
}

// Run returns one run.
func (h *History) Run(ctx context.Context, id string) (*Run, error) {
	stored, err := runs.Find(ctx, h.access.Registry, id)
	if is[history.Missing](err) {
		return nil, h.project.missingRun(err)
	} else if err != nil {
		return nil, refuse(err)
	}
	return runs.Show(h.access, stored), nil
}

// Changes yields what a run has committed, in order, some at a time.
func (h *History) Changes(ctx context.Context, run *Run) iter.Seq2[[]Change, error] {
	return func(yield func([]Change, error) bool) {
		runs.Changes(ctx, h.access, run, func(changes []Change, err error) bool { return yield(changes, refuse(err)) })
	}
}

func (p *Project) missingRun(err error) *Refusal {
	refusal := Refuse(InvalidOption, "%w", err)
	refusal.Hint = "See the runs with `toolctl history`."
	if !p.HistoryIsOn() {
		refusal.Hint = "Runs are recorded only with `history: true` in toolctl.yaml."
	}
	return refusal
}
