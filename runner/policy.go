package runner

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"toolctl/loaders"
	"toolctl/loaders/history"
	"toolctl/loaders/source"
	"toolctl/runner/internal/changes"
	"toolctl/runner/internal/policy"
)

// NeedsReason reports whether the project's policy refuses a run of the tool that has no Request.Reason.
func (t *Tool) NeedsReason() bool {
	return t.Operation.Modifies() && t.project.catalog.Files.Settings.Policy.RequireReason
}

func (c *call) checkReason() error {
	needed := (&Tool{Tool: c.tool.Tool, project: c.project}).NeedsReason()
	if !needed || c.parent != nil || c.Preview || c.DryRun || strings.TrimSpace(c.Reason) != "" {
		return nil
	}
	return Refuse(InvalidOption, "The policy needs a reason for each change (`require_reason`). Give one, as in --reason='ticket 81'.")
}

// meter is nil unless the policy limits the call's writes. It does not limit a plan that is applied, an undo, or SQL that only tidies up.
func (c *call) meter() *policy.Meter {
	if c.shared.meter == nil || !c.tool.Operation.Modifies() || c.applies != nil || c.undoes() != nil || c.prepared != nil && c.tool.Writes(c.inputs()).OnlyMaintains {
		return nil
	}
	return c.shared.meter
}

// checkCountable stops SQL that does more than write rows before it runs, as some databases would commit it at once.
func (c *call) checkCountable() error {
	if meter := c.meter(); meter != nil && c.tool.RunsSQL() && !c.Preview && !c.DryRun {
		if reason := c.tool.Writes(c.inputs()).NoUndo; reason != "" {
			return meter.Refuse(reason)
		}
	}
	return nil
}

// transactUnderPolicy is loaders.Transact. It rolls back a transaction that breaks the policy, before the history gets it.
func (c *call) transactUnderPolicy(ctx context.Context, options loaders.TxOptions, work func(context.Context) error) (err error) {
	meter, remove := c.meter(), func() {}
	if meter == nil || options.Preview || loaders.IsAtomic(ctx) {
		return loaders.Transact(ctx, options, work)
	}
	add := func(written policy.Transaction) error {
		undo, breach := meter.Add(written)
		if breach == "" {
			remove = undo
		}
		return breach.Err()
	}
	defer func() {
		if err != nil && !source.MayHaveWritten(err) {
			remove()
		}
	}()
	if !options.Atomic && c.tool.IsEntityTool() && c.tool.Writes(c.knownInputs()).NotAtomic != "" { // one entity of Drupal, which has no rollback
		if err := add(policy.Transaction{Rows: 1}); err != nil {
			return err
		}
		return loaders.Transact(ctx, options, work)
	}
	record, wasAtomic := options.Record, options.Atomic
	options.Atomic, options.Shared, options.Abridged = true, options.Shared || !options.Atomic, false
	options.Record = func(ctx context.Context, journal *source.Journal) error {
		listing, err := changes.List(c.access, journal, nil)
		if err == nil {
			err = add(c.written(journal, listing))
		}
		if err != nil || record == nil {
			return err
		}
		return record(ctx, journal)
	}
	err = loaders.Transact(ctx, options, work)
	if escapes, ok := errors.AsType[*source.NotAtomic](err); ok && !wasAtomic && !source.MayHaveWritten(err) {
		return meter.Refuse(escapes.Reason)
	}
	return err
}

// written describes a transaction for the policy. Its run cannot be undone if any other step rules that out, even one that is yet to come.
func (c *call) written(journal *source.Journal, listing changes.Listing) policy.Transaction {
	first := c.outermost()
	written := policy.Transaction{Rows: listing.Rows, Gaps: journal.Gaps(), Database: journal.Database.Address}
	if !c.isRecorded() {
		written.WhyNot = historyOff
	} else if listing.WhyNot != history.NoChanges {
		written.WhyNot = cmp.Or(listing.WhyNot, first.tool.Writes(first.knownInputs()).NoUndo)
	}
	return written
}
