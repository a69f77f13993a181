package runner

import (
	"context"
	"errors"
	"sync/atomic"

	"toolctl/loaders"
	"toolctl/runner/internal/entities"
	"toolctl/runner/internal/toolbelt"
)

// linesPerInsert is how many lines createAhead takes at a time. If one of them fails, all are written one by one.
const linesPerInsert = 100

// Prepare returns the request with as many of its checks made as need no database, for RunTogether or RunInTransaction.
// Call it beside those, so that one core checks lines while another writes them. Do not change what it returns.
func (t *Tool) Prepare(ctx context.Context, request Request) Request {
	if c := t.newLine(request); c.createsAhead() {
		c.ahead = true
		if err := c.begin(ctx); err == nil {
			request.prepared = new(atomic.Pointer[call])
			request.prepared.Store(c)
		}
	}
	return request
}

// createsAhead reports whether the call is an entity_create that may be written before its turn.
func (c *call) createsAhead() bool {
	waits := c.DryRun || c.Preview || c.Expect != nil || c.Approve != nil || c.Confirm != nil
	return c.tool.ID == toolbelt.CreateID && !waits && !c.usesHandles()
}

// createAhead prepares the lines that create an entity, and makes their entities in one statement. It reports no
// error, as each line meets its own again when it runs. It returns how many lines must now run, to report what it wrote.
func createAhead(ctx context.Context, calls []*call, failFast bool) (written int) {
	if len(calls) < 2 || !calls[0].createsAhead() {
		return 0
	}
	if limit := calls[0].timeout(); limit > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, limit)
		defer cancel()
	}
	ctx = calls[0].withLockWait(ctx)
	var prepared int
	err := loaders.Transact(ctx, func(ctx context.Context) error {
		var writes []*entities.Write
		var last *entities.Write
		for i, c := range calls {
			if !c.createsAhead() {
				break
			}
			if ready := c.prepareCreate(ctx, last); ready != nil {
				calls[i], last, prepared = ready, ready.plan.Create, i+1
				writes = append(writes, last)
			} else if failFast {
				break
			}
		}
		if len(writes) < 2 {
			return errors.ErrUnsupported
		}
		return entities.CreateAll(ctx, writes)
	})
	if err != nil {
		return 0
	}
	return prepared
}

// prepareCreate returns a copy of the call that has passed its checks, or nil. It reuses the one that Prepare made if
// that was checked against the current fields, which are those of the last write.
func (c *call) prepareCreate(ctx context.Context, last *entities.Write) *call {
	if c.prepared != nil {
		early := c.prepared.Swap(nil) // a line may be tried twice, and a call only once
		if early != nil && early.Recording == c.Recording && last != nil && early.plan.Create.Checker == last.Checker {
			return early
		}
	}
	fresh := &call{Request: c.Request, project: c.project, tool: c.tool, inBatch: true}
	if err := fresh.begin(ctx); err != nil {
		return nil
	}
	return fresh
}

// isWritten reports whether createAhead has done the call's work.
func (c *call) isWritten() bool { return c.plan != nil && c.plan.Create.IsDone() }
