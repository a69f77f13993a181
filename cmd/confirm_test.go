//go:build unix

package cmd

import (
	"testing"
)

// confirmProject has a protected environment, and the table t with the rows 1 and 2.
func confirmProject(t *testing.T, dialect string, db testDatabase) string {
	key := map[string]string{"sqlite": "INTEGER", "postgres": "SERIAL", "mysql": "INT AUTO_INCREMENT"}[dialect]
	db.exec(t, "CREATE TABLE t (id "+key+" PRIMARY KEY, n INT, seen TIMESTAMP NULL); INSERT INTO t (n) VALUES (10), (20)")
	const head = "description: d\noperation: write\ndestructive: false\n"
	return newProject(t, map[string]string{
		"toolctl.yaml":      `{environment: prod, environments: {prod: {protected: true, sources: {db: {url: "` + db.url + `"}}}}}`,
		"entities/t.yaml":   "{source: db, table: t, writable: true}",
		"lines.jsonl":       `{"entity_id":1}` + "\n\n" + `{"entity_id":99}` + "\n" + `{"entity_id":2}` + "\n",
		"tools/zero.yaml":   head + "inputs: {key: {type: string, secret: true}}\nrun: {source: db, steps: [{name: all, sql: update t set n = 0}]}",
		"tools/copy.yaml":   head + "run: {source: db, sql: 'update t set n = (select n from (select n from t where id = 2) as other) where id = 1'}",
		"tools/either.yaml": head + "volatile: [t.n]\nrun: {steps: [{tool: copy}]}",
		"tools/stamp.yaml":  head + "run: {source: db, sql: update t set seen = current_timestamp}",
		"tools/add.yaml": head + `run:
  source: db
  steps:
    - sql: insert into t (n) values (-1)
    - {name: new, sql: select id from t where n = -1}
    - {tool: "tool_belt:entity_update", with: {entity_type_id: t, entity_id: "{{steps.new.row.id}}", fields: {n: 5}}}
    - {tool: "tool_belt:entity_create", with: {entity_type_id: t, fields: {n: 6}}}`,
	})
}

func TestARunIsHeldToItsPreview(t *testing.T) {
	t.Parallel()
	const changed = "The run would not do what its preview showed"
	update := []string{"tool_belt:entity_update", "entity_type_id=t", "fields.n=7"}
	eachDialect(t, func(t *testing.T, dialect string, newDatabase func(testing.TB) testDatabase) {
		for _, c := range []struct {
			name             string
			args             []string
			shows, meanwhile string
			outcome          string
			status           int
			sum              string
		}{
			{"nothing changes", append(update, "entity_id=1"), "n 10 → 7", "UPDATE t SET n = 21 WHERE id = 2", "[prod] Updated t 1.", 0, "28"},
			{"another value", append(update, "entity_id=1"), "n 10 → 7", "UPDATE t SET n = 11 WHERE id = 1", changed, 1, "31"},
			{"another count", []string{"zero", "key=x"}, "sql db: 2 rows", "INSERT INTO t (n) VALUES (1)", changed, 1, "31"},
			{"another new value", []string{"copy"}, "n 10 → 20", "UPDATE t SET n = 21 WHERE id = 2", "In t 1, n would be 21, where the preview showed 20.", 1, "31"},
			{"a volatile field", []string{"copy", "--volatile=t.n"}, "n 10 → 20", "UPDATE t SET n = 21 WHERE id = 2", "[prod] Done.", 0, "42"},
			{"one that the manifest names", []string{"either"}, "n 10 → 20", "UPDATE t SET n = 21 WHERE id = 2", "[prod] Done.", 0, "42"},
			{"a later time", []string{"stamp"}, "seen null →", "UPDATE t SET n = 21 WHERE id = 2", "[prod] Done.", 0, "31"},
			{"new rows get other IDs", []string{"add"}, "2 creates", "INSERT INTO t (n) VALUES (1)", "[prod] Done.", 0, "42"},
			{"a batch keeps its good lines", append(update, "--batch=lines.jsonl", "--failed=retry"), "Line 3:", "UPDATE t SET n = n", "retry has 1 line", 1, "14"},
			{"a batch meets another value", append(update, "--batch=lines.jsonl", "--failed=retry"), "n 20 → 7", "UPDATE t SET n = 21 WHERE id = 2", changed, 1, "31"},
		} {
			t.Run(c.name, func(t *testing.T) {
				db := newDatabase(t)
				term := startTerminal(t, confirmProject(t, dialect, db), append([]string{"toolctl", "run"}, c.args...)...)
				term.answer("[y/N]", "p\r")
				term.waitFor(c.shows)
				term.waitFor("[y/N]")
				db.exec(t, c.meanwhile) // it would wait for ever if a transaction were still open
				term.send("y\r")
				term.waitFor(c.outcome)
				term.waitForExit(c.status)
				if got := db.text(t, "SELECT sum(n) FROM t"); got != c.sum {
					t.Errorf("the sum is %s, want %s", got, c.sum)
				}
			})
		}
	})
}

