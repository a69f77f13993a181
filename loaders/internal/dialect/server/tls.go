package server

import (
	"crypto/tls"
	"errors"
	"net/netip"
	"strings"

	"toolctl/loaders/internal/database"
)

// TLSOptions says how a kind of URL names a CA file, and the weaker modes.
type TLSOptions struct {
	CAFile, Unverified, Plain string
}

// IsLocal reports whether a host is this machine, so that nothing on the way can pose as the server.
func IsLocal(host string) bool {
	address, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || strings.HasPrefix(host, "/") || err == nil && address.Unmap().IsLoopback()
}

// NoAuthority is the error for a mode that checks a certificate's issuer and not its name, with no CA file. Anyone can
// get a certificate from one of the system's authorities.
func (s *Server) NoAuthority(mode string) error {
	return s.BadURL(mode + " checks only who signed the certificate, so it needs a CA file: add " + s.TLS.CAFile + "=<file>")
}

// unverified words a failure to verify the server, or returns nil for any other error.
func (s *Server) unverified(err error) error {
	if failure, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return database.Unavailable("Cannot use %s: its certificate cannot be verified: %s No password was sent. In %s, name the CA file with %s=<file>, "+
			"or ask for TLS with no check by %s.", s.Title(), database.Sentence(strings.TrimPrefix(failure.Err.Error(), "x509: ")), s.Config.Setting, s.TLS.CAFile, s.TLS.Unverified)
	}
	if s.Refusal(err) == NoTLS {
		return database.Unavailable("Cannot use %s: the server offers no TLS. No password was sent. Turn TLS on there, with %s=<file> in %s for a private authority, "+
			"or ask for no encryption by %s.", s.Title(), s.TLS.CAFile, s.Config.Setting, s.TLS.Plain)
	}
	return nil
}
