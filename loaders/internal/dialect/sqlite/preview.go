package sqlite

import (
	"context"
	"database/sql"
	"maps"

	"modernc.org/sqlite"
	codes "modernc.org/sqlite/lib"

	"toolctl/loaders/internal/database"
	"toolctl/loaders/source"
)

// driverConn is what the driver's connection has beyond database/sql.
type driverConn interface {
	RegisterPreUpdateHook(sqlite.PreUpdateHookFn)
	Status(op sqlite.DBStatusOp, reset bool) (current, highest int, err error)
}

// rowCounter is told by SQLite of each row that is about to be written.
type rowCounter struct {
	conn   *sql.Conn
	counts source.TableCounts
}

func (*dialect) CountRows(_ context.Context, conn *database.Conn) (database.RowCounter, error) {
	counter := &rowCounter{conn: conn.SQL, counts: source.TableCounts{}}
	return counter, counter.setHook(counter.count)
}

func (r *rowCounter) setHook(hook sqlite.PreUpdateHookFn) error {
	return r.conn.Raw(func(inner any) error {
		inner.(driverConn).RegisterPreUpdateHook(hook)
		return nil
	})
}

func (r *rowCounter) count(write sqlite.SQLitePreUpdateData) {
	counts := r.counts[write.TableName]
	switch write.Op {
	case codes.SQLITE_INSERT:
		counts.Inserted++
	case codes.SQLITE_UPDATE:
		counts.Updated++
	case codes.SQLITE_DELETE:
		counts.Deleted++
	}
	r.counts[write.TableName] = counts
}

func (r *rowCounter) Counts(context.Context) (source.TableCounts, error) {
	return maps.Clone(r.counts), nil
}

// CheckSchemaUnchanged has nothing to find, as only a statement of its own can change the schema.
func (*rowCounter) CheckSchemaUnchanged(context.Context) error { return nil }

func (r *rowCounter) Stop() { _ = r.setHook(nil) } // it fails only for a connection that is closed

func (*dialect) CheckDeferred(_ context.Context, conn *database.Conn) error {
	var unresolved int
	err := conn.SQL.Raw(func(inner any) (err error) {
		unresolved, _, err = inner.(driverConn).Status(sqlite.DBStatusDeferredFKs, false)
		return err
	})
	if unresolved != 0 {
		return conn.Refused(&database.Violation{Rule: database.ForeignKey}, "FOREIGN KEY constraint failed")
	}
	return err
}

func (*dialect) TablesWithoutTransactions(context.Context, *database.Conn) ([]string, error) {
	return nil, nil
}
