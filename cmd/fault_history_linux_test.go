package cmd

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

// recordedTable is the table `w`, in a project whose history is on.
type recordedTable struct {
	testDatabase
	t             *testing.T
	root, dialect string
}

const recordedRows = 60

func newRecordedTable(t *testing.T, dialect string, db testDatabase) *recordedTable {
	values, lines := make([]string, recordedRows), ""
	for i := range values {
		values[i], lines = fmt.Sprintf("(%d, 0, '')", i+1), lines+fmt.Sprintf(`{"entity_id":%d}`, i+1)+"\n"
	}
	db.exec(t, "CREATE TABLE w (id INT PRIMARY KEY, n INT, body TEXT); INSERT INTO w VALUES "+strings.Join(values, ", "))
	return &recordedTable{testDatabase: db, t: t, dialect: dialect, root: newProject(t, map[string]string{
		"toolctl.yaml":    "{history: true, sources: {db: {url: '" + db.url + "'}}}",
		"entities/w.yaml": "{source: db, table: w, writable: true}",
		"lines.jsonl":     lines,
		"body":            strings.Repeat("x", 20_000),
		"tools/bump.yaml": writeTool + "inputs: {entity_id: {type: integer}, body: {type: string, default: b}}\n" +
			"run: {source: db, sql: 'update w set n = n + 1, body = :body where id = :entity_id'}",
	})}
}

// batch writes every row: by a statement, with a commit for each line; by a built-in tool; or in one transaction.
func (w *recordedTable) batch(kind int, body string) *trial {
	args := [][]string{
		{"bump", "body" + body},
		{"tool_belt:entity_update", "entity_type_id=w", "fields.n=1", "fields.body" + body},
		{"bump", "body" + body, "--atomic"},
	}[kind%3]
	return newTrial(w.t, w.root, append(args, "--batch=lines.jsonl")...)
}

func (w *recordedTable) changedRows() []string {
	join := map[bool]string{true: "group_concat(id SEPARATOR ' ')", false: "string_agg(concat(id), ' ')"}[w.dialect == "mysql"]
	return strings.Fields(w.text(w.t, "SELECT coalesce("+join+", '') FROM w WHERE n <> 0 OR body <> ''"))
}

// undoLastRun checks that the history has each row that has changed, and that an undo then leaves none. It returns their number.
func (w *recordedTable) undoLastRun(story string) int {
	changed := w.changedRows()
	if len(changed) == 0 {
		return 0
	}
	var runs []struct{ ID string }
	var run captureResult
	listed, _ := shell(w.t, w.root, "toolctl history --limit=1 --json")
	must(w.t, json.Unmarshal([]byte(listed), &runs))
	shown, _ := shell(w.t, w.root, "toolctl history --json "+runs[0].ID)
	must(w.t, json.Unmarshal([]byte(shown), &run))
	for _, change := range run.Changes {
		changed = slices.DeleteFunc(changed, func(id string) bool { return id == change.ID })
	}
	if len(changed) > 0 {
		w.t.Fatalf("%s: the history lacks the rows %v", story, changed)
	}
	count := len(w.changedRows())
	if newUndo(w.t, w.root, runs[0].ID).exits(0); len(w.changedRows()) > 0 {
		w.t.Fatalf("%s: after the undo, these rows differ: %v", story, w.changedRows())
	}
	return count
}

func TestFaultAKilledRunIsInTheHistory(t *testing.T) {
	t.Parallel()
	eachDialect(t, func(t *testing.T, dialect string, newDatabase func(testing.TB) testDatabase) {
		w, random := newRecordedTable(t, dialect, newDatabase(t)), rand.New(rand.NewPCG(1, 0))
		lifetimes, killedAfterWriting := make([]time.Duration, 3), 0
		for kind := range lifetimes {
			began := time.Now()
			w.batch(kind, "=b").exits(0)
			lifetimes[kind] = time.Since(began)
			w.undoLastRun("not killed")
		}
		for round := 0; round < faultCount(3, 60) || killedAfterWriting == 0; round++ {
			victim, kind := w.batch(round, "=b").start(), round%len(lifetimes)
			time.Sleep(time.Duration(float64(lifetimes[kind]) * (1 + 3*random.Float64()) / 4))
			_ = victim.Process.Kill()
			killed := victim.wait() != 0
			if !killed { // the estimate follows the machine's speed
				lifetimes[kind] -= lifetimes[kind] / 4
			}
			w.exec(t, "UPDATE w SET n = n") // waits for a commit that is on its way
			if w.undoLastRun(fmt.Sprint("round ", round)) == 0 {
				lifetimes[kind] += lifetimes[kind] / 10
			} else if killed {
				killedAfterWriting++
			}
		}
		wantSoundStore(t, w.root)
		t.Logf("%d runs were killed after a commit, and undone", killedAfterWriting)
	})
}

func TestFaultAFullStoreLetsNothingCommitUnrecorded(t *testing.T) {
	t.Parallel()
	eachDialect(t, func(t *testing.T, dialect string, newDatabase func(testing.TB) testDatabase) {
		for kind := range 3 {
			w := newRecordedTable(t, dialect, newDatabase(t))
			confine, enlarge := smallDisk(t, w.root)
			batch := confine(w.batch(kind, "@="+filepath.Join(w.root, "body"))).exits(1)
			wantText(t, batch.stdout.String()+batch.stderr.String(), "full")
			enlarge()
			succeeded := len(slices.DeleteFunc(batch.results(), func(result trialResult) bool { return !result.Success }))
			if undone := w.undoLastRun(fmt.Sprint("batch ", kind)); undone != succeeded || (kind == 2) != (undone == 0) {
				t.Errorf("batch %d: %d lines succeeded, and %d rows had changed", kind, succeeded, undone)
			}
			wantSoundStore(t, w.root)
		}
	})
}
