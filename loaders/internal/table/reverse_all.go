package table

import (
	"context"
	"errors"
	"slices"
	"strings"

	"toolctl/loaders/internal/database"
	"toolctl/loaders/source"
)

// canDeleteTogether reports whether, in a plain table, some changes are creates that one statement can take back.
func (m *mapping) canDeleteTogether(changes []source.Change) bool {
	return len(changes) > 1 && m.rowsAreIndependent() && !slices.ContainsFunc(changes, func(change source.Change) bool {
		return change.Action != source.Create || slices.ContainsFunc(m.key, func(c *column) bool { return change.After.Stored[c.Name] == "" })
	})
}

// deleteTogether makes the checks of revert, for all the changes at once.
func (m *mapping) deleteTogether(ctx context.Context, conn *database.Conn, changes []source.Change) error {
	w, err := m.newWrite(ctx, conn, source.Write{Action: source.Delete}, true)
	if err != nil {
		return err
	}
	conn.ExplainViolation = nil
	match := func(b *database.Builder) string { return m.key.matchAny(b, changes) }
	b := conn.Builder()
	found, err := w.selectRows(ctx, b, match(b)+conn.Traits().RowLock)
	if err != nil {
		return err
	}
	byID := make(map[string]row, len(found))
	for _, row := range found {
		byID[row.ID] = row
	}
	for _, change := range changes {
		w.before = byID[change.ID]
		if w.before.Entity == nil {
			return database.DeletedSince()
		} else if err := checkUnchanged(change, w.before); err != nil {
			return err
		}
		w.addToJournal(row{}, source.Gap{})
	}
	if err := w.checkNoCascade(ctx, match); err != nil {
		return err
	}
	b = conn.Builder()
	result, err := b.Exec(ctx, "DELETE FROM "+w.quoted+" WHERE "+match(b))
	if err != nil {
		return err
	}
	if count, _ := result.RowsAffected(); count != int64(len(changes)) {
		return errors.ErrUnsupported
	}
	return nil
}

// matchAny is the condition that a row has the key which one of these creates gave it.
func (k key) matchAny(b *database.Builder, changes []source.Change) string {
	items := make([]string, len(changes))
	for i, change := range changes {
		parts := make([]string, len(k))
		for j, c := range k {
			parts[j] = c.EncodeExact(b, database.ParseExact(change.After.Stored[c.Name]))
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
