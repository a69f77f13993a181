package postgres

import (
	"context"
	"slices"
	"strings"

	"toolctl/loaders/internal/database"
)

const checkDeferred = "SET CONSTRAINTS ALL IMMEDIATE"

func (*dialect) DeferAgain(ctx context.Context, conn *database.Conn) error {
	rows, err := conn.QueryTexts(ctx, `SELECT format('%s.%I', connamespace::regnamespace, conname) FROM pg_constraint
		WHERE has_schema_privilege(connamespace, 'USAGE') AND NOT pg_is_other_temp_schema(connamespace)
		GROUP BY connamespace, conname HAVING bool_or(condeferred) AND bool_and(condeferrable)`)
	if len(rows) == 0 {
		return err
	}
	return conn.Exec(ctx, "SET CONSTRAINTS "+strings.Join(slices.Concat(rows...), ", ")+" DEFERRED")
}

func (*dialect) CheckDeferred(ctx context.Context, conn *database.Conn) error {
	return conn.Exec(ctx, checkDeferred)
}

func (*dialect) TablesWithoutTransactions(context.Context, *database.Conn) ([]string, error) {
	return nil, nil
}
