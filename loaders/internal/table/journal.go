package table

import (
	"context"

	"toolctl/loaders/internal/database"
	"toolctl/loaders/source"
)

// journaled has run make the writes, and adds their changes to the journal, with those of any cascade or trigger.
func (s changeSet) journaled(ctx context.Context, sets []string, run func() error) error {
	w := s[0]
	write := &database.RowWrite{Table: w.table, Action: w.Action, Sets: sets, Before: func(yield func(source.Stored) bool) {
		for i := 0; i < len(s) && w.Action != source.Create && yield(w.exact.Stored(s[i].before.raw)); {
			i++
		}
	}}
	return w.conn.WriteRows(ctx, write, func() (database.Written, error) {
		*w.written = database.Written{}
		switch err := run(); {
		case err != nil || w.journal == nil:
			return *w.written, err
		case w.Action != source.Update && !write.Spreads && w.journal.IsFull(w.exact.Info):
			w.journal.Omit(w.exact.Info, w.Action, len(s))
		default:
			w.written.Of, w.written.Changes = w.exact.Info, func(journal *source.Journal) []source.Change { return s.changes(journal, write.Spreads) }
		}
		return *w.written, nil
	})
}

// noteStatement is for one that has written so many rows.
func (w *rowWrite) noteStatement(rows int64) {
	w.written.Add(database.Written{Rows: rows, Statements: 1})
}

// changes is for writes that have been made. It goes by the rows as they were read, as the entities are the caller's by now.
func (s changeSet) changes(journal *source.Journal, spreads bool) []source.Change {
	changes := make([]source.Change, 0, len(s))
	for _, w := range s {
		before, after := w.exact.Images(w.before.raw, w.after.raw, spreads || w.Handle != "")
		change, journaled := w.Change(w.exact.Info, w.values, before, after)
		if !journaled {
			continue
		}
		change.ThroughView = w.caveats.Partial && !w.conn.Traits().HidesTriggers
		changes = append(changes, change)
		if reason := w.whyIrreversible(change); reason != "" {
			journal.AddGap(source.Gap{Table: w.table.Listed, Reason: reason, HasItsRows: true})
		}
	}
	return changes
}

// whyIrreversible gives the reason that the table itself has against reversing a change, or "".
func (w *rowWrite) whyIrreversible(change source.Change) string {
	switch table := w.table.Listed; {
	case w.caveats.NoTransactions:
		return database.NoTransactionsGap(table)
	case w.caveats.Opaque:
		return database.OpaqueGap(table)
	case w.Action == source.Update || change.ThroughView:
		return ""
	case w.caveats.Partial:
		return "rows were created or deleted through '" + table + "', which may not show all that they hold"
	case w.caveats.Unreadable:
		return database.UnreadableGap(table)
	}
	return ""
}
