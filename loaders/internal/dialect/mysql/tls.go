package mysql

import (
	"crypto/tls"
	"crypto/x509"
	"maps"
	"net/url"
	"os"
	"slices"
	"strings"

	"github.com/go-sql-driver/mysql"

	"toolctl/loaders/internal/dialect/server"
)

// security is how much a connection asks of TLS, from least to most.
type security int

const (
	unstated security = iota
	disabled
	preferred
	required
	verifyCA
	verifyIdentity
)

// securityOptions are the ways in which clients ask for it, by option and value.
func securityOptions() map[string]map[string]security {
	modes := map[string]security{"disabled": disabled, "preferred": preferred, "required": required, "verify_ca": verifyCA, "verify_identity": verifyIdentity}
	return map[string]map[string]security{
		"ssl-mode": modes, "sslmode": modes, "sslMode": modes,
		"tls":       {"false": disabled, "preferred": preferred, "skip-verify": required, "true": verifyIdentity},
		"sslaccept": {"accept_invalid_certs": required, "strict": verifyIdentity},
		"ssl":       {"false": disabled, "true": verifyIdentity, `{"rejectunauthorized":true}`: verifyIdentity},
	}
}

// takeSecurity removes those options, and returns the most that any of them asks for.
func (d *dialect) takeSecurity(options url.Values) (most security, err error) {
	for name, values := range securityOptions() {
		for _, value := range options[name] {
			asked := values[strings.ToLower(value)]
			if asked == unstated {
				return 0, d.BadOption(name, "is none of "+strings.Join(slices.Sorted(maps.Keys(values)), ", "))
			}
			most = max(most, asked)
		}
		options.Del(name)
	}
	return most, nil
}

// configureTLS checks the server's certificate wherever the URL names an authority, or a host elsewhere and no mode. It
// checks the name in it too, unless the mode is VERIFY_CA.
func (d *dialect) configureTLS(settings *mysql.Config, host string, options url.Values) error {
	asked, err := d.takeSecurity(options)
	if err != nil {
		return err
	}
	if asked == unstated && settings.Net != "unix" && !server.IsLocal(host) {
		asked = verifyIdentity
	}
	config := &tls.Config{ServerName: host}
	if path := server.Take(options, "ssl-ca", "sslrootcert"); path != "" {
		config.RootCAs = x509.NewCertPool()
		if pem, err := os.ReadFile(path); err != nil || !config.RootCAs.AppendCertsFromPEM(pem) {
			return d.BadURL("the ssl-ca or sslrootcert in its URL is not a readable file of certificates")
		}
		if asked != verifyCA {
			asked = verifyIdentity
		}
	} else if asked == verifyCA {
		return d.NoAuthority("ssl-mode=VERIFY_CA")
	}
	config.InsecureSkipVerify = asked != verifyIdentity
	if asked == verifyCA {
		config.VerifyConnection = func(state tls.ConnectionState) error { return verifyChain(state.PeerCertificates, config.RootCAs) }
	}
	if asked != disabled {
		settings.TLS, settings.AllowFallbackToPlaintext = config, asked <= preferred
	}
	return nil
}

func verifyChain(chain []*x509.Certificate, roots *x509.CertPool) error {
	options := x509.VerifyOptions{Roots: roots, Intermediates: x509.NewCertPool()}
	for _, certificate := range chain[1:] {
		options.Intermediates.AddCert(certificate)
	}
	if _, err := chain[0].Verify(options); err != nil {
		return &tls.CertificateVerificationError{UnverifiedCertificates: chain, Err: err}
	}
	return nil
}
