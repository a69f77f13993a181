//go:build unix

package cmd

import (
	"net"
	"net/url"
	"sync/atomic"
	"testing"
	"time"
)

// networkFault is what a proxy does to one message from a client.
type networkFault struct {
	delay                 time.Duration
	dropBefore, dropAfter bool // of passing the message on; either way, its answer is lost
	dropAnswer            bool // once the server gives it, so that the message has surely taken effect
}

// startProxy puts a proxy before a database server, and returns the URL that leads through it.
func startProxy(t *testing.T, databaseURL string, faultFor func(message []byte) networkFault) string {
	address, err := url.Parse(databaseURL)
	must(t, err)
	return startTunnel(t, databaseURL, func() string { return address.Host }, faultFor)
}

// startTunnel is startProxy for a server whose address is asked for at each connection.
func startTunnel(t *testing.T, databaseURL string, server func() string, faultFor func(message []byte) networkFault) string {
	address, err := url.Parse(databaseURL)
	must(t, err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			go forward(client, server(), faultFor)
		}
	}()
	address.Host = listener.Addr().String()
	if address.Scheme == "mysql" {
		address.RawQuery = "tls=false" // so that faultFor can read the messages
	}
	return address.String()
}

func forward(client net.Conn, address string, faultFor func([]byte) networkFault) {
	defer func() { _ = client.Close() }()
	server, err := net.Dial("tcp", address)
	if err != nil {
		return
	}
	defer func() { _ = server.Close() }()
	var dropAnswer atomic.Bool
	go func() {
		defer func() { _ = client.Close() }()
		for answer := make([]byte, 64<<10); ; {
			length, err := server.Read(answer)
			if err != nil || dropAnswer.Load() {
				return
			}
			_, _ = client.Write(answer[:length])
		}
	}()
	buffer := make([]byte, 64<<10)
	for {
		length, err := client.Read(buffer)
		if err != nil {
			return
		}
		fault := faultFor(buffer[:length])
		time.Sleep(fault.delay)
		if fault.dropBefore {
			return
		}
		if fault.dropAfter {
			_ = client.Close()
		}
		if fault.dropAnswer {
			dropAnswer.Store(true)
		}
		_, _ = server.Write(buffer[:length])
	}
}
