package undo

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"toolctl/loaders"
	"toolctl/loaders/history"
	"toolctl/loaders/source"
	"toolctl/runner/handler"
	"toolctl/runner/internal/entities"
	"toolctl/runner/internal/job"
	"toolctl/validation"
)

// maxTogether is how many creates one statement may take back.
const maxTogether = 250

type entityKey struct{ entityType, id string }

// reversal takes back one run, within a transaction.
type reversal struct {
	call   *job.Call
	run    *history.Run
	counts source.ChangeCounts
	// triggered are fields that the database changed by itself, in the run's updates or their reversal. They are no
	// sign of later work on an entity that the run created.
	triggered map[entityKey][]string
}

func (r *reversal) reverseRun(ctx context.Context) error {
	for part := r.run.Parts; part > 0; part-- {
		records, err := r.call.Access.Sources.History().Records(ctx, r.run, part)
		if err != nil {
			return err
		}
		slices.Reverse(records)
		for len(records) > 0 {
			count := countCreates(records)
			if err := r.reverseTogether(ctx, records[:count]); err != nil {
				return err
			}
			records = records[count:]
		}
	}
	return nil
}

// countCreates returns how many records at the start are creates of one type, and at least 1.
func countCreates(records []*source.Record) (count int) {
	for _, record := range records[:min(len(records), maxTogether)] {
		if record.Action() != source.Create || record.Type != records[0].Type {
			break
		}
		count++
	}
	return max(count, 1)
}

// reverseTogether goes one by one after a failure, which does not say for which record it is.
func (r *reversal) reverseTogether(ctx context.Context, records []*source.Record) error {
	if len(records) > 1 {
		err := loaders.Transact(ctx, func(ctx context.Context) error { return r.reverse(ctx, records) })
		if err == nil || ctx.Err() != nil || loaders.Aborted(ctx) {
			return err
		}
	}
	for i, record := range records {
		if err := r.reverse(ctx, records[i:i+1]); err != nil {
			return r.explain(record, err)
		}
	}
	return nil
}

func (r *reversal) reverse(ctx context.Context, records []*source.Record) error {
	t, err := r.call.Access.Type(records[0].Type)
	if err != nil {
		return err
	}
	for _, record := range records {
		if record.Action() == source.Create {
			record.Triggered = append(record.Triggered, r.triggered[entityKey{t.ID, record.ID}]...)
		}
	}
	written := r.run.Written[t.ID]
	reversals, err := t.Repository.(source.Reverser).Reverse(ctx, written.Place, records) // WhyNot has ruled out any other repository
	if err != nil {
		return err
	}
	for i, made := range reversals {
		change := entities.Change{Type: t.ID, ID: cmp.Or(made.After, made.Before).ID, Before: made.Before, After: made.After, Record: made.Record}
		if change.Action() == source.Update {
			change.Given = slices.Sorted(maps.Keys(records[i].Before))
			key := entityKey{t.ID, change.ID}
			if fields := slices.Concat(records[i].Triggered, made.Record.Triggered); len(fields) > 0 && written.Counts[source.Create] > 0 {
				r.triggered[key] = append(r.triggered[key], fields...)
			}
		}
		r.counts[change.Action()]++
		r.call.Changed(change)
	}
	return nil
}

// explain names the entity for which later work stands in the way.
func (r *reversal) explain(record *source.Record, err error) error {
	if irreversible, ok := errors.AsType[*source.Irreversible](err); ok {
		irreversible.Run = r.run.ID
		return err
	}
	if notAtomic, ok := errors.AsType[*source.NotAtomic](err); ok {
		return &source.Irreversible{Run: r.run.ID, Reason: notAtomic.Reason}
	}
	_, rejected := errors.AsType[*source.Rejected](err)
	if _, invalid := errors.AsType[validation.Violations](err); rejected || invalid {
		return handler.Fail(handler.Input, "The %s of %s %s in run %d cannot be undone. %w", record.Action(), record.Type, record.ID, r.run.ID, err)
	}
	return err
}
