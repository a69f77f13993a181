package table

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"toolctl/definitions/jsonvalue"
	"toolctl/loaders/internal/compare"
	"toolctl/loaders/internal/database"
	"toolctl/loaders/internal/exact"
	"toolctl/loaders/source"
)

// Lock implements source.BulkWriter.
func (r *repository) Lock(ctx context.Context, query source.Query, keys []source.Key) (found []source.Locked, err error) {
	err = r.write(ctx, func(conn *database.Conn, m *mapping) error {
		w, err := m.newWrite(ctx, conn, source.Write{}, true)
		if err != nil {
			return err
		}
		conn.ExplainViolation = nil
		columns := m.key
		if keys[0].Values != nil {
			columns = slices.DeleteFunc(slices.Clone(m.shown), func(c *column) bool { return keys[0].Values[c.Name] == nil })
		}
		for err = exact.ErrTooWide; err == exact.ErrTooWide; keys = keys[:(len(keys)+1)/2] {
			keys = keys[:min(len(keys), columns.setSize(conn, w.exact))]
			found, err = w.lockKeys(ctx, query, columns, keys)
		}
		return err
	})
	return found, err
}

func (w *rowWrite) lockKeys(ctx context.Context, query source.Query, columns key, keys []source.Key) (_ []source.Locked, err error) {
	keys = slices.Clone(keys)
	for i := 0; i < len(keys) && err == nil; i++ {
		keys[i].Values, err = w.normalize(ctx, w.conn, keys[i].Values)
	}
	set := compare.NewKeySet(keys, w.fields.Values)
	if set.Fields != nil && (len(columns) < len(set.Fields) || slices.ContainsFunc(columns, func(c *column) bool { return c.SortKey() == "" })) {
		err = cmp.Or(err, errors.ErrUnsupported)
	}
	if err != nil {
		return nil, err
	}
	var filter database.Filter
	read := func(lock string) ([]row, error) {
		b := w.conn.Builder()
		if filter, err = w.filter(ctx, b, query); err != nil {
			return nil, err
		}
		return w.selectSet(ctx, b, filter.Where()+" AND "+columns.findKeys(b, set.Keys)+lock, len(set.Keys))
	}
	rows, err := read(w.conn.Traits().RowLock)
	// A row-level policy may show a row, yet keep it from being locked. Only a row that is locked is known to meet a condition.
	if err == nil && len(rows) < len(set.Keys) && query.Conditions() == nil && !w.isPlain(ctx) {
		rows, err = read("")
	}
	for i := 0; i < len(rows) && err == nil; i++ {
		if filter.Passes(rows[i].Entity) {
			err = set.Add(source.Locked{Entity: rows[i].Entity, Row: rows[i].raw})
		}
	}
	return set.Found, err
}

// findKeys is findIDs for keys, which are IDs or else values of these columns.
func (k key) findKeys(b *database.Builder, keys []source.Key) string {
	texts := make([]string, len(keys))
	for i, key := range keys {
		if texts[i] = key.ID; key.Values != nil {
			texts[i] = jsonvalue.AsText(key.Values[k[0].Name])
		}
	}
	if keys[0].Values == nil {
		return k.findIDs(b, texts)
	} else if len(k) == 1 {
		if condition := k[0].Among(b, texts); condition != "" {
			return condition
		}
	}
	return database.AnyOf(keys, func(key source.Key) string {
		conditions := make([]string, len(k))
		for i, c := range k {
			conditions[i] = c.Equals(b, key.Values[c.Name])
		}
		return strings.Join(conditions, " AND ")
	})
}
