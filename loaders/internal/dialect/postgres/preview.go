package postgres

import (
	"context"

	"toolctl/loaders/internal/database"
)

const checkDeferred = "SET CONSTRAINTS ALL IMMEDIATE"

func (*dialect) CheckDeferred(ctx context.Context, conn *database.Conn) error {
	return conn.Exec(ctx, checkDeferred)
}

func (*dialect) TablesWithoutTransactions(context.Context, *database.Conn) ([]string, error) {
	return nil, nil
}
