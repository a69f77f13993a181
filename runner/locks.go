package runner

import (
	"context"

	"toolctl/runner/internal/entities"
	"toolctl/validation"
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
