package runner

import (
	"context"
	"strconv"

	"toolctl/loaders/history"
	"toolctl/runner/handler"
	"toolctl/runner/internal/recording"
	"toolctl/runner/internal/undo"
)

// Recording is a run in the history that has not ended. A nil Recording records nothing.
type Recording struct {
	recorder *recording.Recorder
	project  *Project
}

// Recorded says where a call that has ended is in the history.
type Recorded = handler.Recorded

// Record starts one run for many calls, with the request that they share. Set it as the Recording of each, and then
// Finish it. It is nil if the history is off, or the request changes nothing. The error is a *Refusal.
func (t *Tool) Record(ctx context.Context, request Request) (*Recording, error) {
	c := t.newCall(request)
	if err := c.admit(); err != nil || !c.startsRecording() {
		return nil, c.classify(ctx, err)
	}
	err := c.startRecording(ctx)
	return c.Recording, err
}

// ID returns the ID of the run, or "" if there is none.
func (r *Recording) ID() string {
	if r == nil {
		return ""
	}
	return runID(r.recorder.ID())
}

// Finish records how the run has ended.
func (r *Recording) Finish(ctx context.Context, succeeded bool, message string) Recorded {
	if r == nil {
		return Recorded{}
	}
	status := history.Failed
	if succeeded {
		status = history.Succeeded
	}
	var incomplete string
	if err := r.recorder.Finish(ctx, status, message); err != nil {
		incomplete = "The record of run " + r.ID() + " is incomplete, so it cannot be undone. " + refuse(err).Error()
	}
	run := r.recorder.Run()
	return Recorded{Run: r.ID(), Undoable: undo.WhyNot(r.project.catalog.Registry, &run) == "", Incomplete: incomplete}
}

// Drop removes the run from the history, and reports that it has, unless the run is finished or has changed something.
func (r *Recording) Drop(ctx context.Context) bool { return r != nil && r.recorder.Drop(ctx) }

func runID(id int64) string {
	if id == 0 {
		return ""
	}
	return strconv.FormatInt(id, 10)
}
