package runner

import (
	"context"
	"maps"

	"toolctl/loaders"
	"toolctl/loaders/source"
	"toolctl/runner/handler"
	"toolctl/runner/internal/catalog"
	"toolctl/runner/internal/effects"
	"toolctl/runner/internal/entities"
)

// previews reports whether the call's changes are shown and rolled back.
func (c *call) previews() bool { return c.Preview && c.tool.Operation.Modifies() }

// isAtomic reports whether the call and all its steps share one transaction.
func (c *call) isAtomic() bool {
	return c.inBatch || c.previews() || c.Expect != nil && c.tool.Operation.Modifies() ||
		c.tool.Handler.Atomic || c.tool.Steps != nil && c.tool.Steps.Atomic
}

// isTransactional reports whether a failure takes back all that the call has done.
func (c *call) isTransactional() bool { return c.tool.Handler.Transactional || c.isAtomic() }

// transact does the call's work in the transaction that it needs, if any. It returns a preview if one was asked for.
func (c *call) transact(ctx context.Context, work func(context.Context) error) (preview *Preview, err error) {
	switch {
	case c.inBatch: // the batch has opened it
		return nil, work(ctx)
	case c.isAtomic():
		return c.runOperation(ctx, work)
	case c.tool.Handler.Transactional:
		err = loaders.Transact(ctx, work)
	default:
		err = work(ctx)
	}
	if c.Preview { // of a tool that does not modify
		preview = &Preview{Tables: source.TableCounts{}}
	}
	return preview, err
}

func (c *call) runOperation(ctx context.Context, work func(context.Context) error) (*Preview, error) {
	o := c.newOperation()
	var own *Preview
	err := o.run(ctx, c.tool.Writes(c.inputs()), func(ctx context.Context) (err error) {
		own, err = o.watch(ctx, c, work)
		return err
	})
	if err != nil || !c.Preview {
		return nil, err
	}
	whole, err := o.preview(ctx)
	whole.Changes = own.Changes
	return whole, err
}

// operation is the one transaction of an atomic call, a preview or a whole batch.
type operation struct {
	registry *entities.Registry
	rollBack bool     // it is a preview
	expected *Preview // what it must do, or nil

	// What it has done, if it keeps changes.
	tables  source.TableCounts
	effects *effects.List // nil where they would only take up memory
}

func (c *call) newOperation() *operation {
	return &operation{
		registry: c.project.catalog.Registry, rollBack: c.Preview, expected: c.Expect, tables: source.TableCounts{}, effects: &effects.List{},
	}
}

// keepsChanges is true for a preview, and for a run that is compared with one. A nil operation keeps none.
func (o *operation) keepsChanges() bool { return o != nil && (o.rollBack || o.expected != nil) }

// run commits if work succeeds and has done what is expected, unless it is a preview.
func (o *operation) run(ctx context.Context, writes catalog.Writes, work func(context.Context) error) error {
	options := writes.AtomicOptions()
	options.Preview, options.CountRows = o.rollBack, o.keepsChanges()
	return o.registry.Sources.Atomically(ctx, options, func(ctx context.Context) error {
		if err := work(ctx); err != nil || !o.keepsChanges() {
			return err
		}
		if _, err := o.count(ctx, loaders.CheckDeferred); err != nil { // deferred triggers write too
			return err
		}
		if o.expected != nil && (!o.effects.Matches(o.expected.effects) || !maps.Equal(o.tables, o.expected.Tables)) {
			return handler.Fail(handler.Input, "The data has changed since the preview, so the run would not do what was shown. Preview it again.")
		}
		return nil
	})
}

// watch does one call's work, and returns what that changed if the operation keeps changes.
func (o *operation) watch(ctx context.Context, c *call, work func(context.Context) error) (*Preview, error) {
	if !o.keepsChanges() {
		return nil, work(ctx)
	}
	tables, err := o.count(ctx, work)
	if err != nil {
		o.effects.AddFailure()
		return nil, err
	}
	for _, change := range c.log.listChanges() {
		if c.access.Shows(change) {
			o.effects.Add(change)
		}
	}
	return &Preview{Changes: c.shownChanges(), Tables: tables}, nil
}

// count notes the rows that work writes, unless it fails, as it is then rolled back.
func (o *operation) count(ctx context.Context, work func(context.Context) error) (source.TableCounts, error) {
	before, err := loaders.RowsWritten(ctx)
	if err != nil {
		return nil, err
	}
	if err := work(ctx); err != nil {
		return nil, err
	}
	after, err := loaders.RowsWritten(ctx)
	if err != nil {
		return nil, err
	}
	written := after.Since(before)
	o.tables = o.tables.Plus(written)
	return written, nil
}

// preview returns all that the operation did, once it has been rolled back.
func (o *operation) preview(ctx context.Context) (*Preview, error) {
	return &Preview{Tables: o.tables, effects: o.effects}, o.effects.MarkCreated(ctx, o.registry)
}
