package runs

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"toolctl/definitions/jsonvalue"
	"toolctl/loaders/history"
	"toolctl/loaders/source"
	"toolctl/runner/internal/changes"
	"toolctl/runner/internal/entities"
)

// Permission is needed to read the history, and so to undo.
const Permission = "view history"

// Run is a recorded call of a tool with its steps, or a batch.
type Run struct {
	ID, Tool, Environment string
	Started, Finished     time.Time // Finished is zero for a run that has not ended
	Status                history.Status

	UID                           int
	Invoker, OSUser, Host, Reason string

	// Redacted says that the run touched a type that the account may not view, so that Inputs and Message are empty.
	Redacted bool
	Inputs   jsonvalue.Object
	Message  string
	Counts   source.ChangeCounts

	// WhyNot says why it cannot be undone, as the end of a sentence, or is empty. Later changes may still stand in the way.
	WhyNot           string
	Undoes, UndoneBy string

	stored *history.Run
}

// Show returns a stored run as an account may see it.
func Show(access entities.Access, stored *history.Run) *Run {
	run := &Run{
		ID: formatID(stored.ID), Tool: stored.Tool, Environment: stored.Environment, Started: stored.Started, Finished: stored.Finished,
		Status: stored.Status, UID: stored.UID, Invoker: stored.Invoker, OSUser: stored.OSUser, Host: stored.Host, Reason: stored.Reason,
		Counts: stored.Counts(), WhyNot: WhyNot(access.Registry, stored), Undoes: formatID(stored.Undoes), UndoneBy: formatID(stored.UndoneBy),
		stored: stored,
	}
	touched := stored.Touched
	if stored.Finished.IsZero() { // it may yet touch any
		touched = slices.Concat(touched, access.Project.EntityTypeIDs())
	}
	run.Redacted = slices.ContainsFunc(touched, func(entityType string) bool { return !access.MayView(entityType) })
	if !run.Redacted {
		run.Inputs, run.Message = stored.Inputs, stored.Message
	}
	return run
}

// Changes yields what a run has committed, in order and some at a time, as an account may see it.
func Changes(ctx context.Context, access entities.Access, run *Run, yield func([]source.ChangeView, error) bool) {
	for part := 1; part <= run.stored.Parts; part++ {
		views, err := access.Sources.History().Views(ctx, run.stored, part)
		if !yield(changes.Visible(access, views), err) || err != nil {
			return
		}
	}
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
	return jsonvalue.Object{
		{Name: "id", Value: r.ID}, {Name: "tool", Value: r.Tool}, {Name: "environment", Value: orNull(r.Environment)},
		{Name: "started", Value: r.Started.UTC().Format(timeFormat)}, {Name: "finished", Value: finished},
		{Name: "uid", Value: r.UID}, {Name: "invoker", Value: orNull(r.Invoker)}, {Name: "os_user", Value: orNull(r.OSUser)},
		{Name: "host", Value: orNull(r.Host)}, {Name: "reason", Value: orNull(r.Reason)},
		{Name: "inputs", Value: inputs}, {Name: "message", Value: orNull(r.Message)}, {Name: "status", Value: r.Status},
		{Name: "undoable", Value: r.WhyNot == ""}, {Name: "why_not", Value: orNull(r.WhyNot)},
		{Name: "undoes", Value: orNull(r.Undoes)}, {Name: "undone_by", Value: orNull(r.UndoneBy)},
	}
}

// Find returns the run that has an ID, or a history.Missing.
func Find(ctx context.Context, registry *entities.Registry, id string) (*history.Run, error) {
	number, err := strconv.ParseUint(id, 10, 63)
	if err != nil || number == 0 {
		return nil, history.Missing(fmt.Sprintf("There is no run %s: a run's ID is a number.", jsonvalue.Encode(id)))
	}
	return registry.Sources.History().Get(ctx, int64(number))
}

// WhyNot says why a run cannot be undone, as the end of a sentence, or returns "". It connects to nothing, so it knows
// nothing of later changes to the data.
func WhyNot(registry *entities.Registry, run *history.Run) string {
	switch {
	case run.UndoneBy != 0:
		return fmt.Sprintf("it has been undone already, by run %d", run.UndoneBy)
	case run.Status == history.Unknown && run.Finished.IsZero():
		return "it is still running, or toolctl died before it ended"
	case run.Status == history.Unknown:
		return "it is unknown whether one of its writes was made"
	case run.Irreversible != "":
		return run.Irreversible
	case len(run.Written) == 0:
		return "it changed nothing"
	}
	var home *entities.Type
	for _, id := range slices.Sorted(maps.Keys(run.Written)) {
		t, err := registry.Type(id)
		switch {
		case errors.Is(err, fs.ErrNotExist):
			return "the type " + id + " no longer exists"
		case err != nil:
			return "the file of the type " + id + " has mistakes"
		case !t.Writable:
			return "the type " + id + " is now read-only"
		case home != nil && home.Source != t.Source:
			return "it wrote to two databases, and an undo is one transaction"
		}
		home = t
		then := run.Written[id].Database
		if now, err := registry.Sources.Address(t.EntityType); err == nil && now != then { // an undo itself will meet the error
			return "the type " + id + " was in " + then + ", and now points to another database"
		}
	}
	return ""
}
