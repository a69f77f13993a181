package store

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"time"

	"toolctl/definitions"
	"toolctl/definitions/jsonvalue"
	"toolctl/loaders/internal/database"
	"toolctl/loaders/source"
)

// snapshot is the JSON in the column `entity`, and so part of the store's format.
type snapshot struct {
	Type     string         `json:"type"`
	Bundle   string         `json:"bundle"`
	ID       string         `json:"id"`
	UUID     string         `json:"uuid"`
	Label    string         `json:"label"`
	Fields   map[string]any `json:"fields"`
	Replaced map[string]any `json:"replaced"`
	Order    []string       `json:"order,omitempty"`

	Environment string `json:"environment,omitempty"`
	// Shared names, for each large value that Fields leaves out, the row that holds it.
	Shared map[string]string `json:"shared,omitempty"`
}

// minSharedBytes is the size from which a value is stored once, however many handles hold it.
const minSharedBytes = 4 << 10

// share moves the snapshot's large values to rows, whose keys are made from their content.
func (s *snapshot) share(uid int, rows map[string]string) {
	s.Fields, s.Shared = maps.Clone(s.Fields), map[string]string{}
	for name, value := range s.Fields {
		if text := jsonvalue.Encode(value); len(text) >= minSharedBytes {
			key := fmt.Sprintf("value:%d:%x", uid, sha256.Sum256([]byte(text)))
			rows[key], s.Shared[name] = text, key
			delete(s.Fields, name)
		}
	}
}

// KeepHandles makes each handle hold its entity for an account, and clears away those that have expired.
func KeepHandles(ctx context.Context, db *database.DB, environment string, uid int, held map[string]*definitions.Entity, life time.Duration) error {
	handles, values := map[string]string{}, map[string]string{}
	for handle, e := range held {
		s := snapshot{e.Type, e.Bundle, e.ID, e.UUID, e.Label, e.Fields, e.Replaced, e.FieldOrder, environment, nil}
		s.share(uid, values)
		handles[handle] = jsonvalue.Encode(s)
	}
	now := time.Now()
	upsert := func(conn *database.Conn, rows map[string]string, onConflict string) error {
		for _, key := range slices.Sorted(maps.Keys(rows)) { // one order for all writers, so that none deadlocks
			b := conn.Builder()
			_, err := b.Exec(ctx, "INSERT INTO "+b.StoreTable("handles")+" AS old (handle, uid, expires, entity)"+
				" VALUES ("+b.Bind(key, int64(uid), now.Add(life).UnixMilli(), rows[key])+")"+
				" ON CONFLICT (handle) DO UPDATE SET expires = excluded.expires"+onConflict)
			if err != nil {
				return err
			}
		}
		return nil
	}
	return db.CreateAndWrite(ctx, func(conn *database.Conn) error {
		if err := upsert(conn, handles, ", entity = excluded.entity WHERE old.uid = excluded.uid"); err != nil {
			return err
		}
		if err := upsert(conn, values, " WHERE old.expires < excluded.expires"); err != nil { // it lasts as long as its last handle
			return err
		}
		b := conn.Builder()
		_, err := b.Exec(ctx, "DELETE FROM "+b.StoreTable("handles")+" WHERE expires <= "+b.Bind(now.UnixMilli()))
		return err
	})
}

// LoadHandle returns the entity that an account's handle holds, nil if it holds something else, or source.ErrNotFound.
func LoadHandle(ctx context.Context, db *database.DB, environment string, uid int, handle string) (*definitions.Entity, error) {
	text, err := loadRow(ctx, db, uid, handle)
	if err != nil {
		return nil, err
	}
	var held snapshot
	if isEntity := unmarshal(text, &held) == nil && held.Type != ""; !isEntity {
		return nil, nil
	}
	if held.Environment != environment { // the same ID is another entity there
		return nil, source.ErrNotFound
	}
	for name, key := range held.Shared {
		text, err := loadRow(ctx, db, uid, key)
		if err != nil {
			return nil, err
		}
		var value any
		if err := unmarshal(text, &value); err != nil {
			return nil, err
		}
		held.Fields[name] = value
	}
	return &definitions.Entity{
		Type: held.Type, Bundle: held.Bundle, ID: held.ID, UUID: held.UUID, Label: held.Label,
		Fields: held.Fields, FieldOrder: held.Order, Replaced: held.Replaced, Handle: handle,
	}, nil
}

func loadRow(ctx context.Context, db *database.DB, uid int, key string) (string, error) {
	var rows [][]any
	err := db.Read(ctx, func(conn *database.Conn) (err error) {
		b := conn.Builder()
		rows, err = b.Query(ctx, "SELECT entity FROM "+b.StoreTable("handles")+" WHERE handle = "+b.Bind(key)+
			" AND uid = "+b.Bind(int64(uid))+" AND expires > "+b.Bind(time.Now().UnixMilli()))
		return err
	})
	if len(rows) == 0 {
		return "", cmp.Or[error](notFoundIfBlank(err), source.ErrNotFound)
	}
	text, _ := rows[0][0].(string)
	return text, nil
}
