// Package mysql is the dialect of MySQL and MariaDB.
package mysql

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strings"

	"toolctl/definitions"
	"toolctl/loaders/internal/database"
	"toolctl/loaders/internal/dialect/server"
)

// sessionSettings are those that a connection starts with, and gets back after a tool's statement. MySQL fails to sort
// rows that do not fit its buffer many times over, and since 8.0.12 takes only as much of it as it needs.
const sessionSettings = `SET NAMES utf8mb4, autocommit = 1, lc_messages = 'en_US', sql_auto_is_null = 0
	/*!80012 , sort_buffer_size = CAST(GREATEST(@@sort_buffer_size, 134217728) AS UNSIGNED) */`

// sessionSetup adds strict mode to the server's own, which might cut a value short in silence. It keeps a copy of what
// restoreSession needs. The zone is an expression.
func sessionSetup(zone string) string {
	const mode = "CONCAT_WS(',', NULLIF(@@sql_mode, ''), 'STRICT_ALL_TABLES')"
	return sessionSettings + ", @toolctl_time_zone = " + zone + ", time_zone = " + zone + ", @toolctl_sql_mode = " + mode + ", sql_mode = " + mode +
		", @toolctl_row_lock_wait = @@innodb_lock_wait_timeout, @toolctl_table_lock_wait = @@lock_wait_timeout"
}

const restoreSession = sessionSettings + `, time_zone = @toolctl_time_zone, sql_mode = @toolctl_sql_mode,
	innodb_lock_wait_timeout = @toolctl_row_lock_wait, lock_wait_timeout = @toolctl_table_lock_wait, @toolctl = RELEASE_ALL_LOCKS()`

type dialect struct{ server.Server }

func (*dialect) Traits() database.Traits {
	return database.Traits{
		Prepares: true, Begin: "START TRANSACTION", Commit: "COMMIT", RowLock: " FOR UPDATE", FreshRead: " LOCK IN SHARE MODE", Default: "DEFAULT",
		Restore: restoreSession, Kind: definitions.MySQL, HidesTriggers: true,
	}
}

func (d *dialect) Ping(ctx context.Context, conn *database.Conn) (func(context.Context), error) {
	ctx, stop := context.WithTimeout(ctx, d.Timeout)
	defer stop()
	const query = "SELECT CONNECTION_ID(), IF(@@time_zone = 'SYSTEM', CONCAT_WS('', 'SYSTEM (', @@system_time_zone, ')'), @@time_zone)"
	err := conn.SQL.QueryRowContext(ctx, query).Scan(&conn.SessionID, &conn.TimeZone)
	return func(ctx context.Context) {
		other := sql.OpenDB(d.Connector) // not from the pool, which may have none to spare
		defer other.Close()
		_, _ = other.ExecContext(ctx, fmt.Sprintf("KILL QUERY %d", conn.SessionID))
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

func (*dialect) Bytewise(text string) string { return asBytes(text) }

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
