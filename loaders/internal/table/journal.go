package table

import (
	"context"

	"toolctl/loaders/internal/database"
	"toolctl/loaders/source"
)

// journaled has run make the write, and adds its changes to the journal, with those of any cascade or trigger. Before and
// sets are those of database.RowWrite.
func (w *rowWrite) journaled(ctx context.Context, before []source.Stored, sets []string, run func() error) error {
	return w.conn.WriteRows(ctx, database.RowWrite{Table: w.table, Action: w.Action, Before: before, Sets: sets}, func() (database.Written, error) {
		*w.written = database.Written{}
		err := run()
		return *w.written, err
	})
}

// noteStatement is for one that has written so many rows.
func (w *rowWrite) noteStatement(rows int64) {
	w.written.Rows, w.written.Statements = w.written.Rows+rows, w.written.Statements+1
}

// noteChange is for a write that has been made.
func (w *rowWrite) noteChange(after row) {
	if w.journal == nil {
		return
	}
	change, journaled := w.Change(w.exact.Info, w.values, w.before.image(), after.image())
	if !journaled {
		return
	}
	change.ThroughView = w.caveats.Partial && !w.conn.Traits().HidesTriggers
	w.written.Changes = append(w.written.Changes, change)
	if reason := w.whyIrreversible(change); reason != "" {
		w.journal.AddGap(source.Gap{Table: w.table.Listed, Reason: reason})
	}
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
