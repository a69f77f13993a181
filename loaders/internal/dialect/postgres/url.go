package postgres

import (
	"cmp"
	"context"
	"maps"
	"net"
	"net/url"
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
	d := &dialect{Server: server.Server{
		Config: config, Refusal: connectFailure, SelectOffsets: selectOffsets,
		TLS: server.TLSOptions{CAFile: "sslrootcert", Unverified: "sslmode=require", Plain: "sslmode=disable"},
	}}
	settings, err := d.readSettings()
	if err != nil {
		return nil, err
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

// readSettings has the driver read the URL, once that says all that the source and the variables do.
func (d *dialect) readSettings() (*pgx.ConnConfig, error) {
	parsed, options, err := d.ParseURL()
	if err != nil {
		return nil, err
	}
	if err := d.checkVariables(options); err != nil {
		return nil, err
	}
	d.translateOptions(options)
	d.addVariables(parsed, options)
	wantsTLS, err := d.translateSecurity(options)
	if err != nil {
		return nil, err
	}
	addresses := strings.FieldsFunc(server.Take(options, "hostaddr"), func(c rune) bool { return c == ',' })
	if len(addresses) > 0 && parsed.Hostname() == "" && !options.Has("host") {
		options.Set("host", strings.Join(addresses, ","))
	}
	settings, err := d.parse(parsed, options)
	if err != nil {
		return nil, err
	}
	if mode := defaultMode(settings, options, addresses, wantsTLS); mode != "" {
		options.Set("sslmode", mode)
		if settings, err = d.parse(parsed, options); err != nil {
			return nil, err
		}
	}
	if lacksAuthority(settings) {
		return nil, d.NoAuthority("sslmode=verify-ca")
	}
	if len(addresses) > 0 { // the host's name still serves to check its certificate
		settings.LookupFunc = func(context.Context, string) ([]string, error) { return addresses, nil }
	}
	return settings, nil
}

func (d *dialect) parse(parsed *url.URL, options url.Values) (*pgx.ConnConfig, error) {
	parsed.RawQuery = strings.ReplaceAll(options.Encode(), "+", "%20")
	if parsed.Host+parsed.Path == "" { // or it would be written without its slashes, and not be read as a URL
		parsed.Path = "/"
	}
	settings, err := pgx.ParseConfig(parsed.String())
	if err != nil {
		return nil, d.badSetting(parsed, options)
	}
	return settings, nil
}

// translateOptions deals with the options of other clients, which the driver would pass on to the server.
func (d *dialect) translateOptions(options url.Values) {
	server.Take(options, "keepalives", "keepalives_idle", "keepalives_interval", "keepalives_count", "tcp_user_timeout", "load_balance_hosts",
		"fallback_application_name", "sslcompression", "pgbouncer", "connection_limit", "pool_timeout", "statement_cache_size", "supa")

	if name := server.Take(options, "schema"); name != "" && name != "public" {
		options.Set("search_path", d.Quote(name))
	}
	if zone := cmp.Or(d.Config.Timezone, server.Take(options, "timezone", "TimeZone", "Timezone")); zone != "" {
		options.Set("timezone", zone) // as the driver spells PGTZ, which this then replaces
	}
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

	maps.Copy(parameters, map[string]string{
		"application_name": cmp.Or(parameters["application_name"], "toolctl"),
		"client_encoding":  "UTF8", "standard_conforming_strings": "on",
	})
	return nil
}
