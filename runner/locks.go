package runner

import (
	"context"
	"time"

	"toolctl/loaders"
	"toolctl/runner/internal/entities"
	"toolctl/validation"
)

// How long a call waits for a lock, unless `lock_timeout` says otherwise. While it waits it holds others, and whoever
// comes after it waits too.
const (
	previewLockTimeout = 5 * time.Second
	writeLockTimeout   = 30 * time.Second
)

// lockInputs locks the call's entities, if it is part of an atomic run that may delete or save them. See entities.Locks.
func (c *call) lockInputs(ctx context.Context) (context.Context, error) {
	if c.tool.Steps != nil && c.isAtomic() && entities.LocksOf(ctx) == nil {
		if writes := c.tool.Writes(nil); writes.WritesLoaded != nil {
			ctx = entities.WithLocks(ctx, writes.MayWriteLoaded)
		}
	}
	if locks := entities.LocksOf(ctx); locks != nil {
		return ctx, locks.Take(ctx, c.access.Registry, c.inputEntities())
	}
	return ctx, nil
}

func (c *call) lockOutputs(ctx context.Context, outputs map[string]any) error {
	if locks := entities.LocksOf(ctx); locks != nil && c.parent != nil {
		return locks.Take(ctx, c.access.Registry, validation.Entities(c.tool.OutputMap, outputs))
	}
	return nil
}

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
