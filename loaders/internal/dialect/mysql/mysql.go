// Package mysql is the dialect of MySQL and MariaDB.
package mysql

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"database/sql"
	"fmt"
	"net"
	"net/url"
	"os"
	"slices"
	"strings"

	"toolctl/loaders/internal/database"
	"toolctl/loaders/internal/dialect/server"

	"github.com/go-sql-driver/mysql"
)

// sessionSetup replaces the server's sql_mode whole, as some modes change how quotes and empty text are read.
const sessionSetup = `SET NAMES utf8mb4, time_zone = '+00:00', autocommit = 1, lc_messages = 'en_US', sql_auto_is_null = 0,
	sql_mode = 'STRICT_ALL_TABLES,ERROR_FOR_DIVISION_BY_ZERO,NO_ENGINE_SUBSTITUTION'`

type dialect struct{ server.Server }

// New takes a mysql:// URL.
func New(config database.Config) (database.Dialect, error) {
	d := &dialect{server.Server{Config: config, SessionSetup: sessionSetup, Refusal: connectFailure}}
	if config.Format != nil {
		return nil, database.Unavailable("Cannot use %s: it can be kept in SQLite or PostgreSQL, but not in MySQL or MariaDB. Set %s to a path or a postgres:// URL.",
			config.Title, config.Setting)
	}
	parsed, options, err := d.ParseURL()
	if err != nil {
		return nil, err
	}
	known := []string{"connect_timeout", "password", "socket", "sslrootcert", "tls", "user"}
	for name := range options {
		if !slices.Contains(known, name) {
			return nil, d.BadURL("its URL has an option other than " + strings.Join(known, ", "))
		}
	}
	settings := mysql.NewConfig()
	password, _ := parsed.User.Password()
	settings.User, settings.Passwd = cmp.Or(options.Get("user"), parsed.User.Username()), cmp.Or(options.Get("password"), password)
	settings.Net, settings.Addr = "tcp", net.JoinHostPort(cmp.Or(parsed.Hostname(), "localhost"), cmp.Or(parsed.Port(), "3306"))
	if options.Has("socket") {
		settings.Net, settings.Addr = "unix", options.Get("socket")
	}
	if settings.DBName = strings.TrimPrefix(parsed.Path, "/"); settings.DBName == "" {
		return nil, d.BadURL("its URL names no database")
	}
	settings.Logger = new(mysql.NopLogger)
	settings.ClientFoundRows = true // count rows as the other databases do, changed or not
	if err := settings.Apply(mysql.TinyInt1IsBool(true)); err != nil {
		return nil, err
	}
	if err := d.configureTLS(settings, options); err != nil {
		return nil, err
	}
	if d.Connector, err = mysql.NewConnector(settings); err != nil {
		return nil, d.BadURL("the tls option in its URL is none of true, false, skip-verify, preferred")
	}
	return d, d.Identify(settings.Addr+"/"+settings.DBName, settings.User, settings.Passwd)
}

func (d *dialect) configureTLS(settings *mysql.Config, options url.Values) error {
	settings.TLSConfig = cmp.Or(options.Get("tls"), "preferred")
	if !options.Has("sslrootcert") {
		return nil
	}
	settings.TLS = &tls.Config{RootCAs: x509.NewCertPool()}
	if pem, err := os.ReadFile(options.Get("sslrootcert")); err != nil || !settings.TLS.RootCAs.AppendCertsFromPEM(pem) {
		return d.BadURL("the sslrootcert in its URL is not a readable file of certificates")
	}
	return nil
}

func (*dialect) Traits() database.Traits {
	return database.Traits{Begin: "START TRANSACTION", Commit: "COMMIT", RowLock: " FOR UPDATE"}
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
		err = other.QueryRowContext(ctx, `SELECT count(*) > 0 FROM information_schema.tables JOIN information_schema.engines USING (engine)
			WHERE transactions <> 'YES' AND table_schema NOT IN ('information_schema', 'mysql', 'performance_schema', 'sys')`).Scan(&kept)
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

func (*dialect) Contains(b *database.Builder, text, part string) string {
	return "INSTR(" + asBytes("LOWER(UPPER("+text+"))") + ", " + asBytes("LOWER(UPPER("+b.Bind(part)+"))") + ") > 0"
}

func (*dialect) HasPrefix(b *database.Builder, text, prefix string) string {
	return "INSTR(" + asBytes(text) + ", " + asBytes(b.Bind(prefix)) + ") = 1"
}
