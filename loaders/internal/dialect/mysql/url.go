package mysql

import (
	"cmp"
	"fmt"
	"maps"
	"net"
	"net/url"
	"slices"
	"strings"

	"github.com/go-sql-driver/mysql"

	"toolctl/loaders/internal/database"
	"toolctl/loaders/internal/dialect/server"
)

// New takes a mysql:// URL.
func New(config database.Config) (database.Dialect, error) {
	d := &dialect{server.Server{
		Config: config, Refusal: connectFailure, SelectOffsets: selectOffsets, FixedOffset: fixedOffset,
		TLS: server.TLSOptions{CAFile: "ssl-ca", Unverified: "ssl-mode=REQUIRED", Plain: "ssl-mode=DISABLED"},
	}}
	if config.Format != nil {
		return nil, database.Unavailable("Cannot use %s: it can be kept in SQLite or PostgreSQL, but not in MySQL or MariaDB. Set %s to a path or a postgres:// URL.",
			config.Title, config.Setting)
	}
	parsed, options, err := d.ParseURL()
	if err != nil {
		return nil, err
	}
	zone := "@@time_zone"
	if server.IsUTC(config.Timezone) { // by name, it would need the server's time zone tables
		zone = "'+00:00'"
	} else if config.Timezone != "" {
		zone = fmt.Sprintf("CONVERT(x'%x' USING utf8mb4)", config.Timezone)
	}
	d.SessionSetup = sessionSetup(zone)
	settings := mysql.NewConfig()
	settings.User = parsed.User.Username()
	settings.Passwd, _ = parsed.User.Password()
	host := cmp.Or(parsed.Hostname(), "localhost")
	settings.Net, settings.Addr = "tcp", net.JoinHostPort(host, cmp.Or(parsed.Port(), "3306"))
	if socket := server.Take(options, "socket"); socket != "" {
		settings.Net, settings.Addr = "unix", socket
	}
	settings.DBName = strings.TrimPrefix(parsed.Path, "/")
	if settings.DBName == "" {
		return nil, d.BadURL("its URL names no database")
	}
	if err := cmp.Or(d.configureTLS(settings, host, options), d.checkOthers(options)); err != nil {
		return nil, err
	}
	settings.Logger = new(mysql.NopLogger)
	settings.ClientFoundRows = true // count rows as the other databases do, changed or not
	if err := settings.Apply(mysql.TinyInt1IsBool(true)); err != nil {
		return nil, err
	}
	if d.Connector, err = mysql.NewConnector(settings); err != nil {
		return nil, err
	}
	return d, d.Identify(settings.Addr+"/"+settings.DBName, settings.User, settings.Passwd)
}

// checkOthers accepts the options of other clients that ask for what toolctl does anyway, or that tune their pools.
func (d *dialect) checkOthers(options url.Values) error {
	server.Take(options, "connect_timeout", "connection_limit", "pool_timeout", "reconnect", "parseTime")
	if charset := server.Take(options, "charset"); charset != "" && !strings.HasPrefix(strings.ToLower(charset), "utf8") {
		return d.BadOption("charset", "is not utf8mb4, in which toolctl talks to the server")
	}
	if len(options) > 0 {
		return d.BadOption(slices.Min(slices.Collect(maps.Keys(options))),
			"is not one that toolctl knows, such as ssl-mode, ssl-ca, socket or connect_timeout")
	}
	return nil
}
