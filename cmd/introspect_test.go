//go:build unix

package cmd

import (
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"toolctl/testdata/dbtest"
)

// sourceProjectAt returns a project with one source, db.
func sourceProjectAt(t *testing.T, url string) string {
	return newProject(t, map[string]string{"toolctl.yaml": `sources: {db: {url: "` + url + `"}}`})
}

func outputOf(t *testing.T, root string, wantStatus int, args ...string) string {
	t.Helper()
	command := exec.Command("toolctl", args...)
	command.Dir, command.Env = root, append(os.Environ(), "HOME="+t.TempDir(), "GORACE=atexit_sleep_ms=0")
	output, _ := command.CombinedOutput()
	if status := command.ProcessState.ExitCode(); status != wantStatus {
		t.Fatalf("%s exited with %d, want %d:\n%s", args, status, wantStatus, output)
	}
	return string(output)
}

func TestIntrospectSkipsATableThatItsUserCannotRead(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		start  func(testing.TB) *dbtest.Server
		grants string
	}{
		"postgres": {dbtest.Postgres, "CREATE USER reader PASSWORD 'p'; GRANT SELECT ON open TO reader"},
		"mariadb":  {dbtest.MariaDB, "CREATE USER reader IDENTIFIED BY 'p'; GRANT SELECT ON open TO reader; GRANT INSERT ON closed TO reader"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server := c.start(t)
			server.Exec(t, "CREATE TABLE closed (id INT PRIMARY KEY); CREATE TABLE open (id INT PRIMARY KEY); "+c.grants)
			location, err := url.Parse(server.URL)
			must(t, err)
			location.User = url.UserPassword("reader", "p")
			root := sourceProjectAt(t, location.String())
			wantText(t, outputOf(t, root, 0, "introspect", "db"), "wrote entities/open.yaml", "skipped closed: ", "denied")

			writeFile(t, filepath.Join(root, "entities", "closed.yaml"), "{source: db, table: closed}")
			wantText(t, outputOf(t, root, 1, "lint", "--connect"), "entities/closed.yaml", "denied")
			server.Stop()
			wantText(t, outputOf(t, root, 1, "introspect", "db"), "Cannot reach")
		})
	}
}

func TestLintGivesUpOnALockedFile(t *testing.T) {
	t.Parallel()
	db := newSQLite(t)
	db.exec(t, "CREATE TABLE t (id INTEGER PRIMARY KEY)")
	root := sourceProjectAt(t, db.url)
	outputOf(t, root, 0, "introspect", "db")
	db.exec(t, "BEGIN EXCLUSIVE")
	if output := outputOf(t, root, 0, "lint"); strings.Count(output, "locked by another program") != 1 {
		t.Errorf("want one warning of the lock, got:\n%s", output)
	}
}

func TestExplorePicksAReferenceByLabel(t *testing.T) {
	t.Parallel()
	db := newSQLite(t)
	db.exec(t, `CREATE TABLE artist (id INTEGER PRIMARY KEY, name TEXT); INSERT INTO artist VALUES (7, 'Nina'), (8, 'Miles');
		CREATE TABLE album (id INTEGER PRIMARY KEY, artist_id INT NOT NULL REFERENCES artist)`)
	root := sourceProjectAt(t, db.url)
	outputOf(t, root, 0, "introspect", "db", "--writable")
	term := startTerminal(t, root, "toolctl", "explore", "tool_belt:entity_create")
	term.answer("› Entity type", "album\r")
	term.answer("Fields › Artist", "nin\r")
	term.answer("Done", "\r")
	term.answer("> Run", "\r")
	term.waitForExit(0)
	if got := db.text(t, "SELECT artist_id FROM album"); got != "7" {
		t.Errorf("the album's artist is %s, want 7", got)
	}
}

func TestExploreFindsAnEntityByItsLookups(t *testing.T) {
	t.Parallel()
	eachDialect(t, func(t *testing.T, _ string, newDatabase func(testing.TB) testDatabase) {
		db := newDatabase(t)
		db.exec(t, `CREATE TABLE person (id INT PRIMARY KEY, name VARCHAR(20), email VARCHAR(40), badge INT);
			INSERT INTO person VALUES (1, 'Ada', 'countess@example.com', 700), (2, 'Grace', 'admiral@example.com', 800)`)
		root := sourceProjectAt(t, db.url)
		writeFile(t, filepath.Join(root, "entities", "person.yaml"), "{source: db, table: person, label_field: name, lookup: [email, badge]}")
		writeFile(t, filepath.Join(root, "tools", "hi.yaml"), readTool+`inputs: {who: {type: "entity:person"}}`+"\n"+`run: {command: [echo, "Hi {{inputs.who.label}}"]}`)
		for typed, label := range map[string]string{"countess@example.com": "Ada", "email:admiral@": "Grace", "700": "Ada"} {
			term := startTerminal(t, root, "toolctl", "explore", "hi")
			term.answer("hi › Who", typed+"\r")
			term.answer("> Run", "\r")
			term.waitFor("Hi " + label)
			term.waitForExit(0)
		}
	})
}
