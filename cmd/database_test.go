package cmd

import (
	"database/sql"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"toolctl/testdata/dbtest"
)

// testDatabase is an empty database, with a connection of the test's own.
type testDatabase struct {
	url  string
	exec func(t testing.TB, statements string)
	text func(t testing.TB, query string) string
	try  func(statements string) error
	// rowsUser makes a user who can only read and write rows, and returns the name and the URL.
	rowsUser func(t testing.TB) (name, url string)
}

type dialectTest func(t *testing.T, dialect string, newDatabase func(testing.TB) testDatabase)

// eachDialect runs a test on SQLite and on every server. PgBouncer counts as postgres, and MariaDB as mysql.
func eachDialect(t *testing.T, test dialectTest) {
	t.Run("sqlite", func(t *testing.T) {
		t.Parallel()
		test(t, "sqlite", newSQLite)
	})
	eachServer(t, test)
}

func eachServer(t *testing.T, test dialectTest) {
	for name, start := range dbtest.Servers() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server := start(t)
			dialect, _, _ := strings.Cut(server.URL, ":")
			test(t, dialect, func(t testing.TB) testDatabase { return onServer(server.Database(t)) })
		})
	}
}

func onServer(db *dbtest.Server) testDatabase {
	return testDatabase{db.URL, db.Exec, db.Text, db.Try, db.RowsUser}
}

func newSQLite(t testing.TB) testDatabase {
	path := filepath.Join(t.TempDir(), "test.db")
	db, err := sql.Open("sqlite", path+"?_pragma=synchronous(off)&_pragma=busy_timeout(60000)")
	must(t, err)
	t.Cleanup(func() { must(t, db.Close()) })
	return testDatabase{
		url:      "sqlite:" + path,
		rowsUser: func(testing.TB) (string, string) { return "", "sqlite:" + path },
		try: func(statements string) error {
			_, err := db.Exec(statements)
			return err
		},
		exec: func(t testing.TB, statements string) {
			_, err := db.Exec(statements)
			must(t, err)
		},
		text: func(t testing.TB, query string) (text string) {
			must(t, db.QueryRow(query).Scan(&text))
			return text
		},
	}
}

// createTrigger returns the statements that make a trigger for each row, on an event such as "AFTER DELETE ON t".
func createTrigger(dialect, name, event, body string) string {
	if dialect != "postgres" {
		return fmt.Sprintf("CREATE TRIGGER %s %s FOR EACH ROW BEGIN %s; END", name, event, body)
	}
	return fmt.Sprintf(`CREATE OR REPLACE FUNCTION %s() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN %s; RETURN new; END$$;
		CREATE TRIGGER %[1]s %[3]s FOR EACH ROW EXECUTE FUNCTION %[1]s()`, name, body, event)
}

// TestDatabaseScripts runs testdata/script/database: `all` on every dialect, and each other folder on its own.
func TestDatabaseScripts(t *testing.T) {
	eachDialect(t, func(t *testing.T, dialect string, newDatabase func(testing.TB) testDatabase) {
		shared, _ := filepath.Glob("../testdata/script/database/all/*.txtar")
		own, _ := filepath.Glob("../testdata/script/database/" + dialect + "/*.txtar")
		runDatabaseScripts(t, slices.Concat(shared, own), newDatabase)
	})
}

// runDatabaseScripts gives each script the source `db`, whose URL is $DATABASE_URL, and a condition for each server,
// such as [mariadb]. [postgres] holds for [postgres18] too. There are more commands:
//
//	sql STATEMENTS, or sql @FILE    runs them on the test's own connection
//	selects QUERY VALUE             checks the one value that a query selects
//	trigger NAME EVENT BODY         makes one, as createTrigger does
//	statement SQL                   makes that the tool `statement`
//	rowsuser                        has toolctl connect as $ROWS_USER, who can only read and write the rows of tables made later
func runDatabaseScripts(t *testing.T, files []string, newDatabase func(testing.TB) testDatabase) {
	type databaseKey struct{}
	type scriptDatabase struct {
		testDatabase
		t testing.TB
	}
	params := scriptParams()
	params.Files = files
	params.Condition = func(server string) (bool, error) { return strings.HasPrefix(path.Base(t.Name()), server), nil }
	setUp := params.Setup
	params.Setup = func(env *testscript.Env) error {
		t := env.T().(testing.TB)
		db := newDatabase(t)
		env.Values[databaseKey{}] = scriptDatabase{db, t}
		env.Setenv("DATABASE_URL", db.url)
		writeFile(t, filepath.Join(env.WorkDir, "toolctl.yaml"), `sources: {db: {url: "${DATABASE_URL}"}}`)
		return setUp(env)
	}
	params.Cmds["sql"] = func(ts *testscript.TestScript, _ bool, args []string) {
		db, statements := ts.Value(databaseKey{}).(scriptDatabase), args[0]
		if file, isFile := strings.CutPrefix(statements, "@"); isFile {
			statements = ts.ReadFile(file)
		}
		db.exec(db.t, statements)
	}
	params.Cmds["trigger"] = func(ts *testscript.TestScript, _ bool, args []string) {
		db := ts.Value(databaseKey{}).(scriptDatabase)
		dialect, _, _ := strings.Cut(db.url, ":")
		db.exec(db.t, createTrigger(dialect, args[0], args[1], args[2]))
	}
	params.Cmds["statement"] = func(ts *testscript.TestScript, _ bool, args []string) {
		writeFile(t, ts.MkAbs("tools/statement.yaml"), fmt.Sprintf("%srun: {source: db, sql: %q}", writeTool, args[0]))
	}
	params.Cmds["rowsuser"] = func(ts *testscript.TestScript, _ bool, _ []string) {
		db := ts.Value(databaseKey{}).(scriptDatabase)
		name, url := db.rowsUser(db.t)
		ts.Setenv("ROWS_USER", name)
		ts.Setenv("DATABASE_URL", url)
	}
	params.Cmds["selects"] = func(ts *testscript.TestScript, _ bool, args []string) {
		db := ts.Value(databaseKey{}).(scriptDatabase)
		if got := db.text(db.t, args[0]); got != args[1] {
			ts.Fatalf("got %q, want %q", got, args[1])
		}
	}
	testscript.Run(t, params)
}
