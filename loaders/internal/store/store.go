// Package store keeps entities, and agents' handles to them, in the project's own database.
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

func (r *repository) find(ctx context.Context, conn *database.Conn, id, lock string) (record, error) {
	found, err := r.findAll(ctx, conn, []string{id}, lock)
	if err != nil {
		return record{}, err
	}
	return found[0], nil
}

// findAll returns the record of each ID, in order, or source.ErrNotFound if any has none.
func (r *repository) findAll(ctx context.Context, conn *database.Conn, ids []string, lock string) ([]record, error) {
	records := make([]record, len(ids))
	for i, id := range ids {
		if records[i].id, _ = strconv.ParseInt(id, 10, 64); strconv.FormatInt(records[i].id, 10) != id {
			return nil, source.ErrNotFound
		}
	}
	b := conn.Builder()
	rows, err := b.Query(ctx, "SELECT "+recordColumns+" FROM "+b.StoreTable("entities")+" WHERE "+r.isAmong(b, records)+lock)
	if len(rows) < len(ids) {
		return nil, cmp.Or[error](err, source.ErrNotFound)
	}
	for _, row := range rows {
		stored, err := r.decode(row)
		if err != nil {
			return nil, err
		}
		records[slices.IndexFunc(records, func(wanted record) bool { return wanted.id == stored.id })] = stored
	}
	return records, nil
}

func (r *repository) isAmong(b *database.Builder, records []record) string {
	condition, ids := "type = "+b.Bind(r.entityType.ID), make([]any, len(records))
	for i, stored := range records {
		ids[i] = stored.id
	}
	return condition + " AND id IN (" + b.Bind(ids...) + ")"
}

// notFoundIfBlank treats a store that no write has made yet as empty.
func notFoundIfBlank(err error) error {
	if err == database.ErrNotCreated {
		return source.ErrNotFound
	}
	return err
}
