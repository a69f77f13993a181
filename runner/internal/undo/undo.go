// Package undo is the tool that takes back a recorded run.
package undo

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strconv"

	"toolctl/definitions"
	"toolctl/loaders/history"
	"toolctl/loaders/source"
	"toolctl/runner/internal/entities"
	"toolctl/runner/internal/job"
)

const (
	// ID is the tool's in the history. No catalog lists it.
	ID = "undo"
	// Permission is needed to read the history, and so to undo.
	Permission = "view history"
)

// Tool returns the tool.
func Tool() *job.GoTool {
	const manifest = `
description: Takes back the changes of a recorded run.
operation: write
destructive: true
permission: ` + Permission + `
inputs:
  run: {type: string}
`
	return &job.GoTool{Manifest: manifest, Handler: job.Handler{Prepare: prepare, Atomic: true}}
}

// Find returns the run that has an ID, or a history.Missing.
func Find(ctx context.Context, registry *entities.Registry, id string) (*history.Run, error) {
	number, err := strconv.ParseUint(id, 10, 63)
	if err != nil || number == 0 {
		return nil, history.Missing(fmt.Sprintf("There is no run %s: a run's ID is a number.", definitions.JSON(id)))
	}
	return registry.Sources.History().Get(ctx, int64(number))
}

func prepare(ctx context.Context, call *job.Call) (*job.Plan, error) {
	run, err := Find(ctx, call.Access.Registry, definitions.AsText(call.Inputs["run"]))
	if err != nil {
		return nil, err
	}
	if err := call.Access.Account.Require(permissions(run)...); err != nil {
		return nil, err
	}
	if reason := WhyNot(call.Access.Registry, run); reason != "" {
		return nil, &source.Irreversible{Run: run.ID, Reason: reason}
	}
	return &job.Plan{Undoes: run.ID, Run: func(ctx context.Context) (job.Reply, error) {
		r := &reversal{call: call, run: run, counts: source.ChangeCounts{}, triggered: map[entityKey][]string{}}
		err := r.reverseRun(ctx)
		return job.Reply{Message: fmt.Sprintf("Undid run %d with %s.", run.ID, r.counts)}, err
	}}, nil
}

// permissions are those of the writes that take the run's back.
func permissions(run *history.Run) (needed []string) {
	opposites := map[source.Action]entities.Verb{source.Create: entities.Delete, source.Update: entities.Update, source.Delete: entities.Create}
	for entityType, writes := range run.Written {
		for action := range writes.Counts {
			needed = append(needed, opposites[action].On(entityType))
		}
	}
	slices.Sort(needed)
	return needed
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
