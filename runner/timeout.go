package runner

import (
	"context"
	"errors"
	"time"

	"toolctl/loaders"
	"toolctl/runner/handler"
)

// timeLimit is the cause of a context that a call's own timeout ended.
type timeLimit time.Duration

func (l timeLimit) Error() string { return "timed out after " + time.Duration(l).String() }
func (l timeLimit) Unwrap() error { return context.DeadlineExceeded }

// timeout is 0 for no limit. The request's and the project's cover the outermost call, and so its steps.
func (c *call) timeout() time.Duration {
	switch {
	case c.Timeout == nil && c.tool.Timeout != nil:
		return *c.tool.Timeout
	case c.depth > 0:
		return 0
	case c.Timeout != nil:
		return *c.Timeout
	}
	return c.project.catalog.Files.Settings.Timeout
}

// timed does part of a call within the time left, and classifies its error. The time between two parts, in which a
// person may be asked to confirm, does not count.
func (c *call) timed(ctx context.Context, part func(context.Context) error) error {
	if limit := c.timeout(); limit > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, limit-c.elapsed, timeLimit(limit))
		defer cancel()
		defer func(start time.Time) { c.elapsed += time.Since(start) }(time.Now())
	}
	err := ctx.Err()
	if err == nil {
		err = part(c.withLockWait(ctx))
	}
	return c.classify(ctx, err)
}

// contextFailure returns the failure of a call whose context has ended.
func (c *call) contextFailure(ctx context.Context) *handler.Failure {
	cause := context.Cause(ctx)
	failure := &handler.Failure{Kind: handler.Interrupted, Category: handler.Runtime, Message: "Tool '" + c.tool.ID + "' was interrupted.", Cause: cause}
	if limit, ok := errors.AsType[timeLimit](cause); ok {
		failure.Kind, failure.Message = handler.Timeout, "Tool '"+c.tool.ID+"' "+limit.Error()+"."
	} else if errors.Is(cause, context.DeadlineExceeded) {
		failure.Kind, failure.Message = handler.Timeout, "Tool '"+c.tool.ID+"' timed out."
	}
	return failure
}

// How long a call waits for a lock, unless `lock_timeout` says otherwise. While it waits it holds others, and whoever
// comes after it waits too.
const (
	previewLockTimeout = 5 * time.Second
	writeLockTimeout   = 30 * time.Second
)

// withLockWait limits the waits of a call that modifies, and so those of its steps.
func (c *call) withLockWait(ctx context.Context) context.Context {
	if c.parent != nil || !c.tool.Operation.Modifies() {
		return ctx
	}
	wait := loaders.LockWait{Limit: writeLockTimeout, Notify: c.Waiting}
	if chosen := c.project.catalog.Files.Settings.LockTimeout; chosen != nil {
		wait.Limit, wait.Chosen = *chosen, true
	} else if c.Preview {
		wait.Limit = previewLockTimeout
	}
	return loaders.WithLockWait(ctx, wait)
}
