// Package postgres is the dialect of PostgreSQL.
package postgres

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"toolctl/definitions"
	"toolctl/loaders/internal/database"
	"toolctl/loaders/internal/dialect/server"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"
)

// setup fixes the text form of values, whatever the server, the role or the URL sets. The time zone stays the
// database's own, and so does the half of DateStyle that says how to read 01/02/2025.
const setup = `; SET LOCAL client_encoding = 'UTF8'; SET LOCAL DateStyle = 'ISO'; SET LOCAL IntervalStyle = 'postgres';
	SET LOCAL bytea_output = 'hex'; SET LOCAL extra_float_digits = 3; SET LOCAL standard_conforming_strings = on`

// reset is DISCARD ALL, which cannot run in a transaction. Deferred triggers go first, as they may need what it drops.
const reset = `SET CONSTRAINTS ALL IMMEDIATE; CLOSE ALL; SET SESSION AUTHORIZATION DEFAULT; RESET ALL; DEALLOCATE ALL; UNLISTEN *;
	SELECT pg_advisory_unlock_all(); DISCARD TEMP; DISCARD SEQUENCES`

type dialect struct {
	server.Server
	statements statementCache
}

// Traits puts a SELECT before the COMMIT. In a failed transaction that is an error, where COMMIT alone would roll
// back in silence.
func (*dialect) Traits() database.Traits {
	return database.Traits{
		Kind: definitions.PostgreSQL, Only: "ONLY ", Begin: "BEGIN", Isolation: " ISOLATION LEVEL READ COMMITTED", Setup: setup, Reset: reset, Commit: "SELECT; COMMIT",
		RowLock: " FOR UPDATE", Override: " OVERRIDING SYSTEM VALUE", Default: "DEFAULT", NullsLast: true, Returning: true,
	}
}

// Ping outlasts ctx for a moment. The driver would send a cancel request and not wait for it, which crashes PgBouncer.
func (d *dialect) Ping(ctx context.Context, conn *database.Conn) (cancel func(context.Context), err error) {
	ctx, release := database.WithGracePeriod(ctx)
	defer release()
	ctx, stop := context.WithTimeout(ctx, d.Timeout)
	defer stop()
	return d.Canceller(conn), withPgConn(conn, func(pg *pgconn.PgConn) error {
		const key = "toolctl.used"
		if pg.CustomData()[key] == nil { // it has only just connected
			pg.CustomData()[key] = true
			return nil
		}
		return pg.Ping(ctx)
	})
}

func (*dialect) Canceller(conn *database.Conn) (cancel func(context.Context)) {
	_ = withPgConn(conn, func(pg *pgconn.PgConn) error { // it fails only for a connection that is closed
		conn.SessionID = uint64(pg.PID())
		cancel = func(ctx context.Context) { _ = pg.CancelRequest(ctx) }
		return nil
	})
	return cancel
}

// withPgConn also notes the time zone, which the server reports whenever a statement changes it.
func withPgConn(conn *database.Conn, use func(*pgconn.PgConn) error) error {
	return conn.SQL.Raw(func(inner any) error {
		pg := inner.(*stdlib.Conn).Conn().PgConn()
		defer func() { conn.TimeZone = pg.ParameterStatus("TimeZone") }()
		return use(pg)
	})
}

func (*dialect) KeptWrites(context.Context, *database.Conn) (bool, error) { return false, nil }

func (*dialect) Quote(name string) string { return database.DoubleQuote(name) }
func (*dialect) Placeholder(n int) string { return "$" + strconv.Itoa(n) }

// isStorable reports whether PostgreSQL can hold the text.
func isStorable(text string) bool { return utf8.ValidString(text) && !strings.Contains(text, "\x00") }

func (*dialect) TextEquals(b *database.Builder, text, value string) string {
	if !isStorable(value) {
		return database.Never
	}
	return text + ` COLLATE "C" = ` + b.Bind(value)
}

func (*dialect) HasPrefix(b *database.Builder, text, prefix string) string {
	if !isStorable(prefix) {
		return database.Never
	}
	return "strpos(" + text + ` COLLATE "C", ` + b.Bind(prefix) + ") = 1"
}

// Contains lists each letter's cases, since lower and ILIKE know only those of the database's locale.
func (*dialect) Contains(b *database.Builder, text, part string, atStart bool) string {
	var pattern strings.Builder
	if atStart {
		pattern.WriteByte('^')
	}
	for _, first := range part {
		pattern.WriteByte('[')
		for letter, done := first, false; !done; done = letter == first {
			if letter < utf8.RuneSelf {
				fmt.Fprintf(&pattern, `\u%04x`, letter)
			} else if first >= utf8.RuneSelf { // not the Kelvin sign for k, which few encodings have
				pattern.WriteRune(letter)
			}
			letter = unicode.SimpleFold(letter)
		}
		pattern.WriteByte(']')
	}
	return text + ` COLLATE "C" ~ ` + b.Bind(pattern.String())
}

func (*dialect) Bytewise(text string) string { return text + ` COLLATE "C"` }

func (*dialect) Concat(texts ...string) string { return "(" + strings.Join(texts, " || ") + ")" }
