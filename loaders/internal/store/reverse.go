package store

import (
	"cmp"
	"context"
	"slices"
	"strconv"

	"toolctl/definitions"
	"toolctl/loaders/internal/database"
	"toolctl/loaders/source"
)

// Address stands for the store in a source.Place. The history is in the same database, wherever that has moved to.
const Address = "the store"

// exact returns each field as JSON, declared or not.
func (r *record) exact() source.Stored {
	stored := make(source.Stored, len(r.fields))
	for name, value := range r.fields {
		stored[name] = definitions.JSON(value)
	}
	return stored
}

func (r *record) restore(fields source.Stored) error {
	for name, text := range fields {
		var value any
		if text == "" {
			delete(r.fields, name)
			continue
		}
		if err := unmarshal(text, &value); err != nil {
			return &source.Irreversible{Reason: "its record is damaged"}
		}
		r.fields[name] = value
	}
	return nil
}

// fillRecord completes the record of a write, if there is one. Before is nil for a create, and after for a delete.
func (r *repository) fillRecord(made *source.Record, before, after *record) {
	if made == nil {
		return
	}
	*made = source.Record{Type: r.entityType.ID, ID: strconv.FormatInt(cmp.Or(before, after).id, 10), Place: source.Place{Database: Address}}
	switch {
	case before == nil:
		made.After = after.exact()
	case after == nil:
		made.Before, made.Bundle, made.UUID = before.exact(), before.bundle, before.uuid
	default:
		old, now := before.exact(), after.exact()
		made.SetUpdate(old, now, old.Differences(now))
	}
}

// Reverse implements source.Reverser.
func (r *repository) Reverse(ctx context.Context, _ source.Place, records []*source.Record) (reversals []source.Reversal, err error) {
	err = r.db.Write(ctx, func(conn *database.Conn) error {
		for _, made := range records {
			before, after, err := r.reverse(ctx, conn, made)
			if err != nil {
				return err
			}
			reversal := source.Reversal{Record: new(source.Record)}
			r.fillRecord(reversal.Record, before, after)
			if before != nil {
				reversal.Before = r.entity(*before)
			}
			if after != nil {
				reversal.After = r.entity(*after)
			}
			reversals = append(reversals, reversal)
		}
		return nil
	})
	return reversals, err
}

func (r *repository) reverse(ctx context.Context, conn *database.Conn, made *source.Record) (before, after *record, err error) {
	found, err := r.find(ctx, conn, made.ID, conn.Traits().RowLock)
	switch {
	case err == source.ErrNotFound && made.Action() == source.Delete:
		after = &record{bundle: made.Bundle, uuid: made.UUID, fields: map[string]any{}}
		after.id, _ = strconv.ParseInt(made.ID, 10, 64)
		if err := after.restore(made.Before); err != nil {
			return nil, nil, err
		}
		return nil, after, r.insertRecords(ctx, conn, *after)
	case err == source.ErrNotFound:
		return nil, nil, database.DeletedSince()
	case err != nil:
		return nil, nil, err
	case made.Action() == source.Delete:
		return nil, nil, database.IDInUse()
	}
	isStillUnset := func(field string) bool {
		return found.fields[field] == nil && cmp.Or(made.After[field], "null") == "null"
	}
	if changed := slices.DeleteFunc(made.Conflicts(found.exact()), isStillUnset); len(changed) > 0 {
		return nil, nil, database.ChangedSince(changed)
	}
	if made.Action() == source.Update {
		after = found.clone()
		if err := after.restore(made.Before); err != nil {
			return nil, nil, err
		}
	}
	return &found, after, r.replace(ctx, conn, found.id, after)
}
