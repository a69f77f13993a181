package entities

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/dustin/go-humanize/english"

	"toolctl/definitions"
	"toolctl/loaders"
	"toolctl/loaders/source"
	"toolctl/runner/handler"
	"toolctl/validation"
)

// Many is one update or delete, for every entity that matches.
type Many struct {
	Query  source.Query
	Write  source.Write         // with no ID
	Expect *int                 // how many must match, if any number will not do
	Except func(id string) bool // leaves some matches out; may be nil
}

// WritesMany reports whether the type's source can WriteMany.
func (t *Type) WritesMany() bool {
	_, able := t.Repository.(source.BulkWriter)
	return able
}

// WriteMany locks all the matches before it writes any, so that what it writes cannot change which those are. Call it within a
// transaction.
func (t *Type) WriteMany(ctx context.Context, many Many) (matched, changed int, err error) {
	const idsAtOnce = 2000
	var matches source.Matches
	defer matches.Close()
	if err := t.Repository.(source.BulkWriter).LockMatches(ctx, many.Query, many.Write.Action, &matches); err != nil {
		return 0, 0, err
	}
	if many.Expect != nil && matches.Count != *many.Expect {
		return 0, 0, handler.Fail(handler.Input, "The condition matches %s of %s, where %d was expected.", english.Plural(matches.Count, "row", ""), t.ID, *many.Expect)
	}
	missing := map[string]bool{}
	for {
		ids, err := matches.NextSet(idsAtOnce)
		if len(ids) == 0 || err != nil {
			return matched, changed, cmp.Or(err, t.checkGone(ctx, many.Query, missing))
		}
		if many.Except != nil {
			ids = slices.DeleteFunc(ids, many.Except)
		}
		count, err := t.writeEach(ctx, many.Write, ids, missing)
		if matched, changed = matched+len(ids), changed+count; err != nil {
			return matched, changed, err
		}
	}
}

// checkGone takes the matches that their IDs did not find. A cascade or a trigger may have deleted them, but an ID may also fail
// to lead back to its row, as one does that is not valid text.
func (t *Type) checkGone(ctx context.Context, query source.Query, missing map[string]bool) error {
	if len(missing) == 0 {
		return nil
	}
	query.Fields, query.Reuse = []string{}, true
	return t.Repository.Scan(ctx, query, func(entity *definitions.Entity) error {
		if missing[entity.ID] {
			return handler.Fail(handler.Input, "A row of %s matches, but its ID %s does not find it. Write it with SQL.", t.ID, validation.Brief(entity.ID))
		}
		return nil
	})
}

// writeEach gives each set a savepoint, so that one which fails can be taken apart to name the entity at fault. It adds to
// missing the IDs that find nothing.
func (t *Type) writeEach(ctx context.Context, write source.Write, ids []string, missing map[string]bool) (changed int, fault error) {
	writes := make([]source.Write, len(ids))
	for i, id := range ids {
		writes[i] = write
		writes[i].ID = id
	}
	source.InSets(writes, len(writes), func() bool { return fault == nil }, func(set []source.Write) (int, error) {
		var written []source.Written
		err := loaders.Transact(ctx, loaders.TxOptions{}, func(ctx context.Context) (err error) {
			written, err = t.WriteAll(ctx, set)
			return err
		})
		switch violations, invalid := errors.AsType[validation.Violations](err); {
		case err == nil:
			for _, w := range written {
				if w.After != w.Before && source.NewRow(w.Before).Differences(source.NewRow(w.After)) != nil {
					changed++
				}
			}
			return len(written), nil
		case ctx.Err() != nil || loaders.Aborted(ctx) || source.MayHaveWritten(err):
			fault = err
		case len(set) > 1:
		case err == source.ErrNotFound:
			missing[set[0].ID] = true
			return 1, nil
		case invalid:
			violations[0].Message = fmt.Sprintf("In %s %s: %s", t.ID, set[0].ID, violations[0].Message)
			fault = violations
		case errors.As(err, new(*source.Rejected)):
			fault = fmt.Errorf("Cannot %s %s %s. %w", write.Action, t.ID, set[0].ID, err)
		default:
			fault = err
		}
		return 0, err
	})
	return changed, fault
}
