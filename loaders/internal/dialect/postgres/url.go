package postgres

import (
	"cmp"
	"context"
	"maps"
	"net"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"

	"toolctl/loaders/internal/database"
	"toolctl/loaders/internal/dialect/server"
)

// New takes a postgres:// URL.
func New(config database.Config) (database.Dialect, error) {
	d := &dialect{Server: server.Server{Config: config, Refusal: connectFailure, SelectOffsets: selectOffsets}}
	parsed, options, err := d.ParseURL()
	if err != nil {
		return nil, err
	}
	address := server.Take(options, "hostaddr")
	if address != "" && parsed.Hostname() == "" && !options.Has("host") {
		options.Set("host", address)
	}
	if err := d.translateOptions(options); err != nil {
		return nil, err
	}
	if zone := cmp.Or(config.Timezone, server.Take(options, "timezone", "TimeZone", "Timezone")); zone != "" {
		server.Take(options, "TimeZone", "Timezone")
		options.Set("timezone", zone) // as the driver spells PGTZ, which this then replaces
	}
	parsed.RawQuery = strings.ReplaceAll(options.Encode(), "+", "%20")
	settings, err := pgx.ParseConfig(parsed.String())
	if err != nil {
		return nil, d.badSetting(parsed, options)
	}
	if address != "" { // the host's name still serves to check its certificate
		settings.LookupFunc = func(context.Context, string) ([]string, error) { return strings.Split(address, ","), nil }
	}
	if err := d.setParameters(settings.RuntimeParams); err != nil {
		return nil, err
	}
	// No statement is kept prepared, as a table may be altered between two uses.
	settings.DefaultQueryExecMode = pgx.QueryExecModeExec
	d.Timeout = cmp.Or(settings.ConnectTimeout, d.Timeout) // the first may come from the environment
	leaveToPing := func(context.Context, stdlib.ShouldPingParams) bool { return false }
	settings.DialFunc = reusingDial(settings.DialFunc)
	d.Connector = reusingConnector{stdlib.GetConnector(*settings, stdlib.OptionShouldPing(leaveToPing))}
	return d, d.Identify(net.JoinHostPort(settings.Host, strconv.Itoa(int(settings.Port)))+"/"+settings.Database, settings.User, settings.Password)
}

// translateOptions deals with the options of other clients, which the driver would pass on to the server.
func (d *dialect) translateOptions(options url.Values) error {
	server.Take(options, "keepalives", "keepalives_idle", "keepalives_interval", "keepalives_count", "tcp_user_timeout", "load_balance_hosts",
		"fallback_application_name", "sslcompression", "pgbouncer", "connection_limit", "pool_timeout", "statement_cache_size", "supa")
	if mode := server.Take(options, "gssencmode"); mode != "" && mode != "disable" && mode != "prefer" {
		return d.BadOption("gssencmode", "asks for GSSAPI encryption, which toolctl does not have; use sslmode")
	}
	if name := server.Take(options, "schema"); name != "" && name != "public" {
		options.Set("search_path", d.Quote(name))
	}
	accept, ssl := server.Take(options, "sslaccept"), server.Take(options, "ssl")
	switch {
	case accept == "strict":
		options.Set("sslmode", "verify-full")
	case accept != "" && accept != "accept_invalid_certs":
		return d.BadOption("sslaccept", "is neither strict nor accept_invalid_certs")
	case ssl != "" && ssl != "true":
		return d.BadOption("ssl", "is not true; use sslmode")
	case ssl == "true" && !strings.HasPrefix(options.Get("sslmode"), "verify"):
		options.Set("sslmode", "require")
	}
	return nil
}

// badSetting finds the option that the driver refuses. Its own message may show a password.
func (d *dialect) badSetting(parsed *url.URL, options url.Values) error {
	for _, name := range slices.Sorted(maps.Keys(options)) {
		others := maps.Clone(options)
		others.Del(name)
		parsed.RawQuery = others.Encode()
		if _, err := pgx.ParseConfig(parsed.String()); err == nil {
			return d.BadOption(name, "is not valid, or names a file that cannot be read")
		}
	}
	return d.BadURL("a port or option in its URL is not valid, or names a file that cannot be read")
}

// setParameters adds those of setup that a pooler keeps for each client, for a statement that runs in no transaction.
func (d *dialect) setParameters(parameters map[string]string) error {
	for _, name := range slices.Sorted(maps.Keys(parameters)) {
		// A pooler may drop what it does not know, and these must not go unheeded.
		if regexp.MustCompile(`^(?i:ssl|tls|gss|require)`).MatchString(name) {
			return d.BadOption(name, "asks for a kind of security that toolctl does not have")
		}
	}
	if style := os.Getenv("PGDATESTYLE"); style != "" && parameters["datestyle"]+parameters["DateStyle"] == "" {
		parameters["DateStyle"] = style
	}
	maps.Copy(parameters, map[string]string{
		"application_name": cmp.Or(parameters["application_name"], "toolctl"),
		"client_encoding":  "UTF8", "standard_conforming_strings": "on",
	})
	return nil
}
