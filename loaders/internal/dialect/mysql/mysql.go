// Package mysql is the dialect of MySQL and MariaDB.
package mysql

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strings"

	"toolctl/loaders/internal/database"
	"toolctl/loaders/internal/dialect/server"
)

// sessionSetup replaces the server's sql_mode whole, as some modes change how quotes and empty text are read.
// MySQL fails to sort rows that do not fit its buffer many times over, and since 8.0.12 takes only as much of it as it needs.
const sessionSetup = `SET NAMES utf8mb4, time_zone = '+00:00', autocommit = 1, lc_messages = 'en_US', sql_auto_is_null = 0,
	sql_mode = 'STRICT_ALL_TABLES,ERROR_FOR_DIVISION_BY_ZERO,NO_ENGINE_SUBSTITUTION'
	/*!80012 , sort_buffer_size = CAST(GREATEST(@@sort_buffer_size, 134217728) AS UNSIGNED) */`

type dialect struct{ server.Server }

func (*dialect) Traits() database.Traits {
	return database.Traits{
		Prepares: true, Begin: "START TRANSACTION", Commit: "COMMIT", RowLock: " FOR UPDATE", FreshRead: " LOCK IN SHARE MODE", Default: "DEFAULT",
		Restore: sessionSetup + ", @toolctl = RELEASE_ALL_LOCKS()",
	}
}

func (d *dialect) Ping(ctx context.Context, conn *sql.Conn) (func(context.Context), error) {
	ctx, stop := context.WithTimeout(ctx, d.Timeout)
	defer stop()
	var id uint64
	err := conn.QueryRowContext(ctx, "SELECT CONNECTION_ID()").Scan(&id)
	return func(ctx context.Context) {
		other := sql.OpenDB(d.Connector) // not from the pool, which may have none to spare
		defer other.Close()
		_, _ = other.ExecContext(ctx, fmt.Sprintf("KILL QUERY %d", id))
	}, err
}

// KeptWrites looks for the warning that a table without transactions has kept a change. If the connection is lost,
// and the warning with it, nothing can have been kept on a server that has no such table.
func (d *dialect) KeptWrites(ctx context.Context, conn *database.Conn) (kept bool, err error) {
	if conn.Lost {
		other := sql.OpenDB(d.Connector)
		defer other.Close()
		err = other.QueryRowContext(ctx, "SELECT count(*) > 0"+fromTablesWithoutTransactions).Scan(&kept)
		return kept, err
	}
	const incompleteRollback = "1196"
	warnings, err := conn.QueryTexts(ctx, "SHOW WARNINGS")
	return slices.ContainsFunc(warnings, func(warning []string) bool { return warning[1] == incompleteRollback }), err
}

func (*dialect) Quote(name string) string { return "`" + strings.ReplaceAll(name, "`", "``") + "`" }
func (*dialect) Placeholder(int) string   { return "?" }

// asBytes takes text out of the reach of collations, which ignore case, accents or trailing spaces.
func asBytes(text string) string { return "CAST(" + text + " AS BINARY)" }

func (*dialect) TextEquals(b *database.Builder, text, value string) string {
	return asBytes(text) + " = " + asBytes(b.Bind(value))
}

func (*dialect) Contains(b *database.Builder, text, part string, atStart bool) string {
	return database.FoundAt("INSTR("+asBytes("LOWER(UPPER("+text+"))")+", "+asBytes("LOWER(UPPER("+b.Bind(part)+"))")+")", atStart)
}

func (*dialect) Concat(texts ...string) string { return "CONCAT(" + strings.Join(texts, ", ") + ")" }

func (*dialect) HasPrefix(b *database.Builder, text, prefix string) string {
	return "INSTR(" + asBytes(text) + ", " + asBytes(b.Bind(prefix)) + ") = 1"
}
