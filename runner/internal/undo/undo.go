// Package undo is the tool that takes back a recorded run.
package undo

import (
	"context"
	"fmt"
	"slices"

	"toolctl/definitions/jsonvalue"
	"toolctl/loaders/history"
	"toolctl/loaders/source"
	"toolctl/runner/internal/entities"
	"toolctl/runner/internal/job"
	"toolctl/runner/internal/runs"
)

// ID is the tool's in the history. No catalog lists it.
const ID = "undo"

// Tool returns the tool.
func Tool() *job.GoTool {
	const manifest = `
description: Takes back the changes of a recorded run.
operation: write
destructive: true
permission: ` + runs.Permission + `
inputs:
  run: {type: string}
`
	return &job.GoTool{Manifest: manifest, Handler: job.Handler{Prepare: prepare, Atomic: true}}
}

func prepare(ctx context.Context, call *job.Call) (*job.Prepared, error) {
	run, err := runs.Find(ctx, call.Access.Registry, jsonvalue.AsText(call.Inputs["run"]))
	if err != nil {
		return nil, err
	}
	if err := call.Access.Account.Require(permissions(run)...); err != nil {
		return nil, err
	}
	if reason := runs.WhyNot(call.Access.Registry, run); reason != "" {
		return nil, &source.Irreversible{Run: run.ID, Reason: reason}
	}
	return &job.Prepared{Undoes: run.ID, Run: func(ctx context.Context) (job.Reply, error) {
		r := &reversal{access: call.Access, run: run, counts: source.ChangeCounts{}, triggered: map[entityKey][]string{}}
		err := r.reverseRun(ctx)
		return job.Reply{Message: fmt.Sprintf("Undid run %d with %s.", run.ID, r.counts)}, err
	}}, nil
}

// permissions are those of the writes that take the run's back.
func permissions(run *history.Run) (needed []string) {
	for entityType, writes := range run.Written {
		for action := range writes.Counts {
			needed = append(needed, entities.Verb(action.Inverse()).On(entityType))
		}
	}
	slices.Sort(needed)
	return needed
}
