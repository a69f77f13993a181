//go:build unix

package cmd

import (
	"fmt"
	"io"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"toolctl/testdata/dbtest"
)

// countingProject has a tool that selects as many rows as it is asked for, from SQLite.
func countingProject(t *testing.T) string {
	db := newSQLite(t)
	db.exec(t, "CREATE TABLE t (id INTEGER PRIMARY KEY, name TEXT UNIQUE)")
	return newProject(t, map[string]string{
		"toolctl.yaml":    "sources: {db: {url: '" + db.url + "'}}",
		"entities/t.yaml": "{source: db, table: t, writable: true}",
		"tools/count.yaml": readTool + `inputs: {to: {type: integer}}
outputs: {rows: {type: list}}
run:
  source: db
  rows: rows
  sql: >-
    with recursive c (n) as (select 1 union all select n + 1 from c where n < :to)
    select n, char(27) || '[2J' || printf('%.500c', 'x') as long, 'end' as short from c`,
	})
}

func TestRowsOnATerminal(t *testing.T) {
	t.Parallel()
	root := countingProject(t)
	term := startTerminal(t, root, "NO_COLOR=1", "toolctl", "run", "count", "to=2")
	term.waitForExit(0)
	wantText(t, term.text(), "n  long"+strings.Repeat(" ", 68)+"short\n", "\n2  \\x1b[2J"+strings.Repeat("x", 62)+"…  end\n")

	term = startTerminal(t, root, "toolctl", "run", "count", "to=2", "--format=csv")
	term.waitForExit(0)
	wantText(t, term.text(), `2,\x1b[2Jx`)
}

func TestLongExportShowsProgress(t *testing.T) {
	t.Parallel()
	term := atPrompt(t, countingProject(t), "toolctl run count to=1000000000000 --format=jsonl > /dev/null")
	term.waitFor(" rows, ")
	term.send("\x03")
	term.waitFor("The output is incomplete")
	term.backAtPrompt(130)
}

func TestBatchOnATerminalIsInWords(t *testing.T) {
	t.Parallel()
	root := countingProject(t)
	writeFile(t, filepath.Join(root, "in.csv"), "name\na\na\nb\n")
	term := startTerminal(t, root, "NO_COLOR=1", "toolctl", "run", "tool_belt:entity_create", "entity_type_id=t", "--batch=in.csv")
	term.waitForExit(1)
	wantText(t, term.text(), "Line 3: Field name: Another row already has this value.", "2 succeeded, 1 failed.")
	term.neverShowed(`"success"`, "Line 2")

	term = startTerminal(t, root, "toolctl", "run", "count", "--batch=in.csv")
	term.waitForExit(1)
	wantText(t, term.text(), "names no input")
	term.neverShowed(`"success"`)
}

func TestStreamedRowsHaveNoLimit(t *testing.T) {
	t.Parallel()
	root := countingProject(t)
	export := newTrial(t, root, "count", "to=140000", "--format=csv")
	lines := &afterLines{then: func() {}}
	export.Stdout = lines
	export.exits(0)
	if -lines.left != 140001 {
		t.Errorf("got %d lines, want a header and 140000 rows", -lines.left)
	}
	newTrial(t, root, "count", "to=140000", "--json").failsSaying("limit of 64 MiB", "--format=csv")
}

func TestAnUnclosedQuoteIsRefusedAtTheLimit(t *testing.T) {
	t.Parallel()
	endless := newTrial(t, countingProject(t), "tool_belt:entity_create", "entity_type_id=t", "--batch=-", "--batch-format=csv", "--fail-fast")
	endless.Stdin = io.MultiReader(strings.NewReader("name\n\"open\n"), repeated("row\n"))
	if result := endless.failsSaying("16 MiB", "a quote is never closed"); result.Line != 2 {
		t.Errorf("got line %d, want 2", result.Line)
	}
}

// repeated is a text without end.
type repeated string

