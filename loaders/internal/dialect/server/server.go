// Package server holds what the dialects of database servers share: connecting, and values that travel as text.
package server

import (
	"cmp"
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"math/rand/v2"
	"net"
	"net/url"
	"strconv"
	"strings"
	"time"

	"toolctl/loaders/internal/database"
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
	SessionSetup string        // run on each new connection
	Refusal      func(error) Refusal

	address  string // host, port and database
	password string
}

// Refusal is why a server turned a connection down.
type Refusal int

// The refusals.
const (
	OtherRefusal Refusal = iota
	TooManyClients
	BadLogin
	BadDatabase
	BadOption
)

// ParseURL refuses a raw @ or # past the host: it shows that a password has run over into parts that messages name.
func (s *Server) ParseURL() (*url.URL, url.Values, error) {
	location := s.Config.Location
	_, rest, _ := strings.Cut(location, "://")
	if end := strings.IndexAny(rest, "/?#"); end >= 0 && strings.ContainsAny(rest[end:], "@#") {
		return nil, nil, s.malformed()
	}
	parsed, err := url.Parse(location)
	if err != nil || !strings.HasPrefix(location[len(parsed.Scheme):], "://") {
		return nil, nil, s.malformed()
	}
	options, err := url.ParseQuery(parsed.RawQuery)
	if err != nil {
		return nil, nil, s.malformed()
	}
	seconds, err := strconv.ParseUint(cmp.Or(options.Get("connect_timeout"), "0"), 10, 16)
	if err != nil {
		return nil, nil, s.BadURL("its connect_timeout is not a number of seconds")
	}
	s.Timeout = cmp.Or(time.Duration(seconds)*time.Second, defaultConnectTimeout)
	return parsed, options, nil
}

// Identify notes what messages may show, and what they may not. It refuses a name that holds = or &, where an option
// such as the password has lost its question mark.
func (s *Server) Identify(address, user, password string) error {
	if strings.ContainsAny(address+user, "=&") {
		return s.malformed()
	}
	s.address, s.password = address, password
	return nil
}

func (s *Server) malformed() error {
	return database.Unavailable("Cannot use %s: its URL is malformed. Write %s as scheme://user:***@host:port/database?option=value, "+
		"with any @ / # ? %% & in the user or password as %%40 %%2F %%23 %%3F %%25 %%26.", s.Config.Title, s.Config.Setting)
}

// BadURL shows no part of the URL, as any might hold a password.
func (s *Server) BadURL(fault string) error {
	return database.Unavailable("Cannot use %s: %s. Correct %s.", s.Config.Title, fault, s.Config.Setting)
}

func (s *Server) Title() string { return s.Config.Title + " (" + s.address + ")" }
func (*Server) Moved() bool     { return false }

// ConnectionLost is the error for any fault that the server did not report itself.
func (s *Server) ConnectionLost() error {
	return database.Broken("The connection to " + s.Title() + " was lost. Check that the server is running.")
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
	if _, err := conn.(driver.ExecerContext).ExecContext(ctx, s.SessionSetup, nil); err != nil {
		_ = conn.Close()
		return nil, err
	}
	return conn, nil
}

func (s *Server) cannotConnect(err error) error {
	title, setting := s.Title(), s.Config.Setting
	switch s.Refusal(err) {
	case TooManyClients:
		return database.Unavailable("Cannot use %s: the server has had too many clients for %s. Try again later.", title, maxQueueWait)
	case BadLogin:
		return database.Unavailable("Cannot use %s: the server refused the user name or password. Correct them in %s.", title, setting)
	case BadDatabase:
		return database.Unavailable("Cannot use %s: the database does not exist, or this user may not use it. Create it, or correct %s.", title, setting)
	case BadOption:
		return s.BadURL("the server does not know an option in its URL")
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
