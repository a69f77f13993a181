// Package postgres is the dialect of PostgreSQL.
package postgres

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"net"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"toolctl/loaders/internal/database"
	"toolctl/loaders/internal/dialect/server"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"
)

// sessionSetup fixes the text form of values, whatever the server, the role or the URL sets.
const sessionSetup = `SET client_encoding = 'UTF8'; SET TimeZone = 'UTC'; SET DateStyle = 'ISO'; SET IntervalStyle = 'postgres';
	SET bytea_output = 'hex'; SET extra_float_digits = 3; SET standard_conforming_strings = on`

type dialect struct{ server.Server }

// New takes a postgres:// URL.
func New(config database.Config) (database.Dialect, error) {
	d := &dialect{server.Server{Config: config, SessionSetup: sessionSetup, Refusal: connectFailure}}
	parsed, _, err := d.ParseURL()
	if err != nil {
		return nil, err
	}
	settings, err := pgx.ParseConfig(parsed.String())
	if err != nil {
		return nil, d.BadURL("a port or option in its URL is not valid, or names a file that cannot be read")
	}
	// No statement is kept prepared, as a table may be altered between two uses.
	settings.DefaultQueryExecMode = pgx.QueryExecModeExec
	settings.RuntimeParams["application_name"] = cmp.Or(settings.RuntimeParams["application_name"], "toolctl")
	d.Timeout = cmp.Or(settings.ConnectTimeout, d.Timeout) // the first may come from the environment
	leaveToPing := func(context.Context, stdlib.ShouldPingParams) bool { return false }
	d.Connector = stdlib.GetConnector(*settings, stdlib.OptionShouldPing(leaveToPing))
	address := net.JoinHostPort(settings.Host, strconv.Itoa(int(settings.Port))) + "/" + settings.Database
	return d, d.Identify(address, settings.User, settings.Password)
}

// Traits puts a SELECT before the COMMIT. In a failed transaction that is an error, where COMMIT alone would roll
// back in silence.
func (*dialect) Traits() database.Traits {
	return database.Traits{
		Begin: "BEGIN", Isolation: " ISOLATION LEVEL READ COMMITTED", Commit: "SELECT; COMMIT", RowLock: " FOR UPDATE", NullsLast: true,
	}
}

func (d *dialect) Ping(ctx context.Context, conn *sql.Conn) (cancel func(context.Context), err error) {
	ctx, stop := context.WithTimeout(ctx, d.Timeout)
	defer stop()
	err = withPgConn(conn, func(pg *pgconn.PgConn) error {
		cancel = func(ctx context.Context) { _ = pg.CancelRequest(ctx) }
		return pg.Ping(ctx)
	})
	return cancel, err
}

func withPgConn(conn *sql.Conn, use func(*pgconn.PgConn) error) error {
	return conn.Raw(func(inner any) error { return use(inner.(*stdlib.Conn).Conn().PgConn()) })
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
func (*dialect) Contains(b *database.Builder, text, part string) string {
	var pattern strings.Builder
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
