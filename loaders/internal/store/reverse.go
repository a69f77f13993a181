package store

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strconv"

	"toolctl/definitions"
	"toolctl/definitions/jsonvalue"
	"toolctl/loaders/internal/database"
	"toolctl/loaders/source"
)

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
	if journal := database.JournalOf(ctx); journal != nil {
		if change, journaled := r.changeOf(write, before, after); journaled {
			journal.Add(change)
		}
	}
}

func (r *repository) changeOf(write source.Write, before, after *record) (change source.Change, journaled bool) {
	var rows [2]source.Row
	set := map[string]any{} // all of them, as the store sets no field by itself
	for i, stored := range []*record{before, after} {
		if stored != nil {
			rows[i] = source.NewRow(r.entity(*stored))
			rows[i].Stored = stored.exact()
			maps.Copy(set, stored.fields)
		}
	}
	return write.Change(r.table, set, rows[0], rows[1])
}

// Reverse takes back a change to an entity of the store, and returns the change that does so. Later work that stands in the
// way is a *source.Rejected. So is conflict, unless that is empty, where the entity itself shows none.
func Reverse(ctx context.Context, conn *database.Conn, t *definitions.EntityType, made source.Change, conflict string) (source.Change, error) {
	r := &repository{entityType: t, table: made.Table}
	before, after, err := r.reverse(ctx, conn, made, conflict)
	if err != nil {
		return source.Change{}, err
	}
	change, _ := r.changeOf(source.Write{Action: made.Action.Inverse()}, before, after)
	change.SecretFields = made.SecretFields
	return change, nil
}

func (r *repository) reverse(ctx context.Context, conn *database.Conn, made source.Change, conflict string) (before, after *record, err error) {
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
	isNoConflict := func(field string) bool {
		left, written := made.After.Stored[field]
		return !written && made.Action == source.Update || found.fields[field] == nil && cmp.Or(left, "null") == "null"
	}
	if changed := slices.DeleteFunc(made.After.Stored.Differences(found.exact()), isNoConflict); len(changed) > 0 {
		return nil, nil, database.ChangedSince(changed)
	} else if conflict != "" {
		return nil, nil, database.Reject("", conflict)
	}
	if made.Action == source.Update {
		after = found.clone()
		if err := after.restore(made.Before.Stored); err != nil {
			return nil, nil, err
		}
	}
	if after == nil {
		return &found, nil, r.deleteRecords(ctx, conn, found)
	}
	return &found, after, r.updateRecords(ctx, conn, *after)
}
