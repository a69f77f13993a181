// Package table shows the rows of an existing table or view as entities.
package table

import (
	"context"
	"sync/atomic"

	"toolctl/definitions"
	"toolctl/loaders/internal/database"
	"toolctl/loaders/source"
)

type repository struct {
	db         *database.DB
	entityType *definitions.EntityType
	mapping    atomic.Pointer[mapping] // for the table as it was last seen
}

// New returns the repository of a type whose table is in db.
func New(db *database.DB, t *definitions.EntityType) source.Repository {
	return &repository{db: db, entityType: t}
}

func (r *repository) Bundles(context.Context) ([]definitions.Bundle, error) {
	return []definitions.Bundle{{ID: r.entityType.ID, Label: r.entityType.Label}}, nil
}

func (r *repository) Fields(ctx context.Context, _ string) (fields source.Fields, err error) {
	if m := r.mapping.Load(); m != nil && m.table == r.db.RecentTable(ctx, r.entityType.Table) {
		return m.fields, nil
	}
	err = r.db.Read(ctx, r.mapped(ctx, func(_ *database.Conn, m *mapping) error {
		fields = m.fields
		return nil
	}))
	return fields, err
}

func (r *repository) Load(ctx context.Context, id string) (entity *definitions.Entity, err error) {
	err = r.db.Read(ctx, r.mapped(ctx, func(conn *database.Conn, m *mapping) error {
		found, err := m.reader.find(ctx, conn, id, "")
		entity = found.Entity
		return err
	}))
	return entity, err
}

func (r *repository) Scan(ctx context.Context, query source.Query, each func(*definitions.Entity) error) error {
	return r.db.Read(ctx, r.mapped(ctx, func(conn *database.Conn, m *mapping) error { return m.scan(ctx, conn, query, each) }))
}

func (r *repository) Count(ctx context.Context, query source.Query) (count int, err error) {
	err = r.db.Read(ctx, r.mapped(ctx, func(conn *database.Conn, m *mapping) (err error) {
		count, err = m.count(ctx, conn, query)
		return err
	}))
	return count, err
}

func (r *repository) Write(ctx context.Context, write source.Write) (before, after *definitions.Entity, err error) {
	written, err := r.WriteAll(ctx, []source.Write{write})
	if err != nil {
		return nil, nil, err
	}
	return written[0].Before, written[0].After, nil
}

// WriteAll implements source.BulkWriter.
func (r *repository) WriteAll(ctx context.Context, writes []source.Write) (written []source.Written, err error) {
	err = r.write(ctx, func(conn *database.Conn, m *mapping) (err error) {
		switch {
		case writes[0].Action != source.Create:
			written, err = m.change(ctx, conn, writes)
		case len(writes) == 1:
			written, err = m.create(ctx, conn, writes[0])
		default:
			written, err = m.createAll(ctx, conn, writes)
		}
		return err
	})
	return written, err
}

func (r *repository) write(ctx context.Context, work func(*database.Conn, *mapping) error) error {
	if !r.entityType.Writable {
		return database.Unavailable("The type %s is read-only.", r.entityType.ID)
	}
	return r.db.Write(ctx, r.mapped(ctx, work))
}

// mapped gives work the mapping for the table as it is now, since it may be altered while toolctl runs.
func (r *repository) mapped(ctx context.Context, work func(*database.Conn, *mapping) error) func(*database.Conn) error {
	return func(conn *database.Conn) error {
		table, err := conn.Table(ctx, r.entityType.Table)
		if err != nil {
			return err
		}
		m := r.mapping.Load()
		if m == nil || m.table != table || m.timeZone != conn.TimeZone {
			if m, err = newMapping(r.entityType, table, conn); err != nil {
				return err
			}
			r.mapping.Store(m)
		}
		return work(conn, m)
	}
}