func (r repeated) Read(buffer []byte) (int, error) {
	return copy(buffer, strings.Repeat(string(r), len(buffer)/len(r))), nil
}

func TestBatchesConnectAndReadTheCatalogOnce(t *testing.T) {
	t.Parallel()
	eachServer(t, func(t *testing.T, dialect string, newDatabase func(testing.TB) testDatabase) {
		root, db := writeProject(t), newDatabase(t)
		writeFile(t, filepath.Join(root, "tools/get.yaml"), readTool+`inputs: {n: {type: integer}}
outputs: {rows: {type: list}}
run: {source: db, rows: rows, sql: "select * from w where id = :n"}`)
		for _, write := range append(batchWrites(), batchWrite{name: "sql select", args: []string{"get"}, line: `{"n":%d}`}) {
			resetTable(t, dialect, db)
			var lines []string
			for n := range linesPerRound {
				lines = append(lines, fmt.Sprintf(write.line+"\n", n+1))
			}
			var logins, catalogReads, commits atomic.Int64
			count := func(counter *atomic.Int64, pattern string, message []byte) {
				if regexp.MustCompile(pattern).Match(message) {
					counter.Add(1)
				}
			}
			batch := newTrial(t, root, append(write.args, pageBatch(t, lines))...)
			batch.Env = append(batch.Env, "DATABASE_URL="+startProxy(t, db.url, func(message []byte) networkFault {
				count(&logins, "application_name|_client_name", message)
				count(&catalogReads, "pg_attribute|pg_type|information_schema", message)
				count(&commits, `COMMIT\b`, message)
				return networkFault{}
			}))
			batch.exits(0)
			shares := strings.HasPrefix(write.args[0], "tool_belt:")
			if logins.Load() != 1 || catalogReads.Load() > 6 || shares && commits.Load() > linesPerRound/4 {
				t.Errorf("%s: %d lines took %d logins, %d reads of the catalog and %d commits",
					write.name, len(lines), logins.Load(), catalogReads.Load(), commits.Load())
			}
		}
	})
}

func TestARepeatedQuerySeesChanges(t *testing.T) {
	t.Parallel()
	db := dbtest.Postgres(t).Database(t)
	db.Exec(t, "CREATE TABLE t (k text, v int); INSERT INTO t VALUES ('1', 7)")
	const manifest = readTool + `inputs: {k: {type: string}}
outputs: {rows: {type: list}}
run: {source: db, rows: rows, sql: "%s"}`
	root := newProject(t, map[string]string{"toolctl.yaml": "sources: {db: {url: '" + db.URL + "'}}"})
	declare := func(sql string) { writeFile(t, filepath.Join(root, "tools/get.yaml"), fmt.Sprintf(manifest, sql)) }
	declare("select v from t where k = :k")
	client := startMCP(t, root, "toolctl", "mcp")
	get := func(want string) {
		t.Helper()
		for range 2 { // the second call takes the short way
			wantText(t, client.call("get", `{"k":"1"}`).text(), want)
		}
	}
	get(`{"v":7}`)
	db.Exec(t, "ALTER TABLE t ALTER v TYPE int[] USING ARRAY[v], ALTER k TYPE bytea USING k::bytea")
	get(`{"v":[7]}`)
	db.Exec(t, "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE application_name = 'toolctl'")
	get(`{"v":[7]}`)
	declare("select pg_try_advisory_lock(1) as locked where :k = '1'")
	get(`{"locked":true}`)
	if held := db.Text(t, "SELECT count(*) FROM pg_locks WHERE locktype = 'advisory'"); held != "0" {
		t.Errorf("%s locks are still held", held)
	}
	declare("select lo_create(0) as made where :k = '1'")
	client.call("get", `{"k":"1"}`)
	if second := client.call("get", `{"k":"1"}`); !second.IsError || db.Text(t, "SELECT count(*) FROM pg_largeobject_metadata") != "0" {
		t.Errorf("a tool that does not modify has written: %s", second.text())
	}
}
