package postgres

import (
	"context"
	"database/sql/driver"
	"net"
	"sync/atomic"

	"github.com/jackc/pgx/v5/pgconn"
)

// A server that has no TLS says so with one byte, and libpq goes on over the same socket. pgx hangs up and dials again,
// which has the server start a second process: a tenth of the time of a short command. This hands it the first socket.

type reusingConnector struct{ driver.Connector }

// attempt is the last socket that one Connect has dialled.
type attempt struct {
	address string
	last    *firstReply
}

type attemptKey struct{}

func (c reusingConnector) Connect(ctx context.Context) (driver.Conn, error) {
	a := &attempt{}
	defer a.dropRefused()
	return c.Connector.Connect(context.WithValue(ctx, attemptKey{}, a))
}

func (a *attempt) dropRefused() {
	if a.last != nil && a.last.refusedTLS.Load() {
		_ = a.last.Conn.Close()
	}
	a.last = nil
}

func reusingDial(dial pgconn.DialFunc) pgconn.DialFunc {
	return func(ctx context.Context, network, address string) (net.Conn, error) {
		a, connecting := ctx.Value(attemptKey{}).(*attempt)
		if !connecting {
			return dial(ctx, network, address)
		}
		if last := a.last; last != nil && last.refusedTLS.Load() && a.address == address {
			a.last = nil
			return last.Conn, nil
		}
		a.dropRefused()
		conn, err := dial(ctx, network, address)
		if err != nil {
			return nil, err
		}
		a.address, a.last = address, &firstReply{Conn: conn}
		return a.last, nil
	}
}

// firstReply is a socket that stays open once the server has refused TLS.
type firstReply struct {
	net.Conn
	read       bool
	refusedTLS atomic.Bool // the driver may close it while it reads
}

func (c *firstReply) Read(buffer []byte) (int, error) {
	n, err := c.Conn.Read(buffer)
	if !c.read {
		c.read = true
		c.refusedTLS.Store(len(buffer) == 1 && n == 1 && buffer[0] == 'N')
	}
	return n, err
}

func (c *firstReply) Close() error {
	if c.refusedTLS.Load() {
		return nil
	}
	return c.Conn.Close()
}
