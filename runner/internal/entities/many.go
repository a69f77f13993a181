package entities

import (
	"context"
	"errors"
	"fmt"

	"toolctl/definitions"
	"toolctl/definitions/plural"
	"toolctl/loaders"
	"toolctl/loaders/source"
	"toolctl/runner/handler"
	"toolctl/validation"
)

// Many is one update or delete, for every entity that matches.
type Many struct {
	Query  source.Query
	Write  source.Write                   // with no ID
	Expect *int                           // how many must match, if any number will not do
	Except func(*definitions.Entity) bool // leaves some matches as they are; may be nil
	// InChunks says that it takes several transactions. Each then locks its own entities, and tests them again.
	InChunks bool
}

// ManyWrite is a Many whose matches have been found, so that what it writes cannot change which those are.
type ManyWrite struct {
	Matched, Changed int // so far; a delete changes all that it matches

	many    Many
	t       *Type
	matches source.Matches
	missing map[uint64]bool // the hashes of the IDs that found nothing
}

// StartMany finds the matches. Unless it is InChunks, call it within the transaction, as it locks them.
func (t *Type) StartMany(ctx context.Context, many Many) (*ManyWrite, error) {
	w := &ManyWrite{many: many, t: t, matches: source.Matches{Lock: !many.InChunks, Except: many.Except}, missing: map[uint64]bool{}}
	if many.Except != nil {
		many.Query.Fields = many.Write.Needs
	}
	err := t.BulkWriter().Match(ctx, many.Query, many.Write.Action, &w.matches)
	if err == nil && many.Expect != nil && w.matches.Count != *many.Expect {
		err = handler.Fail(handler.Input, "The condition matches %s of %s, where %d was expected.", plural.Count(w.matches.Count, "row"), t.ID, *many.Expect)
	}
	if w.Matched = w.matches.Count - w.Left(); err != nil {
		w.Close()
		return nil, err
	}
	return w, nil
}

// Count returns how many entities matched at the start.
func (w *ManyWrite) Count() int { return w.matches.Count }

// Left returns how many matches are still to be written.
func (w *ManyWrite) Left() int { return w.matches.Left() }

// Close frees its temporary file.
func (w *ManyWrite) Close() { w.matches.Close() }

// Write does the next so many matches, in the context's transaction.
func (w *ManyWrite) Write(ctx context.Context, count int) error {
	const idsAtOnce = 2000
	for count > 0 && w.Left() > 0 {
		ids, err := w.matches.NextSet(min(count, idsAtOnce))
		if count -= len(ids); err == nil {
			err = w.writeEach(ctx, ids)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Verify is for the matches that their IDs did not find. A cascade or a trigger may have deleted them, but an ID may also fail
// to lead back to its row, as one does that is not valid text.
func (w *ManyWrite) Verify(ctx context.Context) error {
	if len(w.missing) == 0 {
		return nil
	}
	query := w.many.Query
	query.Fields, query.Reuse = []string{}, true
	var back []string
	err := w.t.Repository.Scan(ctx, query, func(entity *definitions.Entity) error {
		if w.missing[source.Hash(entity.ID)] {
			back = append(back, entity.ID)
		}
		return nil
	})
	for i := 0; i < len(back) && err == nil; i++ {
		if _, err = w.t.Repository.Load(ctx, back[i]); err == source.ErrNotFound {
			return handler.Fail(handler.Input, "A row of %s matches, but its ID %s does not find it. Write it with SQL.", w.t.ID, validation.Brief(back[i]))
		}
	}
	return err
}

// writeSet does the first of some matches, and returns for each what was written, which is nothing if it no longer matches.
func (w *ManyWrite) writeSet(ctx context.Context, ids []string) ([]source.Written, error) {
	writer, locked := w.t.BulkWriter(), make([]source.Locked, len(ids))
	if w.many.InChunks {
		keys := make([]source.Key, len(ids))
		for i, id := range ids {
			keys[i].ID = id
		}
		var err error
		if locked, err = writer.Lock(ctx, w.many.Query, keys); err != nil {
			return nil, err
		}
	}
	writes, places := make([]source.Write, 0, len(locked)), make([]int, 0, len(locked))
	for i, found := range locked {
		if write := w.many.Write; found.Entity != nil || !w.many.InChunks {
			if write.ID = ids[i]; write.Patch == nil {
				write.Locked = found
			}
			writes, places = append(writes, write), append(places, i)
		}
	}
	all := make([]source.Written, len(locked))
	if len(writes) == 0 {
		return all, nil
	}
	written, err := writer.WriteAll(ctx, writes)
	for i := range written {
		all[places[i]] = written[i]
	}
	return all[:append(places, len(all))[len(written)]], err
}

// writeEach gives each set a savepoint, so that one which fails can be taken apart to name the entity at fault.
func (w *ManyWrite) writeEach(ctx context.Context, ids []string) (fault error) {
	t, write := w.t, w.many.Write
	source.InSets(ids, len(ids), func() bool { return fault == nil }, func(set []string) (int, error) {
		var written []source.Written
		err := loaders.Transact(ctx, loaders.TxOptions{}, func(ctx context.Context) (err error) {
			written, err = w.writeSet(ctx, set)
			return err
		})
		switch violations, invalid := errors.AsType[validation.Violations](err); {
		case err == nil:
			for i, one := range written {
				w.count(set[i], one)
			}
			return len(written), nil
		case ctx.Err() != nil || loaders.Aborted(ctx) || source.MayHaveWritten(err):
			fault = err
		case len(set) > 1:
		case err == source.ErrNotFound:
			w.count(set[0], source.Written{})
			return 1, nil
		case invalid:
			violations[0].Message = fmt.Sprintf("In %s %s: %s", t.ID, set[0], violations[0].Message)
			fault = violations
		case errors.As(err, new(*source.Rejected)):
			fault = fmt.Errorf("Cannot %s %s %s. %w", write.Action, t.ID, set[0], err)
		default:
			fault = err
		}
		return 0, err
	})
	return fault
}

// count takes nothing for an entity that has gone. Within one transaction, that was the write's own doing.
func (w *ManyWrite) count(id string, written source.Written) {
	if written.Before == nil {
		w.missing[source.Hash(id)] = true
	}
	if written.Before != nil || !w.many.InChunks {
		w.Matched++
	}
	if written.Before != nil && written.After == nil || written.Changed() {
		w.Changed++
	}
}
