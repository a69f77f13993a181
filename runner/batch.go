package runner

import (
	"cmp"
	"context"
	"time"

	"toolctl/loaders"
)

// Admit makes, once, the checks that many calls on top of one request share: the account, the permission, the
// requirements and confirmation. The error is that of Run.
func (t *Tool) Admit(ctx context.Context, request Request) error {
	c := t.newCall(request)
	err := c.admit()
	if err == nil {
		err = cmp.Or(c.tool.Permission.CheckAny(c.access), c.checkRequirements(true))
	}
	if err == nil && !c.DryRun {
		err = c.confirm(ctx)
	}
	return c.classify(ctx, err)
}

// Outcome is what Run returned.
type Outcome struct {
	Result *Result
	Err    error
}

// newLine returns the call for a line that shares a transaction.
func (t *Tool) newLine(request Request) *call {
	c := t.newCall(request)
	c.inBatch = true
	return c
}

// runInSavepoint runs a line of a batch within the batch's transaction. The savepoint is around the whole call, since
// in PostgreSQL even a read that fails would end the transaction. The operation is nil under a shared commit.
func (c *call) runInSavepoint(ctx context.Context, o *operation) (outcome Outcome) {
	if c.isWritten() { // its entity exists already, so neither an interrupt nor a timeout may stop it
		ctx, c.Timeout = context.WithoutCancel(ctx), new(time.Duration)
	}
	var preview *Preview
	err := loaders.Transact(ctx, func(ctx context.Context) (err error) {
		preview, err = o.watch(ctx, c, func(ctx context.Context) error {
			outcome.Result, outcome.Err = c.run(ctx)
			return outcome.Err
		})
		return err
	})
	if err != outcome.Err {
		return Outcome{Err: c.classify(ctx, err)}
	}
	if err == nil && c.Preview {
		outcome.Result.Preview = preview
	}
	return outcome
}
