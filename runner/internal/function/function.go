// Package function is the handler of a tool that a Go program registers.
package function

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"runtime/debug"
	"time"

	"toolctl/runner/handler"
	"toolctl/runner/internal/job"
	"toolctl/validation"
)

// gracePeriod is how long a function has to return once its context has ended.
const gracePeriod = 5 * time.Second

// Func is the code of a tool.
type Func func(context.Context, *handler.Call) (map[string]any, error)

// Handler runs the function on a goroutine of its own, so that neither a panic nor a function that ignores its
// context takes the caller with it.
func (f Func) Handler() job.Handler {
	return job.Handler{RunsCode: true, Prepare: func(_ context.Context, call *job.Call) (*job.Prepared, error) {
		return &job.Prepared{Run: func(ctx context.Context) (job.Reply, error) { return f.supervise(ctx, call.Call) }}, nil
	}}
}

func (f Func) supervise(ctx context.Context, call *handler.Call) (job.Reply, error) {
	var reply job.Reply
	err := error(handler.Fail(handler.Runtime, "Tool '%s' ended its goroutine.", call.Tool.ID))
	done := make(chan struct{})
	go func() {
		defer close(done)
		defer func() {
			if cause := recover(); cause != nil {
				_, _ = fmt.Fprintf(cmp.Or(call.Stderr, io.Discard), "%s", debug.Stack())
				err = handler.Fail(handler.Runtime, "Tool '%s' panicked: %v", call.Tool.ID, cause)
			}
		}()
		reply.Outputs, err = f.run(ctx, call)
	}()
	select {
	case <-done:
	case <-ctx.Done():
		select {
		case <-done:
		case <-time.After(gracePeriod):
			return job.Reply{}, ctx.Err()
		}
	}
	return reply, err
}

func (f Func) run(ctx context.Context, call *handler.Call) (map[string]any, error) {
	outputs, err := f(ctx, call)
	if err != nil {
		return nil, job.Failed("", err) // even a step's refusal, as the function has run
	}
	declared := map[string]any{}
	for _, output := range call.Tool.Outputs {
		if value, given := outputs[output.Name]; given {
			declared[output.Name] = value
		}
	}
	if outputs, err = validation.FromGo(declared); err != nil {
		return nil, job.BadOutput("An output of tool '%s' cannot be used: %w.", call.Tool.ID, err)
	}
	return outputs, nil
}
