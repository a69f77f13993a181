package sqlite

import (
	"context"

	"toolctl/loaders/internal/database"

	"modernc.org/sqlite"
)

// driverConn is what the driver's connection has beyond database/sql.
type driverConn interface {
	RegisterPreUpdateHook(sqlite.PreUpdateHookFn)
	Status(op sqlite.DBStatusOp, reset bool) (current, highest int, err error)
}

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
