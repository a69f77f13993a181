package mysql

import (
	"context"
	"slices"
	"strings"

	"toolctl/definitions/sqltext"
	"toolctl/loaders/internal/database"
)

// fromTablesWithoutTransactions leaves out the server's own tables.
const fromTablesWithoutTransactions = ` FROM information_schema.tables JOIN information_schema.engines USING (engine)
	WHERE transactions <> 'YES' AND table_schema NOT IN ('information_schema', 'mysql', 'performance_schema', 'sys')`

// CheckDeferred has nothing to do, as every constraint is checked at once.
func (*dialect) CheckDeferred(context.Context, *database.Conn) error { return nil }

// TablesWithoutTransactions looks in the URL's database only. Elsewhere, the server's warning has to tell.
// For a preview, it also follows the triggers that the user may see: each preview would keep what they write there.
func (*dialect) TablesWithoutTransactions(ctx context.Context, conn *database.Conn) ([]string, error) {
	rows, err := conn.QueryTexts(ctx, "SELECT table_name"+fromTablesWithoutTransactions+" AND table_schema = DATABASE()")
	tables := slices.Concat(rows...)
	if err != nil || len(tables) == 0 || !conn.Preview {
		return tables, err
	}
	triggers, err := conn.QueryTexts(ctx, "SELECT event_object_table, action_statement FROM information_schema.triggers WHERE event_object_schema = DATABASE()")
	for i := 0; i < len(tables); i++ {
		for _, trigger := range triggers {
			if !slices.Contains(tables, trigger[0]) && slices.Contains(sqltext.WriteTargets(trigger[1]), strings.ToUpper(tables[i])) {
				tables = append(tables, trigger[0])
			}
		}
	}
	return tables, err
}
