package store

import (
	"context"
	"errors"
	"strconv"

	"toolctl/definitions"
	"toolctl/loaders/internal/compare"
	"toolctl/loaders/internal/database"
	"toolctl/loaders/source"
)

// maxSet is how many entities are locked or changed at once.
const maxSet = 100

// Match implements source.BulkWriter.
func (r *repository) Match(ctx context.Context, query source.Query, _ source.Action, matches *source.Matches) error {
	connect := r.db.Read
	if matches.Lock {
		connect = r.db.Write
	}
	err := connect(ctx, func(conn *database.Conn) error {
		b := conn.Builder()
		return r.selection(b, query).Match(ctx, b, matches.Lock, func(entity *definitions.Entity) error {
			if matches.Takes(entity) {
				matches.Add(entity.ID)
			}
			return nil
		})
	})
	if err == database.ErrNotCreated {
		return nil
	}
	return err
}

// Lock implements source.BulkWriter.
func (r *repository) Lock(ctx context.Context, query source.Query, keys []source.Key) ([]source.Locked, error) {
	keys = compare.NewKeySet(keys[:min(len(keys), maxSet)], r.declared("")).Keys
	var set *compare.KeySet
	err := r.db.Write(ctx, func(conn *database.Conn) error {
		for name := range keys[0].Values {
			if field := r.field(conn.Builder(), "", name); field.SortKey() == "" || !r.declared("").AsMap().Member(name).Type.IsText() && !field.As.IsNumber() {
				return errors.ErrUnsupported // a list equals each of its items
			}
		}
		count, err := narrowEnough(ctx, conn, len(keys), func(b *database.Builder, count int) string { return r.hasAnyKey(b, keys[:count]) })
		if err != nil {
			return err
		}
		b := conn.Builder()
		s := r.selection(b, query)
		set, s.SQL = compare.NewKeySet(keys[:count], r.declared("")), append(s.SQL, r.hasAnyKey(b, keys[:count]))
		return s.Match(ctx, b, true, func(entity *definitions.Entity) error { return set.Add(source.Locked{Entity: entity}) })
	})
	if err == database.ErrNotCreated {
		return make([]source.Locked, len(keys)), nil
	} else if err != nil {
		return nil, err
	}
	return set.Found, nil
}

func (r *repository) hasAnyKey(b *database.Builder, keys []source.Key) string {
	if keys[0].Values == nil {
		ids := make([]string, len(keys))
		for i, key := range keys {
			ids[i] = key.ID
		}
		return r.hasAnyID(b, ids)
	}
	return database.AnyOf(keys, func(key source.Key) string { return r.selection(b, source.Query{Filter: key.Values}).Where() })
}

func (r *repository) hasAnyID(b *database.Builder, ids []string) string {
	records := make([]record, len(ids))
	for i, id := range ids {
		records[i].id, _ = strconv.ParseInt(id, 10, 64)
	}
	return r.isAmong(b, records)
}

// narrowEnough returns how many of the first entities fit in one statement. Match is the condition for so many.
func narrowEnough(ctx context.Context, conn *database.Conn, count int, match func(b *database.Builder, count int) string) (int, error) {
	for count > 1 {
		b := conn.Builder()
		rows, err := b.Query(ctx, "SELECT coalesce(sum(octet_length(fields)), 0) FROM "+b.StoreTable("entities")+" WHERE "+match(b, count))
		if err != nil {
			return 0, err
		}
		size, _ := strconv.Atoi(database.DriverText(rows[0][0]))
		if size <= 2*database.SetBytes {
			break
		}
		count = max(1, count*database.SetBytes/size)
	}
	return count, nil
}
