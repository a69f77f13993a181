package store

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strconv"

	"toolctl/definitions/jsonvalue"
	"toolctl/loaders/internal/database"
	"toolctl/loaders/source"
)

// Address stands for the store in a source.Place. The history is in the same database, wherever that has moved to.
const Address = "the store"

// exact returns each field as JSON, declared or not.
func (r *record) exact() source.Stored {
	stored := make(source.Stored, len(r.fields))
	for name, value := range r.fields {
		stored[name] = jsonvalue.Encode(value)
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

// addToJournal takes nil for before in a create, and for after in a delete.
func (r *repository) addToJournal(ctx context.Context, write source.Write, before, after *record) {
	journal := database.JournalOf(ctx)
	if journal == nil {
		return
	}
	var rows [2]source.Row
	set := map[string]any{} // all of them, as the store sets no field by itself
	for i, stored := range []*record{before, after} {
		if stored != nil {
			rows[i] = source.NewRow(r.entity(*stored))
			rows[i].Stored = stored.exact()
			maps.Copy(set, stored.fields)
		}
	}
	journal.AddWrite(source.Table{Place: source.Place{Database: Address}, EntityType: r.entityType.ID}, write, set, rows[0], rows[1])
}

// Reverse implements source.Reverser.
func (r *repository) Reverse(ctx context.Context, changes []source.Change) error {
	return r.db.Write(ctx, func(conn *database.Conn) error {
		for _, made := range changes {
			before, after, err := r.reverse(ctx, conn, made)
			if err != nil {
				return err
			}
			r.addToJournal(ctx, source.Write{Action: made.Action.Inverse(), JournalIfUnchanged: true}, before, after)
		}
		return nil
	})
}

func (r *repository) reverse(ctx context.Context, conn *database.Conn, made source.Change) (before, after *record, err error) {
	found, err := r.find(ctx, conn, made.ID, conn.Traits().RowLock)
	switch {
	case err == source.ErrNotFound && made.Action == source.Delete:
		after = &record{bundle: made.Before.Bundle, uuid: made.Before.UUID, fields: map[string]any{}}
		after.id, _ = strconv.ParseInt(made.ID, 10, 64)
		if err := after.restore(made.Before.Stored); err != nil {
			return nil, nil, err
		}
		return nil, after, r.insertRecords(ctx, conn, *after)
	case err == source.ErrNotFound:
		return nil, nil, database.DeletedSince()
	case err != nil:
		return nil, nil, err
	case made.Action == source.Delete:
		return nil, nil, database.IDInUse()
	}
	isStillUnset := func(field string) bool {
		return found.fields[field] == nil && cmp.Or(made.After.Stored[field], "null") == "null"
	}
	if changed := slices.DeleteFunc(made.Conflicts(found.exact()), isStillUnset); len(changed) > 0 {
		return nil, nil, database.ChangedSince(changed)
	}
	if made.Action == source.Update {
		after = found.clone()
		if err := after.restore(made.Before.Stored); err != nil {
			return nil, nil, err
		}
	}
	return &found, after, r.replace(ctx, conn, found.id, after)
}
