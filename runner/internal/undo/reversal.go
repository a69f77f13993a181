package undo

import (
	"context"
	"errors"
	"slices"

	"toolctl/loaders"
	"toolctl/loaders/history"
	"toolctl/loaders/source"
	"toolctl/runner/handler"
	"toolctl/runner/internal/batch"
	"toolctl/runner/internal/entities"
	"toolctl/validation"
)

// maxTogether is how many changes one statement may take back.
const maxTogether = 250

type entityKey struct{ entityType, id string }

// reversal takes back one run, within a transaction.
type reversal struct {
	access entities.Access
	run    *history.Run
	counts source.ChangeCounts
	// triggered are fields that the database changed by itself, in the run's updates or their reversal. They are no
	// sign of later work on an entity that the run created.
	triggered map[entityKey][]string
}

func (r *reversal) reverseRun(ctx context.Context) (err error) {
	for part := r.run.Parts; part > 0 && err == nil; part-- {
		var changes []source.Change
		changes, err = r.access.Sources.History().Changes(ctx, r.run, part)
		slices.Reverse(changes)
		batch.InSets(changes, maxTogether, func() bool { return err == nil }, func(set []source.Change) (int, error) {
			if i := slices.IndexFunc(set, func(c source.Change) bool { return c.Action != set[0].Action || c.Table != set[0].Table }); i > 0 {
				set = set[:i]
			}
			failure := r.reverse(ctx, set)
			if failure == nil {
				return len(set), nil
			} else if len(set) == 1 {
				err = r.explain(set[0], failure)
			} else if loaders.Aborted(ctx) {
				err = failure
			}
			return 0, failure
		})
	}
	return err
}

// reverse takes changes of one kind to one table.
func (r *reversal) reverse(ctx context.Context, changes []source.Change) error {
	t, err := r.access.Type(changes[0].Table.EntityType)
	if err != nil {
		return err
	}
	for i, change := range changes {
		if change.Action == source.Create {
			changes[i].Triggered = r.triggered[entityKey{t.ID, change.ID}]
		}
		r.noteTriggered(change)
	}
	review := func(journal *source.Journal) error {
		for made := range journal.Changes() { // a journal that has lost some fails the commit
			r.counts[made.Action]++
			r.noteTriggered(made)
		}
		return nil
	}
	return loaders.Transact(ctx, loaders.TxOptions{Review: review}, func(ctx context.Context) error {
		return t.Repository.(source.Reverser).Reverse(ctx, changes) // WhyNot has ruled out any other repository
	})
}

func (r *reversal) noteTriggered(change source.Change) {
	key := entityKey{change.Table.EntityType, change.ID}
	if change.Action == source.Update && change.Triggered != nil && r.run.Written[key.entityType].Counts[source.Create] > 0 {
		r.triggered[key] = append(r.triggered[key], change.Triggered...)
	}
}

// explain names the entity for which later work stands in the way.
func (r *reversal) explain(change source.Change, err error) error {
	if irreversible, ok := errors.AsType[*source.Irreversible](err); ok {
		irreversible.Run = r.run.ID
		return err
	}
	if notAtomic, ok := errors.AsType[*source.NotAtomic](err); ok {
		return &source.Irreversible{Run: r.run.ID, Reason: notAtomic.Reason}
	}
	_, rejected := errors.AsType[*source.Rejected](err)
	if _, invalid := errors.AsType[validation.Violations](err); rejected || invalid {
		return handler.Fail(handler.Input, "The %s of %s %s in run %d cannot be undone. %w", change.Action, change.Table.EntityType, change.ID, r.run.ID, err)
	}
	return err
}
