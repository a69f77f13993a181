package table

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"toolctl/loaders/internal/database"
	"toolctl/loaders/source"
)

// canDeleteTogether reports whether, in a plain table, some records are creates that one statement can take back.
func (m *mapping) canDeleteTogether(records []*source.Record) bool {
	return len(records) > 1 && m.rowsAreIndependent() && !slices.ContainsFunc(records, func(record *source.Record) bool {
		return record.Action() != source.Create || slices.ContainsFunc(m.key, func(c *column) bool { return record.After[c.Name] == "" })
	})
}

// deleteTogether makes the checks of revert, for all the records at once.
func (m *mapping) deleteTogether(ctx context.Context, conn *database.Conn, records []*source.Record) ([]source.Reversal, error) {
	w, err := m.newWrite(ctx, conn, source.Delete, true)
	if err != nil {
		return nil, err
	}
	conn.ExplainViolation = nil
	match := func(b *database.Builder) string { return m.key.matchAny(b, records) }
	b := conn.Builder()
	found, err := w.selectRows(ctx, b, match(b)+conn.Traits().RowLock)
	if err != nil || len(found) != len(records) {
		return nil, cmp.Or(err, errors.ErrUnsupported)
	}
	byID := make(map[string]row, len(found))
	for _, row := range found {
		byID[row.ID] = row
	}
	reversals := make([]source.Reversal, len(records))
	for i, record := range records {
		w.before = byID[record.ID]
		if w.before.Entity == nil || checkUnchanged(record, w.before) != nil {
			return nil, errors.ErrUnsupported
		}
		reversals[i] = w.reversal(row{})
	}
	if err := w.checkNoCascade(ctx, match); err != nil {
		return nil, err
	}
	b = conn.Builder()
	result, err := b.Exec(ctx, "DELETE FROM "+w.quoted+" WHERE "+match(b))
	if err != nil {
		return nil, err
	}
	if count, _ := result.RowsAffected(); count != int64(len(records)) {
		return nil, errors.ErrUnsupported
	}
	return reversals, nil
}

// matchAny is the condition that a row has the key which one of these creates gave it.
func (k key) matchAny(b *database.Builder, records []*source.Record) string {
	items := make([]string, len(records))
	for i, record := range records {
		parts := make([]string, len(k))
		for j, c := range k {
			parts[j] = c.EncodeExact(b, database.ParseExact(record.After[c.Name]))
			if len(k) > 1 {
				parts[j] = b.Quote(c.Name) + " = " + parts[j]
			}
		}
		items[i] = strings.Join(parts, " AND ")
	}
	if len(k) > 1 {
		return "(" + strings.Join(items, " OR ") + ")"
	}
	return b.Quote(k[0].Name) + " IN (" + strings.Join(items, ", ") + ")"
}
