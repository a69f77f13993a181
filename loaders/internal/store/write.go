package store

import (
	"cmp"
	"context"
	"maps"
	"strings"

	"github.com/google/uuid"

	"toolctl/definitions"
	"toolctl/definitions/jsonvalue"
	"toolctl/loaders/internal/compare"
	"toolctl/loaders/internal/database"
	"toolctl/loaders/source"
)

func (r *repository) Write(ctx context.Context, write source.Write) (before, after *definitions.Entity, err error) {
	written, err := r.WriteAll(ctx, []source.Write{write})
	if err != nil {
		return nil, nil, err
	}
	return written[0].Before, written[0].After, nil
}

// WriteAll implements source.BulkWriter.
func (r *repository) WriteAll(ctx context.Context, writes []source.Write) (written []source.Written, err error) {
	transact, write := r.db.Write, r.change
	if writes[0].Action == source.Create {
		transact, write = r.db.CreateAndWrite, r.insert
	}
	err = transact(ctx, func(conn *database.Conn) (err error) {
		written, err = write(ctx, conn, database.FirstWrites(writes, maxSet))
		return err
	})
	return written, notFoundIfBlank(err)
}

func (r *repository) insert(ctx context.Context, conn *database.Conn, writes []source.Write) (written []source.Written, err error) {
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
		written = append(written, source.Written{After: r.entity(records[i])})
		r.addToJournal(ctx, write, nil, &records[i])
	}
	return written, r.insertRecords(ctx, conn, records...)
}

// change updates or deletes entities.
func (r *repository) change(ctx context.Context, conn *database.Conn, writes []source.Write) ([]source.Written, error) {
	ids := make([]string, len(writes))
	for i, write := range writes {
		ids[i] = write.ID
	}
	count, err := narrowEnough(ctx, conn, len(ids), func(b *database.Builder, count int) string { return r.hasAnyID(b, ids[:count]) })
	if err != nil {
		return nil, err
	}
	writes, ids, written := writes[:count], ids[:count], make([]source.Written, count)
	records, err := r.findAll(ctx, conn, ids, conn.Traits().RowLock)
	if err != nil {
		return nil, err
	}
	for i, write := range writes {
		found := records[i]
		fields, err := compare.FieldsToSet(write, found.fields)
		if err != nil {
			return nil, err
		}
		var changed *record
		if written[i].Before = r.entity(found); write.Action == source.Update {
			changed = found.clone()
			maps.Copy(changed.fields, fields)
			records[i], written[i].After = *changed, r.entity(*changed)
		}
		r.addToJournal(ctx, write, &found, changed)
	}
	if writes[0].Action == source.Delete {
		return written, r.deleteRecords(ctx, conn, records...)
	}
	return written, r.updateRecords(ctx, conn, records...)
}

func (r *repository) insertRecords(ctx context.Context, conn *database.Conn, records ...record) error {
	b, values := conn.Builder(), make([]string, len(records))
	for i, stored := range records {
		values[i] = "(" + b.Bind(r.entityType.ID, stored.id, stored.bundle, stored.uuid, jsonvalue.Encode(stored.fields)) + ")"
	}
	return writeRows(ctx, b, source.Create, len(records), "INSERT INTO "+b.StoreTable("entities")+" (type, id, bundle, uuid, fields) VALUES "+strings.Join(values, ", "))
}

func (r *repository) updateRecords(ctx context.Context, conn *database.Conn, records ...record) error {
	b, text := conn.Builder(), new(strings.Builder)
	for _, stored := range records {
		text.WriteString(" WHEN " + b.Bind(stored.id) + " THEN " + b.Bind(jsonvalue.Encode(stored.fields)))
	}
	return writeRows(ctx, b, source.Update, len(records), "UPDATE "+b.StoreTable("entities")+" SET fields = CASE id"+text.String()+" END WHERE "+r.isAmong(b, records))
}

func (r *repository) deleteRecords(ctx context.Context, conn *database.Conn, records ...record) error {
	b := conn.Builder()
	return writeRows(ctx, b, source.Delete, len(records), "DELETE FROM "+b.StoreTable("entities")+" WHERE "+r.isAmong(b, records))
}

// writeRows can go by the count, since the store's tables are no views and route no rows.
func writeRows(ctx context.Context, b *database.Builder, action source.Action, rows int, text string) error {
	result, err := b.Exec(ctx, text)
	if err != nil {
		return err
	}
	if count, _ := result.RowsAffected(); count < int64(rows) {
		return database.Skipped(action, b.StoreTable("entities"))
	}
	return nil
}
