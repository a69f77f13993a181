//go:build unix

package cmd

import (
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
)

// creditProject has the tool `credit`, which adds a row to t. If there is a file `hold`, it then waits until that is gone.
func creditProject(t *testing.T, db testDatabase, store string) string {
	db.exec(t, "CREATE TABLE t (id VARCHAR(40) PRIMARY KEY)")
	root := newProject(t, map[string]string{
		"toolctl.yaml":    `{store: "` + store + `", sources: {db: {url: "` + db.url + `"}}}`,
		"tools/wait.yaml": readTool + "run: {script: 'if [ -e hold ]; then touch held; fi; while [ -e hold ]; do sleep 0.02; done'}",
		"tools/credit.yaml": writeTool + "volatile: [t.id]\n" +
			"run: {source: db, steps: [{sql: \"insert into t select concat('row ', count(*)) from t\"}, {tool: wait}]}",
	})
	newCommand(t, root, "run credit --plan a.plan").exits(0)
	return root
}

func TestFaultAppliesAtOnceApplyAPlanOnce(t *testing.T) {
	t.Parallel()
	eachDialect(t, func(t *testing.T, dialect string, newDatabase func(testing.TB) testDatabase) {
		db, store := newDatabase(t), ".toolctl/store.db"
		if dialect == "postgres" {
			store = newDatabase(t).url
		}
		root := creditProject(t, db, store)
		for round := 1; round <= faultCount(2, 30); round++ {
			var applies []*trial
			for range 4 {
				applies = append(applies, newCommand(t, root, "apply a.plan --yes --json").start())
			}
			outcomes := map[string]int{}
			for _, apply := range applies {
				apply.wait()
				outcomes[apply.onlyResult().ErrorType+apply.onlyResult().Failure]++
			}
			if rows := db.text(t, "SELECT count(*) FROM t"); outcomes[""] != 1 || outcomes["already_applied"] != 3 || rows != fmt.Sprint(round) {
				t.Fatalf("round %d has left %s rows: %v", round, rows, outcomes)
			}
			newCommand(t, root, "run credit --plan a.plan").exits(0)
		}
	})
}

func TestAnApplyWaitsForAnotherAndTakesOverIfThatDies(t *testing.T) {
	t.Parallel()
	db := newSQLite(t)
	root := creditProject(t, db, ".toolctl/store.db")
	writeFile(t, filepath.Join(root, "hold"), "")
	first := newCommand(t, root, "apply a.plan --yes").start()
	eventually(t, "the first apply", func() bool {
		_, err := os.Stat(filepath.Join(root, "held"))
		return err == nil
	})
	second := startTerminal(t, root, "toolctl", "apply", "a.plan")
	second.waitFor("Run 1 is applying this plan. Waiting for it to end.")
	must(t, first.Process.Kill())
	must(t, os.Remove(filepath.Join(root, "hold")))
	first.wait()
	second.waitFor("create t row 0")
	second.waitFor("These fields are volatile, and may get any value: t.id.")
	second.answer("Apply it? [y/N]", "y\r")
	second.waitForExit(0)
	if rows := db.text(t, "SELECT count(*) FROM t"); rows != "1" {
		t.Errorf("there are %s rows", rows)
	}
}

func TestAPlanHoldsEveryType(t *testing.T) {
	t.Parallel()
	eachDialect(t, func(t *testing.T, dialect string, newDatabase func(testing.TB) testDatabase) {
		db := newDatabase(t)
		if dialect == "postgres" {
			db.exec(t, ownTypes)
		}
		table := newEveryType(t, dialect, db, rand.New(rand.NewPCG(1, 0)))
		root, want := tableProject(t, db.url), table.text(t, table.dump)
		for _, line := range []string{"delete t --all", "undo 1"} {
			newCommand(t, root, line+" --plan a.plan").exits(0)
			newCommand(t, root, "show a.plan --format=markdown").exits(0)
			newCommand(t, root, "apply a.plan --yes").exits(0)
		}
		if got := table.text(t, table.dump); got != want {
			t.Errorf("the table is\n%s\nand should be\n%s", got, want)
		}
	})
}

func TestAPlanOfWideRowsIsNeverHeldWhole(t *testing.T) {
	t.Parallel()
	db := newSQLite(t)
	db.exec(t, "CREATE TABLE t (id INT PRIMARY KEY, body TEXT); INSERT INTO t SELECT v, hex(zeroblob(25000)) FROM "+numbers(2000))
	root := tableProject(t, db.url)
	for _, line := range []string{"delete t --all --plan a.plan", "show a.plan --format=markdown", "apply a.plan --yes"} {
		command := newCommand(t, root, line)
		if command.Stdout = io.Discard; peakMiB(t, command) > 90 {
			t.Errorf("%s took more memory than the rows have:\n%s", line, &command.stderr)
		}
	}
}

// The sample holds each kind of line and of argument.
func TestPlansOfFormat1StillApply(t *testing.T) {
	t.Parallel()
	root := t.TempDir()
	must(t, os.CopyFS(root, os.DirFS("../testdata/plans")))
	db := newSQLite(t)
	db.exec(t, readFile(t, filepath.Join(root, "schema.sql")))
	for _, line := range []string{"format-1-call.plan token=s3cret", "format-1-import.plan", "format-1-sql.plan"} {
		apply := newCommand(t, root, "apply --yes "+line)
		apply.Env = append(apply.Env, "DATABASE_URL="+db.url)
		apply.exits(0)
	}
	const want = "1 Augusta 5 s3cret, 3 007 1 , 4  1 "
	if got := db.text(t, "SELECT group_concat(concat(id, ' ', name, ' ', visits, ' ', token), ', ') FROM person"); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestNobodyIsAskedAboutAWriteThatBreaksThePolicy(t *testing.T) {
	t.Parallel()
	db := newSQLite(t)
	db.exec(t, "CREATE TABLE t (id INT PRIMARY KEY); INSERT INTO t VALUES (1), (2)")
	root := newProject(t, map[string]string{
		"toolctl.yaml": `{policy: {max_rows: 1}, sources: {db: {url: "` + db.url + `"}}}`, "entities/t.yaml": "{source: db, table: t, writable: true}", "t.csv": "id\n3\n",
	})
	for _, line := range []string{"delete t --all", "import t t.csv --prune"} {
		term := startTerminal(t, root, strings.Fields("toolctl "+line)...)
		term.waitFor("and the policy allows 1")
		term.waitForExit(1)
		term.neverShowed("[y/N]")
	}
}

func TestThePolicyStopsWritesToDrupalBeforeTheyAreSent(t *testing.T) {
	t.Parallel()
	var sent atomic.Int32
	root := drupalProject(t, func(w http.ResponseWriter, r *http.Request) {
		sent.Add(1)
		_, _ = io.Copy(w, r.Body)
	})
	settings := filepath.Join(root, "toolctl.yaml")
	writeFile(t, settings, "{policy: {max_rows: 2, require_undo: true}, "+readFile(t, settings)[1:])
	writeFile(t, filepath.Join(root, "lines"), strings.Repeat(`{"fields":{"title":"New"}}`+"\n", 5))
	results := newCommand(t, root, "run entity_update page 1 --batch=lines").exits(1).results()
	if len(results) != 3 || !results[2].RolledBack || sent.Load() != 2 {
		t.Errorf("%d writes were sent: %+v", sent.Load(), results)
	}
}