func TestConfirmationShowsTheCallAndStepsShowProgress(t *testing.T) {
	t.Parallel()
	term := startTerminal(t, confirmProject(t, "sqlite", newSQLite(t)), "toolctl", "run", "zero", "key=hunter2")
	term.waitFor("tool: zero environment: prod inputs: key: ***")
	term.waitFor("zero modifies the protected environment 'prod'.")
	term.waitFor("It cannot be undone: the history is off.")
	term.answer("Run it? [y/N]", "p\r")
	term.answer("[y/N]", "y\r")
	wantText(t, term.raw, "\x1b[33m2 updated")
	term.waitFor("[1/1] all")
	term.waitForExit(0)
	term.neverShowed("hunter2")
}

func TestADifferenceFromThePreviewShowsNoHiddenValue(t *testing.T) {
	t.Parallel()
	db := newSQLite(t)
	root := confirmProject(t, "sqlite", db)
	writeFile(t, root+"/entities/t.yaml", "{source: db, table: t, hidden: [n]}")
	term := startTerminal(t, root, "toolctl", "run", "copy")
	term.answer("[y/N]", "p\r")
	term.waitFor("n *** → ***")
	db.exec(t, "UPDATE t SET n = 987654 WHERE id = 2")
	term.answer("[y/N]", "y\r")
	term.waitFor("In t 1, n would be another value than in the preview.")
	term.waitForExit(1)
	term.neverShowed("987654")
}

func TestConfirmationCountsTheLinesOfAPipe(t *testing.T) {
	t.Parallel()
	db := newSQLite(t)
	term := startTerminal(t, confirmProject(t, "sqlite", db), "bash", "-c",
		"toolctl run tool_belt:entity_update entity_type_id=t fields.n=7 --batch=<(cat lines.jsonl)")
	term.answer("batch: 3 lines", "y\r")
	term.waitFor("2 succeeded, 1 failed")
	term.waitForExit(1)
}

func TestConfirmationIsAskedWhenStandardInputCarriesData(t *testing.T) {
	t.Parallel()
	const update = "toolctl run tool_belt:entity_update entity_type_id=t "
	for _, c := range []struct {
		name, line, shows, answer string
		status                    int
		sum                       string
	}{
		{"a batch", "head -1 lines.jsonl | " + update + "fields.n=7 --batch=-", "batch: 1 line", "y", 0, "27"},
		{"an input", "echo 7 | " + update + "entity_id=1 fields.n@=-", "n: 7", "y", 0, "27"},
		{"a terminal that is open for writing", "echo 7 | " + update + "entity_id=1 fields.n@=- 2>/dev/tty", "n: 7", "y", 0, "27"},
		{"the data is no answer", `printf 'y\ny\n' | toolctl run zero key@=-`, "key: ***", "n", 1, "30"},
	} {
		t.Run(c.name, func(t *testing.T) {
			db := newSQLite(t)
			term := startTerminal(t, confirmProject(t, "sqlite", db), "bash", "-c", c.line)
			term.waitFor(c.shows)
			term.answer("[y/N]", c.answer+"\r")
			term.waitForExit(c.status)
			if got := db.text(t, "SELECT sum(n) FROM t"); got != c.sum {
				t.Errorf("the sum is %s, want %s", got, c.sum)
			}
		})
	}
	startTerminal(t, confirmProject(t, "sqlite", newSQLite(t)), "bash", "-c", "yes | toolctl run zero key=x").waitFor("there is no terminal to ask on")
}

func TestExplorePreviewsAndThenRuns(t *testing.T) {
	t.Parallel()
	db := newSQLite(t)
	term := startTerminal(t, confirmProject(t, "sqlite", db), "toolctl", "explore", "zero")
	term.answer("zero › Key", "x\r")
	term.answer("> Run", "Preview\r")
	term.waitFor("sql db: 2 rows")
	term.waitFor("> Run")
	db.exec(t, "DELETE FROM t WHERE id = 1")
	term.send("\r")
	term.answer("[y/N]", "y\r")
	term.waitFor("The run would not do what its preview showed")
	term.waitForExit(1)
	if got := db.text(t, "SELECT sum(n) FROM t"); got != "20" {
		t.Errorf("the sum is %s, want 20", got)
	}
}

func TestAnUndoShowsItsChangesAndAsks(t *testing.T) {
	t.Parallel()
	root := newProject(t, map[string]string{"toolctl.yaml": "history: true"})
	pageCreation(t, root, "fields.title=Hello").exits(0)
	for _, c := range []struct {
		answer, outcome string
		status          int
	}{{"n", "nothing was done", 1}, {"y", "Undid run 1 with 1 delete.", 0}} {
		term := startTerminal(t, root, "toolctl", "undo", "1")
		term.waitFor("delete node 1 (Hello)")
		term.answer("Undo run 1? [y/N]", c.answer+"\r")
		term.waitFor(c.outcome)
		term.waitForExit(c.status)
	}
	pageTitles{}.wantExactlyStored(t, root)
}
