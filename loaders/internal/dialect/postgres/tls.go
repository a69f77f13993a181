package postgres

import (
	"net/url"
	"os"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"toolctl/loaders/internal/dialect/server"
)

// translateSecurity turns the ways in which other clients ask for TLS into sslmode. It reports whether the URL asks for
// TLS and names no mode.
func (d *dialect) translateSecurity(options url.Values) (wantsTLS bool, err error) {
	if mode := server.Take(options, "gssencmode"); mode != "" && mode != "disable" && mode != "prefer" {
		return false, d.BadOption("gssencmode", "asks for GSSAPI encryption, which toolctl does not have; use sslmode")
	}
	accept, ssl, mode := server.Take(options, "sslaccept"), server.Take(options, "ssl"), options.Get("sslmode")
	switch {
	case accept == "strict":
		options.Set("sslmode", "verify-full")
	case accept != "" && accept != "accept_invalid_certs":
		return false, d.BadOption("sslaccept", "is neither strict nor accept_invalid_certs")
	case ssl != "" && ssl != "true":
		return false, d.BadOption("ssl", "is not true; use sslmode")
	case mode == "" && accept != "", ssl == "true" && mode != "" && !strings.HasPrefix(mode, "verify"):
		options.Set("sslmode", "require")
	}
	return ssl == "true" && !options.Has("sslmode"), nil
}

// defaultMode returns the sslmode that replaces the driver's own default, which checks nothing, or "" if that stands.
// The settings are those that the driver has made of the options.
func defaultMode(settings *pgx.ConnConfig, options url.Values, hostAddresses []string, wantsTLS bool) string {
	targets := append([]*pgconn.FallbackConfig{{Host: settings.Host, TLSConfig: settings.TLSConfig}}, settings.Fallbacks...)
	hosts := slices.Clone(hostAddresses)
	for _, target := range targets {
		hosts = append(hosts, target.Host)
	}
	// The driver does not say whether a service file has named a mode. Only its default tries TLS first, and then none.
	isDefault := settings.TLSConfig != nil && len(targets) > 1 && targets[1].TLSConfig == nil
	byService := (options.Has("service") || os.Getenv("PGSERVICE") != "") && !isDefault
	switch {
	case options.Has("sslmode"), !wantsTLS && (os.Getenv("PGSSLMODE") != "" || byService):
		return ""
	case slices.ContainsFunc(hosts, func(host string) bool { return !server.IsLocal(host) }):
		return "verify-full"
	case wantsTLS:
		return "require"
	}
	return ""
}

// lacksAuthority reports whether the mode is verify-ca, which the driver does by a function, with no CA file.
func lacksAuthority(settings *pgx.ConnConfig) bool {
	config := settings.TLSConfig
	return config != nil && config.InsecureSkipVerify && config.VerifyPeerCertificate != nil && config.RootCAs == nil
}
