// Package server holds what the dialects of database servers share: connecting, and values that travel as text.
package server

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"math/rand/v2"
	"net"
	"strings"
	"sync"
	"time"

	"toolctl/loaders/internal/database"
	"toolctl/loaders/source"
)

const (
	defaultConnectTimeout = 10 * time.Second
	// maxQueueWait bounds the wait for a server that has no connection to spare.
	maxQueueWait = 30 * time.Second
	// maxIdleTime is short, as an idle connection keeps its place from other processes.
	maxIdleTime = 10 * time.Second
)

// Server is the part of a dialect that connects. It wraps the driver's own Connector.
type Server struct {
	driver.Connector
	Config       database.Config
	Timeout      time.Duration // for connecting
	SessionSetup string        // run on each new connection, unless it is empty
	Refusal      func(error) Refusal
	TLS          TLSOptions
	// SelectOffsets is a query whose row ends with a zone's offset, in seconds, at each of some Unix times.
	SelectOffsets func(zone string, times []int64) string
	// FixedOffset, unless it is nil, reads the name of a zone that is only an offset.
	FixedOffset func(zone string) (seconds int, fixed bool)

	address           string // host, port and database
	password          string
	optionNames       []string
	passwordInOptions bool
	passwordUnescaped bool
	zones             sync.Map // by name, the days of a Zone
}

// Refusal is why a server turned a connection down.
type Refusal int

// The refusals.
const (
	OtherRefusal Refusal = iota
	TooManyClients
	BadLogin
	BadDatabase
	UnknownOption
	UnknownZone
	NoTLS
)

func (s *Server) Title() string   { return s.Config.Title + " (" + s.address + ")" }
func (s *Server) Address() string { return s.address }
func (*Server) Moved() bool       { return false }

// ConnectionLost is the error for any fault that the server did not report itself.
func (s *Server) ConnectionLost() error {
	return database.Broken("The connection to " + s.Title() + " was lost. Check that the server is running.")
}

// Denied is the error for a missing privilege, of which the server says message.
func (s *Server) Denied(message string) error {
	return &source.Denied{Message: "Cannot use " + s.Title() + ": " + database.Sentence(message) + " Grant it in the database."}
}

func (s *Server) Open(bool) (*sql.DB, error) {
	connections := sql.OpenDB(s)
	connections.SetConnMaxIdleTime(maxIdleTime)
	return connections, nil
}

// Connect waits its turn at a server that is full. Its errors are *source.Unavailable.
func (s *Server) Connect(ctx context.Context) (driver.Conn, error) {
	start := time.Now()
	for pause := 50 * time.Millisecond; ; pause = min(2*pause, time.Second) {
		conn, err := s.connectOnce(ctx)
		if err == nil {
			return conn, nil
		}
		if s.Refusal(err) != TooManyClients || time.Since(start) > maxQueueWait {
			return nil, s.cannotConnect(err)
		}
		database.Sleep(ctx, rand.N(pause))
	}
}

func (s *Server) connectOnce(ctx context.Context) (driver.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, s.Timeout)
	defer cancel()
	conn, err := s.Connector.Connect(ctx)
	if err != nil {
		return nil, errors.Join(err, ctx.Err())
	}
	if s.SessionSetup == "" {
		return conn, nil
	}
	if _, err := conn.(driver.ExecerContext).ExecContext(ctx, s.SessionSetup, nil); err != nil {
		_ = conn.Close()
		return nil, err
	}
	return conn, nil
}

func (s *Server) cannotConnect(err error) error {
	if unverified := s.unverified(err); unverified != nil {
		return unverified
	}
	title, setting := s.Title(), s.Config.Setting
	switch s.Refusal(err) {
	case TooManyClients:
		return database.Unavailable("Cannot use %s: the server has had too many clients for %s. Try again later.", title, maxQueueWait)
	case BadLogin:
		if s.passwordUnescaped {
			setting += ". In a URL, % starts an escape: write a plain one as %25"
		}
		return database.Unavailable("Cannot use %s: the server refused the user name or password. Correct them in %s.", title, setting)
	case BadDatabase:
		return database.Unavailable("Cannot use %s: the database does not exist, or this user may not use it. Create it, or correct %s.", title, setting)
	case UnknownOption:
		return s.BadOption(s.optionNamedIn(err), "is not one that the server knows")
	case UnknownZone:
		return database.Unavailable("Cannot use %s: the server does not know the time zone that was asked for. Correct the source's `timezone`, "+
			"or any in the URL or PGTZ. MySQL knows names only once its time zone tables are loaded, and else takes an offset such as +01:00.", title)
	}
	if errors.Is(err, context.DeadlineExceeded) {
		return database.Unavailable("Cannot reach %s: no answer came in %s. Check that the server is running, and the host and port in %s.", title, s.Timeout, setting)
	}
	if failure, ok := errors.AsType[*net.OpError](err); ok {
		return database.Unavailable("Cannot reach %s: %v. Check that the server is running, and the host and port in %s.", title, failure.Err, setting)
	}
	cause := strings.Join(strings.Fields(err.Error()), " ")
	if s.password != "" {
		cause = strings.ReplaceAll(cause, s.password, "***")
	}
	return database.Unavailable("Cannot connect to %s: %s Check the server, and %s.", title, database.Sentence(cause), setting)
}
