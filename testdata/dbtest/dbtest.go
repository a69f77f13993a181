// Package dbtest starts real database servers for tests, on loopback and in temporary folders.
package dbtest

import (
	"cmp"
	"database/sql"
	"fmt"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"
)

// Password is that of the user `tester`, who may do anything. It holds what a URL must escape, and what looks like an escape.
const Password = "s3cret@/#%41pw"

// Zone is the time zone of every server. It is not UTC, and its clocks change.
const Zone = "America/Los_Angeles"

// Server is one database on a running server.
type Server struct {
	URL string // holds the password

	db      *sql.DB
	process *process
}

// Servers returns what starts each kind of server, by its name.
func Servers() map[string]func(testing.TB) *Server {
	return map[string]func(testing.TB) *Server{
		"postgres": Postgres, "postgres18": Postgres18, "pgbouncer": PgBouncer, "mariadb": MariaDB, "mysql": MySQL,
	}
}

// process is a running server.
type process struct {
	folder, scheme, port string
	open                 func(database string) (*sql.DB, error)
	halt                 syscall.Signal // ends it at once, and its children
	command              *exec.Cmd
	exited               chan struct{}
	databases            atomic.Int64
	pooler               *process // what stands between it and toolctl, if anything
}

// Exec runs statements, with semicolons between them.
func (s *Server) Exec(t testing.TB, statements string) {
	t.Helper()
	_, err := s.db.Exec(statements)
	must(t, err)
}

// Try is Exec for statements that may fail.
func (s *Server) Try(statements string) error {
	_, err := s.db.Exec(statements)
	return err
}

// RowsUser makes a user who may only read and write the rows of the database's tables, those still to be made too. It returns
// the name, and the URL that connects as that user.
func (s *Server) RowsUser(t testing.TB) (name, location string) {
	t.Helper()
	parsed, err := url.Parse(s.URL)
	must(t, err)
	database := strings.TrimPrefix(parsed.Path, "/")
	name, parsed.User = "app_"+database, url.UserPassword("app_"+database, "rows-only")
	if s.process.scheme == "postgres" {
		s.Exec(t, fmt.Sprintf(`CREATE ROLE %s LOGIN PASSWORD 'rows-only';
			ALTER DEFAULT PRIVILEGES GRANT SELECT, INSERT, UPDATE, DELETE ON TABLES TO %[1]s; ALTER DEFAULT PRIVILEGES GRANT USAGE ON SEQUENCES TO %[1]s`, name))
	} else {
		s.Exec(t, fmt.Sprintf("CREATE USER %s IDENTIFIED BY 'rows-only'; GRANT SELECT, INSERT, UPDATE, DELETE ON %s.* TO %[1]s", name, database))
	}
	return name, parsed.String()
}

// Text returns the one value that a query selects.
func (s *Server) Text(t testing.TB, query string) (text string) {
	t.Helper()
	must(t, s.db.QueryRow(query).Scan(&text))
	return text
}

// Database makes another, empty database on the same server, so that subtests can share one.
func (s *Server) Database(t testing.TB) *Server {
	t.Helper()
	name := fmt.Sprint("test", s.process.databases.Add(1))
	s.Exec(t, "CREATE DATABASE "+name)
	return s.process.database(t, name)
}

// Stop ends the server as a crash would, with all its databases and any pooler. It may be called more than once.
func (s *Server) Stop() { s.process.stop() }

func (p *process) stop() {
	if p.pooler != nil {
		defer p.pooler.stop()
	}
	if p.command.Process.Signal(p.halt) != nil {
		_ = p.command.Process.Kill()
	}
	<-p.exited
}

func newProcess(t testing.TB, scheme string, halt syscall.Signal) *process {
	t.Helper()
	// Not t.TempDir, which another user cannot enter and whose path may be too long for a socket.
	folder, err := os.MkdirTemp("", "dbtest")
	must(t, err)
	t.Cleanup(func() { must(t, os.RemoveAll(folder)) })
	must(t, handOver(folder))
	return &process{folder: folder, scheme: scheme, port: reservePort(t), halt: halt, exited: make(chan struct{})}
}

// reservePort returns a free port and holds a connection on it until the test ends. A server can still listen there,
// but the system gives the port to no other test, either before the server is up or after it has stopped.
func reservePort(t testing.TB) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer func() { must(t, listener.Close()) }()
	client, err := net.Dial("tcp", listener.Addr().String())
	must(t, err)
	t.Cleanup(func() { _ = client.Close() })
	held, err := listener.Accept()
	must(t, err)
	t.Cleanup(func() { _ = held.Close() })
	return strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
}

func (p *process) address() string { return "127.0.0.1:" + p.port }

func (p *process) path(name string) string { return filepath.Join(p.folder, name) }

func (p *process) write(t testing.TB, name, text string) string {
	t.Helper()
	must(t, os.WriteFile(p.path(name), []byte(text), 0o644))
	must(t, handOver(p.path(name)))
	return p.path(name)
}

func (p *process) prepare(program string, arguments ...string) *exec.Cmd {
	command := exec.Command(program, arguments...)
	command.Dir = p.folder
	command.Env = append(os.Environ(), "TMPDIR="+p.folder, "TZ="+Zone)
	confine(command, p.halt)
	return command
}

func (p *process) run(t testing.TB, program string, arguments ...string) {
	t.Helper()
	if output, err := p.prepare(program, arguments...).CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", program, err, output)
	}
}

// start returns the database that every such server has, once it answers.
func (p *process) start(t testing.TB, database, program string, arguments ...string) *Server {
	t.Helper()
	log, err := os.Create(p.path("log"))
	must(t, err)
	defer log.Close()
	p.command = p.prepare(program, arguments...)
	p.command.Stdout, p.command.Stderr = log, log
	must(t, p.command.Start())
	go func() { _ = p.command.Wait(); close(p.exited) }()
	t.Cleanup(p.stop)
	server := p.database(t, database)
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); {
		if err = server.db.Ping(); err == nil {
			return server
		}
		select {
		case <-p.exited:
			deadline = time.Now()
		case <-time.After(20 * time.Millisecond):
		}
	}
	output, _ := os.ReadFile(p.path("log"))
	t.Fatalf("%s did not start: %v\n%s", program, err, output)
	return nil
}

func (p *process) url(database string) string {
	return (&url.URL{Scheme: p.scheme, User: url.UserPassword("tester", Password), Host: p.address(), Path: "/" + database}).String()
}

func (p *process) database(t testing.TB, name string) *Server {
	t.Helper()
	db, err := p.open(name)
	must(t, err)
	t.Cleanup(func() { _ = db.Close() })
	return &Server{URL: cmp.Or(p.pooler, p).url(name), db: db, process: p}
}

// find looks on PATH, then at each pattern, and skips the test if the program is nowhere.
func find(t testing.TB, program string, patterns ...string) string {
	t.Helper()
	if path, err := exec.LookPath(program); err == nil {
		return path
	}
	for _, pattern := range patterns {
		if paths, _ := filepath.Glob(filepath.Join(pattern, program)); len(paths) > 0 {
			return paths[len(paths)-1]
		}
	}
	t.Skipf("needs %s, which is not installed", program)
	return ""
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
