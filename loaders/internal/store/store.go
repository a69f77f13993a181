// Package store keeps entities, and agents' handles to them, in the project's own database.
package store

import (
	"cmp"
	"context"
	"maps"
	"strconv"
	"strings"

	"github.com/google/uuid"

	"toolctl/definitions"
	"toolctl/definitions/jsonvalue"
	"toolctl/loaders/internal/compare"
	"toolctl/loaders/internal/database"
	"toolctl/loaders/source"
)

type repository struct {
	db         *database.DB
	entityType *definitions.EntityType
	table      *source.Table
}

// New returns the repository of a type, in a database that has the store's Format.
func New(db *database.DB, t *definitions.EntityType) source.Repository {
	return &repository{db: db, entityType: t, table: &source.Table{EntityType: t.ID}}
}

func (r *repository) Load(ctx context.Context, id string) (*definitions.Entity, error) {
	var found record
	err := r.db.Read(ctx, func(conn *database.Conn) (err error) {
		found, err = r.find(ctx, conn, id, "")
		return err
	})
	if err != nil {
		return nil, notFoundIfBlank(err)
	}
	return r.entity(found), nil
}

func (r *repository) Write(ctx context.Context, write source.Write) (before, after *definitions.Entity, err error) {
	if write.Action == source.Create {
		created, err := r.CreateAll(ctx, []source.Write{write})
		if err != nil {
			return nil, nil, notFoundIfBlank(err)
		}
		return nil, created[0], nil
	}
	err = r.db.Write(ctx, func(conn *database.Conn) (err error) {
		before, after, err = r.change(ctx, conn, write)
		return err
	})
	if err != nil {
		return nil, nil, notFoundIfBlank(err)
	}
	return before, after, nil
}

// CreateAll implements source.BulkCreator.
func (r *repository) CreateAll(ctx context.Context, writes []source.Write) (created []*definitions.Entity, err error) {
	err = r.db.CreateAndWrite(ctx, func(conn *database.Conn) (err error) {
		created, err = r.insert(ctx, conn, writes)
		return err
	})
	return created, err
}

func (r *repository) insert(ctx context.Context, conn *database.Conn, writes []source.Write) (created []*definitions.Entity, err error) {
	b, count := conn.Builder(), int64(len(writes))
	rows, err := b.Query(ctx, "INSERT INTO "+b.StoreTable("counters")+" AS counters (type, last_id) VALUES ("+b.Bind(r.entityType.ID, count)+")"+
		" ON CONFLICT (type) DO UPDATE SET last_id = counters.last_id + excluded.last_id RETURNING last_id")
	if len(rows) == 0 {
		return nil, cmp.Or(err, database.Skipped(source.Create, b.StoreTable("counters")))
	}
	first := rows[0][0].(int64) - count + 1
	records := make([]record, len(writes))
	for i, write := range writes {
		records[i] = record{id: first + int64(i), bundle: cmp.Or(write.Bundle, r.entityType.ID), uuid: uuid.NewString(), fields: write.Fields}
		created = append(created, r.entity(records[i]))
		r.addToJournal(ctx, write, nil, &records[i])
	}
	return created, r.insertRecords(ctx, conn, records...)
}

func (r *repository) insertRecords(ctx context.Context, conn *database.Conn, records ...record) error {
	b, values := conn.Builder(), make([]string, len(records))
	for i, stored := range records {
		values[i] = "(" + b.Bind(r.entityType.ID, stored.id, stored.bundle, stored.uuid, jsonvalue.Encode(stored.fields)) + ")"
	}
	return writeRows(ctx, b, source.Create, int64(len(records)), "INSERT INTO "+b.StoreTable("entities")+" (type, id, bundle, uuid, fields) VALUES "+strings.Join(values, ", "))
}

// change updates or deletes an entity.
func (r *repository) change(ctx context.Context, conn *database.Conn, write source.Write) (before, after *definitions.Entity, err error) {
	found, err := r.find(ctx, conn, write.ID, conn.Traits().RowLock)
	if err != nil {
		return nil, nil, err
	}
	fields, err := compare.FieldsToSet(write, found.fields)
	if err != nil {
		return nil, nil, err
	}
	var changed *record
	if write.Action == source.Update {
		changed = found.clone()
		maps.Copy(changed.fields, fields)
		after = r.entity(*changed)
	}
	r.addToJournal(ctx, write, &found, changed)
	return r.entity(found), after, r.replace(ctx, conn, found.id, changed)
}

// replace stores an entity's new fields or, for nil, deletes it.
func (r *repository) replace(ctx context.Context, conn *database.Conn, id int64, changed *record) error {
	b := conn.Builder()
	if changed == nil {
		return writeRows(ctx, b, source.Delete, 1, "DELETE FROM "+b.StoreTable("entities")+" WHERE "+r.hasID(b, id))
	}
	return writeRows(ctx, b, source.Update, 1, "UPDATE "+b.StoreTable("entities")+" SET fields = "+b.Bind(jsonvalue.Encode(changed.fields))+" WHERE "+r.hasID(b, id))
}

// writeRows can go by the count, since the store's tables are no views and route no rows.
func writeRows(ctx context.Context, b *database.Builder, action source.Action, rows int64, text string) error {
	result, err := b.Exec(ctx, text)
	if err != nil {
		return err
	}
	if count, _ := result.RowsAffected(); count < rows {
		return database.Skipped(action, b.StoreTable("entities"))
	}
	return nil
}

func (r *repository) find(ctx context.Context, conn *database.Conn, id, lock string) (record, error) {
	number, err := strconv.ParseInt(id, 10, 64)
	if err != nil || strconv.FormatInt(number, 10) != id {
		return record{}, source.ErrNotFound
	}
	b := conn.Builder()
	rows, err := b.Query(ctx, "SELECT "+recordColumns+" FROM "+b.StoreTable("entities")+" WHERE "+r.hasID(b, number)+lock)
	if len(rows) == 0 {
		return record{}, cmp.Or[error](err, source.ErrNotFound)
	}
	return r.decode(rows[0])
}

func (r *repository) hasID(b *database.Builder, id int64) string {
	return "type = " + b.Bind(r.entityType.ID) + " AND id = " + b.Bind(id)
}

// notFoundIfBlank treats a store that no write has made yet as empty.
func notFoundIfBlank(err error) error {
	if err == database.ErrNotCreated {
		return source.ErrNotFound
	}
	return err
}
