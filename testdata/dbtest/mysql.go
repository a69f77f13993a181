package dbtest

import (
	"database/sql"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/go-sql-driver/mysql"
)

// MariaDB starts MariaDB, with a lax sql_mode, until the test ends.
func MariaDB(t testing.TB) *Server { return startMariaDB(t, nil) }

func startMariaDB(t testing.TB, certificate *Certificate) *Server {
	t.Helper()
	install, mariadbd := find(t, "mariadb-install-db"), find(t, "mariadbd", "/usr/sbin")
	p := newMySQL(t)
	options := append(p.storageOptions(), "--innodb-log-file-size=8M", "--debug-no-sync")
	p.run(t, install, append(options, "--skip-test-db")...)
	return p.serveMySQL(t, mariadbd, options, certificate)
}

// MySQL starts MySQL, with a lax sql_mode, until the test ends.
func MySQL(t testing.TB) *Server { return startMySQL(t, nil) }

func startMySQL(t testing.TB, certificate *Certificate) *Server {
	t.Helper()
	mysqld := findMySQL(t)
	p := newMySQL(t)
	options := append(p.storageOptions(), "--innodb-redo-log-capacity=32M", "--innodb-doublewrite=off", "--skip-log-bin")
	p.run(t, mysqld, append(options, "--initialize-insecure")...)
	return p.serveMySQL(t, mysqld, append(options, "--mysqlx=off"), certificate)
}

// findMySQL passes over MariaDB, which installs a mysqld too.
func findMySQL(t testing.TB) string {
	t.Helper()
	for _, folder := range append(filepath.SplitList(os.Getenv("PATH")), "/usr/sbin") {
		path := filepath.Join(folder, "mysqld")
		if version, err := exec.Command(path, "--version").Output(); err == nil && !strings.Contains(string(version), "MariaDB") {
			return path
		}
	}
	t.Skip("needs MySQL's mysqld, which is not installed")
	return ""
}

func newMySQL(t testing.TB) *process {
	t.Helper()
	p := newProcess(t, "mysql", syscall.SIGKILL)
	p.open = func(database string) (*sql.DB, error) {
		config := mysql.NewConfig()
		config.User, config.Passwd, config.Net, config.Addr, config.DBName = "tester", Password, "tcp", p.address(), database
		config.MultiStatements, config.Logger = true, new(mysql.NopLogger)
		connector, err := mysql.NewConnector(config)
		if err != nil {
			return nil, err
		}
		return sql.OpenDB(connector), nil
	}
	must(t, os.Mkdir(p.path("data"), 0o700))
	must(t, handOver(p.path("data")))
	return p
}

func (p *process) storageOptions() []string {
	return []string{"--no-defaults", "--datadir=" + p.path("data"), "--innodb-buffer-pool-size=32M", "--innodb-flush-log-at-trx-commit=0", "--skip-name-resolve"}
}

func (p *process) serveMySQL(t testing.TB, program string, options []string, certificate *Certificate) *Server {
	t.Helper()
	options = append(options, certificate.options(t, p, "--ssl-cert", "--ssl-key")...)
	setUp := p.write(t, "setup.sql", "CREATE DATABASE test;\nCREATE USER tester@'127.0.0.1' IDENTIFIED BY '"+Password+"';\n"+
		"GRANT ALL ON *.* TO tester@'127.0.0.1' WITH GRANT OPTION;\n")
	return p.start(t, "test", program, append(options, "--bind-address=127.0.0.1", "--port="+p.port, "--socket="+p.path("socket"),
		"--init-file="+setUp, "--character-set-server=utf8mb4", "--sql-mode=")...)
}
