package mysql

import (
	"context"
	"maps"
	"slices"

	"toolctl/definitions/sqltext"
	"toolctl/loaders/internal/database"
	"toolctl/loaders/source"
)

const selectInsertTriggers = `SELECT trigger_name, action_statement FROM information_schema.triggers
	WHERE event_object_schema = DATABASE() AND event_object_table = ? AND event_manipulation = 'INSERT' ORDER BY 1`

// ForeseeUndo implements database.UndoForeseer. An undo inserts the rows that were deleted, and is refused if their triggers then
// change others. The delete gives no sign of that: a cascade fires no trigger, not even the other half of a counter.
func (c *capture) ForeseeUndo(ctx context.Context) error {
	journal := database.JournalOf(ctx)
	counts := journal.Counts()
	for _, table := range slices.Sorted(maps.Keys(counts)) {
		if counts[table].Deleted == 0 || source.WhyIrreversible(journal.Gaps()) != "" {
			continue
		}
		triggers, err := c.conn.QueryTexts(ctx, selectInsertTriggers, table)
		if err != nil {
			return err
		}
		if i := slices.IndexFunc(triggers, func(trigger []string) bool { return alwaysChangesRows(trigger[1]) }); i >= 0 {
			journal.AddGap(source.Gap{Table: table, HasItsRows: true, Reason: "putting back the rows of '" + table + "' would fire the trigger '" +
				triggers[i][0] + "', whose writes MySQL and MariaDB give no way to find"})
		}
	}
	return nil
}

// alwaysChangesRows reports whether a trigger's body has an UPDATE or a DELETE before any branch.
func alwaysChangesRows(body string) bool {
	words := sqltext.Words(body, sqltext.MySQL)
	for i, word := range words {
		switch word {
		case "IF", "CASE", "WHILE", "LEAVE", "HANDLER":
			return false
		case "UPDATE", "DELETE":
			if i == 0 || words[i-1] != "FOR" && words[i-1] != "KEY" { // a lock, or an upsert that may only insert
				return true
			}
		}
	}
	return false
}
