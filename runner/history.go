package runner

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"iter"
	"slices"
	"strconv"
	"strings"
	"time"

	"toolctl/definitions"
	"toolctl/definitions/jsonvalue"
	"toolctl/definitions/suggest"
	"toolctl/loaders/history"
	"toolctl/loaders/source"
	"toolctl/runner/internal/changes"
	"toolctl/runner/internal/entities"
	"toolctl/runner/internal/runs"
	"toolctl/validation"
)

// History is the recorded runs of the project's environment, as one account may see them. Its errors are of type *Refusal.
type History struct {
	project *Project
	access  entities.Access
}

// HistoryFilter chooses runs. What is empty does not limit them.
type HistoryFilter = history.Filter

// Run is a recorded call of a tool with its steps, or a batch.
type Run struct {
	ID, Tool, Environment string
	Started, Finished     time.Time // Finished is zero for a run that has not ended
	Status                history.Status

	UID                           int
	Account                       string // its name, or else "uid 7"
	Invoker, OSUser, Host, Reason string

	// Redacted says that the run touched a type that the account may not view, so that Inputs and Message are empty.
	Redacted bool
	Inputs   jsonvalue.Object
	Message  string
	Counts   ChangeCounts

	// WhyNot says why it cannot be undone, as the end of a sentence, or is empty. Later changes may still stand in the way.
	WhyNot     string
	Unrecorded []Gap
	// Undoes has the IDs of the runs that it took back, with commas between them.
	Undoes, UndoneBy string
	// Plan is the checksum of the plan that it applied, if any.
	Plan string
	// Changes are its own to the entity of a HistoryFilter, and nil if there was none.
	Changes []Change

	stored *history.Run
}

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

// Undo returns the tool that takes back recorded runs. Its input `run` is an ID, a range such as 5-7, or several with spaces
// between them. With `skip_changed`, it leaves out the rows that are in conflict. The error is a *Refusal.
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
	ifNone, err := h.resolveEntity(ctx, &filter)
	if err != nil {
		return nil, err
	}
	store := h.access.Sources.History()
	stored, err := store.List(ctx, filter)
	if len(stored) == 0 && err == nil && ifNone != nil {
		return nil, ifNone
	}
	shown := make([]*Run, len(stored))
	for i, run := range stored {
		if shown[i] = h.newRun(run); filter.EntityType != "" && err == nil {
			shown[i].Changes, err = store.ViewsOf(ctx, run, filter)
			shown[i].Changes = append([]Change{}, changes.Visible(h.access, shown[i].Changes)...)
		}
	}
	return shown, refuse(err)
}

// resolveEntity puts the ID in place of a filter's lookup. If the entity seems to be named wrongly, it returns what to say if no
// run matches: "none" would pass for proof that the history holds nothing of it.
func (h *History) resolveEntity(ctx context.Context, filter *HistoryFilter) (ifNone *Refusal, _ error) {
	t, err := h.access.Type(filter.EntityType)
	if errors.Is(err, fs.ErrNotExist) && filter.EntityType != "" { // it may be a table that has no type
		if near := suggest.Nearest(filter.EntityType, h.access.Allowed(entities.View)); len(near) > 0 {
			return Refuse(InvalidOption, "There is no entity type %s. Did you mean '%s'?", validation.Brief(filter.EntityType), near[0]), nil
		}
	}
	field, _, hasColon := strings.Cut(filter.EntityID, ":")
	if t == nil || !hasColon || !slices.Contains(t.Lookup, field) || !h.access.MayView(t.ID) {
		return nil, nil
	}
	entity, err := t.Load(ctx, "id", filter.EntityID)
	if errors.Is(err, source.ErrNotFound) {
		return Refuse(InvalidOption, "No %s has that %s now. For one that has been deleted or changed, give its ID, which `history <run>` shows.", t.ID, field), nil
	} else if err == nil {
		filter.EntityID = entity.ID
	}
	return nil, refuse(err)
}

// UID returns that of the account which has this name or number.
func (h *History) UID(account string) (int, error) {
	uid, err := h.access.Project.Settings.FindAccount(account)
	if err == nil {
		return uid, nil
	} else if uid, err := strconv.Atoi(account); err == nil { // one that is no longer declared
		return uid, nil
	}
	return 0, Refuse(UserNotFound, "%w", err)
}

// MayForget returns a refusal unless the account has the permission `forget history`, and the runs have ended.
func (h *History) MayForget(forgotten []*Run) error {
	if err := h.access.Account.Require(runs.ForgetPermission); err != nil {
		return accessDenied("Access denied", h.access, err)
	}
	for _, run := range forgotten {
		if !run.stored.HasEnded() {
			return Refuse(InvalidOption, "Run %s is still running. Wait for it to end.", run.ID)
		}
	}
	return nil
}

