package dbtest

import (
	"database/sql"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	_ "github.com/jackc/pgx/v5/stdlib" // the driver "pgx"
)

// Postgres starts a PostgreSQL older than 18, which takes 40 clients, until the test ends.
func Postgres(t testing.TB) *Server {
	t.Helper()
	return startPostgres(t, findPostgres(t, false), nil)
}

// Postgres18 is Postgres for version 18 or later.
func Postgres18(t testing.TB) *Server {
	t.Helper()
	return startPostgres(t, findPostgres(t, true), nil)
}

// findPostgres returns the folder of a version's programs, from PATH or from where Debian puts them.
func findPostgres(t testing.TB, from18 bool) string {
	t.Helper()
	debian, _ := filepath.Glob("/usr/lib/postgresql/*/bin")
	for _, folder := range append(filepath.SplitList(os.Getenv("PATH")), debian...) {
		var major int
		version, _ := exec.Command(filepath.Join(folder, "postgres"), "--version").Output()
		if _, err := fmt.Sscanf(string(version), "postgres (PostgreSQL) %d", &major); err == nil && (major >= 18) == from18 {
			return folder
		}
	}
	t.Skipf("needs PostgreSQL %s, which is not installed", map[bool]string{true: "18", false: "17 or older"}[from18])
	return ""
}

func startPostgres(t testing.TB, folder string, certificate *Certificate) *Server {
	t.Helper()
	initdb, postgres := filepath.Join(folder, "initdb"), filepath.Join(folder, "postgres")
	p := newProcess(t, "postgres", syscall.SIGQUIT)
	p.open = func(database string) (*sql.DB, error) { return sql.Open("pgx", p.url(database)) }
	p.run(t, initdb, "--pgdata=data", "--username=tester", "--pwfile="+p.write(t, "password", Password),
		"--auth=scram-sha-256", "--encoding=UTF8", "--locale=C", "--no-sync")
	tls := append(certificate.options(t, p, "--ssl_cert_file", "--ssl_key_file"), fmt.Sprint("--ssl=", certificate != nil))
	return p.start(t, "postgres", postgres, append(tls, "-D", "data", "-h", "127.0.0.1", "-p", p.port, "--unix_socket_directories=", "--fsync=off",
		"--max_connections=40", "--shared_buffers=16MB", "--TimeZone="+Zone, "--DateStyle=German", "--bytea_output=escape")...)
}

// PgBouncer starts PostgreSQL behind PgBouncer in transaction mode, until the test ends. Only the URL leads through
// the pooler, which gives each transaction the connection that has been idle longest.
func PgBouncer(t testing.TB) *Server {
	t.Helper()
	pgbouncer := find(t, "pgbouncer", "/usr/sbin")
	server := Postgres(t)
	p := newProcess(t, "postgres", syscall.SIGKILL)
	p.open = func(database string) (*sql.DB, error) { return sql.Open("pgx", p.url(database)) }
	users := p.write(t, "users", `"tester" "`+Password+`"`)
	must(t, p.start(t, "postgres", pgbouncer, p.write(t, "pgbouncer.ini", fmt.Sprintf(poolerSettings, server.process.port, p.port, users))).db.Close())
	server.process.pooler = p
	return server.process.database(t, "postgres")
}

// poolerSettings free idle connections soon, as each database has a pool of its own.
const poolerSettings = `[databases]
* = host=127.0.0.1 port=%s
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = %s
unix_socket_dir =
auth_type = scram-sha-256
auth_file = %s
auth_user = tester
pool_mode = transaction
server_round_robin = 1
server_idle_timeout = 1
max_client_conn = 500
`
