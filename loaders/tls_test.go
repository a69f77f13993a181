package loaders

import (
	"bytes"
	"context"
	"encoding/binary"
	"io"
	"net"
	"net/url"
	"os"
	"strings"
	"testing"

	"toolctl/loaders/source"
	"toolctl/testdata/dbtest"
)

// TestMain resolves every name to 127.0.0.1, so that a server on loopback can stand for one elsewhere.
func TestMain(m *testing.M) {
	net.DefaultResolver = &net.Resolver{PreferGo: true, Dial: func(context.Context, string, string) (net.Conn, error) {
		client, server := net.Pipe()
		go answerWithLoopback(server)
		return client, nil
	}}
	os.Exit(m.Run())
}

// answerWithLoopback answers one query of DNS over TCP.
func answerWithLoopback(conn net.Conn) {
	const header, typeA = 12, 1
	defer func() { _ = conn.Close() }()
	query := make([]byte, 1024)
	if _, err := conn.Read(query); err != nil {
		return
	}
	query = query[2:] // its length
	question := query[header : header+bytes.IndexByte(query[header:], 0)+5]
	reply := append([]byte{query[0], query[1], 0x85, 0x80, 0, 1, 0, 0, 0, 0, 0, 0}, question...)
	if question[len(question)-3] == typeA {
		reply[7] = 1
		reply = append(reply, 0xc0, header, 0, typeA, 0, 1, 0, 0, 0, 0, 0, 4, 127, 0, 0, 1)
	}
	_, _ = conn.Write(append(binary.BigEndian.AppendUint16(nil, uint16(len(reply))), reply...))
}

func atHost(server *dbtest.Server, host string) string {
	return strings.Replace(server.URL, "127.0.0.1", host, 1)
}

func connects(t *testing.T, location string) {
	t.Helper()
	answers(t, shopAt(t, location), statement("select 1 as n"), `1 [{"n":1}]`)
}

func TestAHostElsewhereMustProveItself(t *testing.T) {
	t.Parallel()
	certificate, stranger := dbtest.NewCertificate(t, "db.test"), dbtest.NewCertificate(t, "db.test")
	for name, start := range certificate.Servers() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server := start(t)
			ca, unverified, issuerOnly := "ssl-ca=", "ssl-mode=REQUIRED", "ssl-mode=VERIFY_CA"
			if name == "postgres" {
				ca, unverified, issuerOnly = "sslrootcert=", "sslmode=require", "sslmode=verify-ca"
			}
			named, misnamed := atHost(server, "db.test"), atHost(server, "other.test")
			cannotConnect(t, named, "unknown authority", ca+"<file>", unverified)
			cannotConnect(t, named+"?ssl=true", "unknown authority")
			cannotConnect(t, named+"?"+ca+stranger.CAFile, "unknown authority")
			cannotConnect(t, misnamed+"?"+ca+certificate.CAFile, "valid for db.test")
			cannotConnect(t, named+"?"+issuerOnly, issuerOnly, ca+"<file>")
			cannotConnect(t, named+"?"+issuerOnly+"&"+ca+stranger.CAFile, "unknown authority")
			for _, location := range []string{
				named + "?" + ca + certificate.CAFile, named + "?" + unverified, misnamed + "?" + issuerOnly + "&" + ca + certificate.CAFile,
				server.URL, atHost(server, "localhost"),
			} {
				connects(t, location)
			}
			if name == "postgres" {
				_, err := storeAt(t, named).Repository(itemType()).Load(t.Context(), "1")
				failure[*source.Unavailable](t, err, "the store", "unknown authority")
			}
		})
	}
}

// sendsNoLoginInTheClear needs a server that has no TLS.
func sendsNoLoginInTheClear(t *testing.T, server *dbtest.Server, plain string) {
	location, err := url.Parse(server.URL)
	check(t, err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	defer func() { check(t, listener.Close()) }()
	sent := make(chan []byte, 1)
	go func() {
		var seen bytes.Buffer
		defer func() { sent <- seen.Bytes() }()
		client, err := listener.Accept()
		if err != nil {
			return
		}
		defer func() { _ = client.Close() }()
		if upstream, err := net.Dial("tcp", location.Host); err == nil {
			defer func() { _ = upstream.Close() }()
			go func() { _, _ = io.Copy(client, upstream) }()
			_, _ = io.Copy(upstream, io.TeeReader(client, &seen))
		}
	}()
	_, port, _ := net.SplitHostPort(listener.Addr().String())
	cannotConnect(t, strings.Replace(server.URL, location.Host, "db.test:"+port, 1), "offers no TLS", plain)
	lacks(t, string(<-sent), "tester")
	connects(t, atHost(server, "db.test")+"?"+plain)
}
