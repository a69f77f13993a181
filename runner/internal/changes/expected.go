package changes

import (
	"context"
	"errors"
	"iter"
	"maps"
	"slices"

	"toolctl/loaders/source"
	"toolctl/runner/internal/entities"
)

// Expected is what a preview did, for a later run to be held to.
type Expected struct {
	journal     *source.Journal
	failedLines []int           // of a batch
	created     map[rowKey]bool // the preview itself made these rows, so their IDs and values may differ each time
}

type rowKey struct{ entityType, id string }

func keyOf(change source.Change) rowKey { return rowKey{change.Table.EntityType, change.ID} }

// Expect takes the journal of a preview that has been rolled back. A statement does not say which rows it inserted, but
// those are gone now.
func Expect(ctx context.Context, registry *entities.Registry, journal *source.Journal, failedLines []int) (*Expected, error) {
	e, mayHaveCreated := &Expected{journal, failedLines, map[rowKey]bool{}}, false
	for change, err := range journal.Changes() {
		if change.Action == source.Create || change.Action == source.SQL {
			mayHaveCreated = true
		} else if t, _ := registry.Type(change.Table.EntityType); mayHaveCreated && t != nil {
			if _, err = t.Repository.Load(ctx, change.ID); errors.Is(err, source.ErrNotFound) {
				e.created[keyOf(change)], err = true, nil
			}
		}
		if err != nil {
			return nil, err
		}
	}
	return e, nil
}

// Matches reports whether a run has made the same changes in the same order, to rows that held the same values.
func (e *Expected) Matches(journal *source.Journal, failedLines []int) (bool, error) {
	if e == nil || !slices.Equal(e.failedLines, failedLines) || !maps.Equal(e.journal.Counts(), journal.Counts()) {
		return false, nil
	}
	next, stop := iter.Pull2(e.journal.Changes())
	defer stop()
	beganSame := map[rowKey]bool{} // whether a row was the same in both when they first wrote it
	for now, err := range journal.Changes() {
		shown, shownErr, more := next()
		if err := errors.Join(err, shownErr); err != nil || !more {
			return false, err
		}
		if _, met := beganSame[keyOf(now)]; !met && (now.Action == source.Update || now.Action == source.Delete) {
			beganSame[keyOf(now)] = now.Before.Differences(shown.Before) == nil
		}
		if !e.isSame(now, shown, beganSame[keyOf(now)]) {
			return false, nil
		}
	}
	_, err, more := next()
	return !more, err
}

func (e *Expected) isSame(now, shown source.Change, beganSame bool) bool {
	switch {
	case now.Action != shown.Action || now.Table != shown.Table:
		return false
	case now.Action == source.Create || e.created[keyOf(shown)]:
		return true
	case now.Action == source.SQL:
		return now.Source == shown.Source && now.Statement == shown.Statement && now.Affected == shown.Affected
	case now.Action == source.Delete:
		return now.ID == shown.ID && beganSame
	}
	// Not the other fields: a trigger may set one to the time, in an earlier step too.
	set := slices.DeleteFunc(slices.Concat(now.Before.Differences(now.After), shown.Before.Differences(shown.After)), func(field string) bool {
		return slices.Contains(now.Triggered, field) || slices.Contains(shown.Triggered, field)
	})
	return now.ID == shown.ID && !slices.ContainsFunc(now.Before.Differences(shown.Before), func(field string) bool { return slices.Contains(set, field) })
}
