package dbtest

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"math/big"
	"os"
	"path/filepath"
	"testing"
	"time"
)

// Certificate is a server's, in PEM, with the authority that has signed it.
type Certificate struct {
	CAFile string

	certificate, key string
}

// NewCertificate makes an authority, and has it sign a certificate for a host's name.
func NewCertificate(t testing.TB, host string) *Certificate {
	t.Helper()
	sign := func(template, parent *x509.Certificate, signer *rsa.PrivateKey) (string, *rsa.PrivateKey) {
		key, err := rsa.GenerateKey(rand.Reader, 2048)
		must(t, err)
		if signer == nil {
			signer = key
		}
		template.NotBefore, template.NotAfter = time.Now().Add(-time.Hour), time.Now().Add(24*time.Hour)
		der, err := x509.CreateCertificate(rand.Reader, template, parent, &key.PublicKey, signer)
		must(t, err)
		return string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})), key
	}
	authority := &x509.Certificate{
		SerialNumber: big.NewInt(1), Subject: pkix.Name{CommonName: "Test authority"}, IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign,
	}
	authorityPEM, authorityKey := sign(authority, authority, nil)
	certificate, key := sign(&x509.Certificate{SerialNumber: big.NewInt(2), Subject: pkix.Name{CommonName: host}, DNSNames: []string{host}}, authority, authorityKey)
	c := &Certificate{
		CAFile: filepath.Join(t.TempDir(), "ca.pem"), certificate: certificate,
		key: string(pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)})),
	}
	must(t, os.WriteFile(c.CAFile, []byte(authorityPEM), 0o644))
	return c
}

// Servers returns what starts each kind of server with the certificate, by its name.
func (c *Certificate) Servers() map[string]func(testing.TB) *Server {
	return map[string]func(testing.TB) *Server{
		"postgres": func(t testing.TB) *Server { return startPostgres(t, findPostgres(t, false), c) },
		"mariadb":  func(t testing.TB) *Server { return startMariaDB(t, c) },
		"mysql":    func(t testing.TB) *Server { return startMySQL(t, c) },
	}
}

// options writes the files, and gives each to the option of that name. A nil Certificate has none.
func (c *Certificate) options(t testing.TB, p *process, certificate, key string) []string {
	if c == nil {
		return nil
	}
	keyFile := p.write(t, "server.key", c.key)
	must(t, os.Chmod(keyFile, 0o600))
	return []string{certificate + "=" + p.write(t, "server.crt", c.certificate), key + "=" + keyFile}
}
