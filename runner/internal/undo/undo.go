// Package undo is the tool that takes back recorded runs. It checks who may, and words the outcome; loaders does the work.
package undo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"toolctl/definitions"
	"toolctl/definitions/jsonvalue"
	"toolctl/definitions/plural"
	"toolctl/loaders"
	"toolctl/loaders/history"
	"toolctl/loaders/source"
	"toolctl/runner/handler"
	"toolctl/runner/internal/entities"
	"toolctl/runner/internal/job"
	"toolctl/runner/internal/runs"
	"toolctl/validation"
)

// ID is the tool's in the history. No catalog lists it.
const ID = "undo"

// Tool returns the tool.
func Tool() *job.GoTool {
	const manifest = `
description: Takes back the changes of recorded runs.
operation: write
destructive: true
permission: ` + runs.Permission + `
inputs:
  run: {type: string}
  skip_changed: {type: boolean, required: false}
`
	return &job.GoTool{Manifest: manifest, Handler: job.Handler{Prepare: prepareAny, Atomic: true}}
}

func prepareAny(ctx context.Context, call *job.Call) (*job.Prepared, error) {
	found, err := findRuns(ctx, call.Access.Registry, jsonvalue.AsText(call.Inputs["run"]))
	if err != nil {
		return nil, err
	}
	return prepare(call, found)
}

// PrepareOwn is that of tool_belt:history_undo, which knows only the runs that the same account made through the same invoker.
func PrepareOwn(ctx context.Context, call *job.Call) (*job.Prepared, error) {
	id := jsonvalue.AsText(call.Inputs["run"])
	run, err := runs.Find(ctx, call.Access.Registry, id)
	if errors.As(err, new(history.Missing)) || err == nil && (run.UID != call.UID || run.Invoker != call.Invoker) {
		return nil, validation.Violate("run", "This account has made no run %s through this invoker, in this environment.", validation.Brief(id))
	} else if err != nil {
		return nil, err
	}
	return prepare(call, []*history.Run{run})
}

func prepare(call *job.Call, found []*history.Run) (*job.Prepared, error) {
	registry := call.Access.Registry
	request := loaders.UndoRequest{Runs: found, Types: map[string]*definitions.EntityType{}, SkipChanged: call.Inputs["skip_changed"] == true}
	first := request.Runs[0]
	for _, run := range request.Runs {
		mayBorrow := run.Lent != nil && !run.OwnRights && call.Access.Account.Require(run.Lent...) == nil
		if err := call.Access.Account.Require(permissions(run)...); err != nil && !mayBorrow {
			return nil, err
		}
		reason := runs.WhyNot(registry, run)
		switch {
		case reason != "":
		case run.Databases[0].Address != first.Databases[0].Address:
			reason = fmt.Sprintf("it wrote to another database than run %d, and an undo is one transaction", first.ID)
		case run.IsFormat1() != first.IsFormat1():
			reason = fmt.Sprintf("an older toolctl recorded run %d, so undo the two one after the other", first.ID)
		}
		if reason != "" {
			return nil, &source.Irreversible{Run: run.ID, Reason: reason}
		}
		for id := range run.Written {
			t, _ := registry.Type(id) // WhyNot has read it
			request.Types[id] = t.EntityType
		}
	}
	home, _ := runs.Home(registry, first)
	return &job.Prepared{Undoes: request.Runs, Run: func(ctx context.Context) (job.Reply, error) {
		result, err := registry.Sources.Undo(ctx, home, request)
		if refusal, ok := errors.AsType[*source.Irreversible](err); ok && refusal.SchemaChanged {
			_ = registry.Sources.History().NoteRefusal(ctx, refusal.Run, refusal.Reason) // it only keeps `history` from offering this again
		}
		if err != nil {
			return job.Reply{}, err
		}
		return reply(request, result, call.Tool.ID == ID)
	}}, nil
}

// maxRange keeps a mistyped range from taking long.
const maxRange = 10_000

