package sqlite

import (
	"context"
	"maps"
	"slices"

	"toolctl/loaders/internal/database"

	"modernc.org/sqlite"
)

// refuseCascade runs a DROP, and fails if that has written to a table which is still there. With foreign keys on, SQLite
// deletes a table's rows before it drops it, which silently takes the rows of others along.
func (d *dialect) refuseCascade(ctx context.Context, conn *database.Conn, drop func() error) error {
	written := map[string]bool{}
	if err := withHook(conn, func(_ uintptr, write sqlite.SQLitePreUpdateData) { written[write.TableName] = true }, drop); err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(written)) {
		if remains, err := d.HasTable(ctx, conn, name); err != nil {
			return err
		} else if remains {
			return database.Reject("", "Dropping this table would delete or change rows of '"+name+"', whose foreign key cascades. "+
				"If that is meant, delete its rows first. To rebuild a table, use sqlite3, where foreign keys can be turned off.")
		}
	}
	return nil
}