// Forget erases the changes, inputs and messages of runs, which then cannot be undone. It keeps who ran what and when.
func (h *History) Forget(ctx context.Context, forgotten []*Run) error {
	if err := h.MayForget(forgotten); err != nil || len(forgotten) == 0 {
		return err
	}
	stored := make([]*history.Run, len(forgotten))
	for i, run := range forgotten {
		stored[i] = run.stored
	}
	return refuse(h.access.Sources.History().Forget(ctx, stored))
}

// Run returns one run.
func (h *History) Run(ctx context.Context, id string) (*Run, error) {
	stored, err := runs.Find(ctx, h.access.Registry, id)
	if is[history.Missing](err) {
		return nil, h.project.missingRun(err)
	} else if err != nil {
		return nil, refuse(err)
	}
	return h.newRun(stored), nil
}

// Changes yields what a run has committed, in order, some at a time.
func (h *History) Changes(ctx context.Context, run *Run) iter.Seq2[[]Change, error] {
	return func(yield func([]Change, error) bool) {
		for part := 1; part <= run.stored.Parts; part++ {
			views, err := h.access.Sources.History().Views(ctx, run.stored, part)
			if !yield(changes.Visible(h.access, views), refuse(err)) || err != nil {
				return
			}
		}
	}
}

func (h *History) newRun(stored *history.Run) *Run {
	run := &Run{
		ID: runs.FormatID(stored.ID), Tool: stored.Tool, Environment: stored.Environment, Started: stored.Started, Finished: stored.Finished,
		Status: stored.Status, UID: stored.UID, Invoker: stored.Invoker, OSUser: stored.OSUser, Host: stored.Host, Reason: stored.Reason,
		Counts: stored.Counts(), WhyNot: cmp.Or(runs.WhyNot(h.access.Registry, stored), stored.Refused), Unrecorded: stored.Unrecorded(),
		Account: h.access.Project.Settings.AccountName(stored.UID), Plan: stored.Plan, Undoes: runs.FormatIDs(stored.Undid, ","), UndoneBy: runs.FormatID(stored.UndoneBy), stored: stored,
	}
	touched := stored.Touched
	if stored.Finished.IsZero() { // it may yet touch any
		touched = slices.Concat(touched, h.access.Project.EntityTypeIDs())
	}
	run.Redacted = slices.ContainsFunc(touched, func(entityType string) bool { return !h.access.MayView(entityType) })
	if !run.Redacted {
		run.Inputs, run.Message = stored.Inputs, stored.Message
	}
	return run
}

// Summary says in a few words what the run did, and why.
func (r *Run) Summary() string {
	summary := r.Counts.String()
	if r.Undoes != "" {
		summary = "undoes " + r.Undoes + ": " + summary
	}
	if r.UndoneBy != "" {
		summary = "undone by " + r.UndoneBy + ": " + summary
	}
	if r.Status != history.Succeeded {
		summary = string(r.Status) + ": " + summary
	}
	if r.Reason != "" {
		summary += " (" + strings.Join(strings.Fields(r.Reason), " ") + ")"
	}
	return summary
}

// Document returns the run as `toolctl history --json` lists it.
func (r *Run) Document() jsonvalue.Object {
	const timeFormat = "2006-01-02T15:04:05.000Z"
	var finished, inputs any
	if !r.Finished.IsZero() {
		finished = r.Finished.UTC().Format(timeFormat)
	}
	if !r.Redacted {
		inputs = r.Inputs
	}
	orNull := jsonvalue.NullIfEmpty
	document := jsonvalue.Object{
		{Name: "id", Value: r.ID}, {Name: "tool", Value: r.Tool}, {Name: "environment", Value: orNull(r.Environment)},
		{Name: "started", Value: r.Started.UTC().Format(timeFormat)}, {Name: "finished", Value: finished},
		{Name: "uid", Value: r.UID}, {Name: "account", Value: r.Account}, {Name: "invoker", Value: orNull(r.Invoker)}, {Name: "os_user", Value: orNull(r.OSUser)},
		{Name: "host", Value: orNull(r.Host)}, {Name: "reason", Value: orNull(r.Reason)},
		{Name: "inputs", Value: inputs}, {Name: "message", Value: orNull(r.Message)}, {Name: "status", Value: r.Status},
		{Name: "undoable", Value: r.WhyNot == ""}, {Name: "why_not", Value: orNull(r.WhyNot)},
		{Name: "undoes", Value: orNull(r.Undoes)}, {Name: "undone_by", Value: orNull(r.UndoneBy)},
	}
	document.AddText("plan", r.Plan)
	if r.Unrecorded != nil {
		document.Add("unrecorded", r.Unrecorded)
	}
	if r.Changes != nil {
		document.Add("changes", r.Changes)
	}
	return document
}

func (p *Project) missingRun(err error) *Refusal {
	refusal := Refuse(InvalidOption, "%w", err)
	refusal.Hint = "See the runs with `toolctl history`."
	if !p.HistoryIsOn() {
		refusal.Hint = "Runs are recorded only with `history: true` in toolctl.yaml."
	}
	return refusal
}