// findRuns returns them oldest first. A range passes over the runs that are not in the environment's history, or changed nothing.
func findRuns(ctx context.Context, registry *entities.Registry, names string) (found []*history.Run, err error) {
	for name := range strings.FieldsFuncSeq(names, func(c rune) bool { return c == ' ' || c == ',' }) {
		start, end, isRange := strings.Cut(name, "-")
		first, firstErr := strconv.ParseUint(start, 10, 62)
		last, lastErr := strconv.ParseUint(end, 10, 62)
		if !isRange || firstErr != nil || lastErr != nil {
			run, err := runs.Find(ctx, registry, name)
			if found = append(found, run); err != nil {
				return nil, err
			}
			continue
		}
		if first, last = min(first, last), max(first, last); last-first >= maxRange {
			return nil, history.Missing(fmt.Sprintf("A range holds at most %d runs.", maxRange))
		}
		for id := first; id <= last; id++ {
			run, err := registry.Sources.History().Get(ctx, int64(id))
			if err != nil && !errors.As(err, new(history.Missing)) {
				return nil, err
			} else if err == nil && runs.WhyNot(registry, run) != history.NoChanges {
				found = append(found, run)
			}
		}
	}
	if found == nil {
		return nil, history.Missing(fmt.Sprintf("There is no run in %s that changed anything.", jsonvalue.Encode(names)))
	}
	slices.SortFunc(found, func(a, b *history.Run) int { return cmp.Compare(a.ID, b.ID) })
	return slices.CompactFunc(found, func(a, b *history.Run) bool { return a.ID == b.ID }), nil
}

// permissions are those of the built-in writes that take the run's back, and of the tools that ran its statements.
func permissions(run *history.Run) []string {
	needed := slices.Clone(run.Permissions)
	for entityType, writes := range run.Written {
		for action := range writes.Counts {
			needed = append(needed, entities.Verb(action.Inverse()).On(entityType))
		}
	}
	slices.Sort(needed)
	return needed
}

func reply(request loaders.UndoRequest, result source.UndoResult, canSkip bool) (job.Reply, error) {
	conflicts := strings.Join(result.Conflicts, "\n")
	if more := result.InConflict - len(result.Conflicts); more > 0 {
		conflicts += fmt.Sprintf("\n… and %d more.", more)
	}
	if result.InConflict > 0 && (!request.SkipChanged || result.Counts.Total() == 0) {
		if result.InConflict > 1 {
			conflicts = fmt.Sprintf("%d rows are in conflict with later work.\n%s", result.InConflict, conflicts)
		}
		if canSkip && !request.SkipChanged && result.Counts.Total() > 0 {
			conflicts += "\nTo undo the other rows, add --skip-changed."
		}
		return job.Reply{}, handler.Fail(handler.Input, "%s", conflicts)
	}
	ids := make([]string, len(request.Runs))
	for i, run := range request.Runs {
		ids[i] = runs.FormatID(run.ID)
	}
	report := &job.UndoReport{NotRestored: result.NotRestored, TriggerRows: result.Kept}
	if request.SkipChanged {
		report.Skipped = &result.InConflict
	}
	if result.InConflict > 0 {
		report.Notes = append(report.Notes, "Skipped "+plural.Count(result.InConflict, "row")+" in conflict with later work.", conflicts)
	}
	if result.NotRestored != nil {
		report.Notes = append(report.Notes, "Not restored, as triggers set "+plural.Word(len(result.NotRestored), "it", "them")+": "+strings.Join(result.NotRestored, ", ")+".")
	}
	if result.Kept > 0 {
		report.Notes = append(report.Notes, plural.Count(result.Kept, "row")+" that triggers inserted "+plural.Word(result.Kept, "stays", "stay")+".")
	}
	message := fmt.Sprintf("Undid %s with %s.", plural.List("run", ids), result.Counts)
	return job.Reply{Message: strings.Join(append([]string{message}, report.Notes...), "\n"), Undo: report}, nil
}
