//go:build unix

package cmd

import (
	"bytes"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"toolctl/testdata/dbtest"
)

const linesPerRound = 24

// batchWrite is a way to write. Line n of its batch should leave the table `w` with `want` rows that meet `done`.
type batchWrite struct {
	name       string
	args       []string
	line, done string // with %d for n
	want       string
}

func batchWrites() []batchWrite {
	return []batchWrite{
		{"sql insert", []string{"insert"}, `{"n":%d}`, "n = %d", "1"},
		{"create", []string{"tool_belt:entity_create", "entity_type_id=w"}, `{"fields":{"n":%d}}`, "n = %d", "1"},
		{"sql update", []string{"increment"}, `{"n":%d}`, "id = %d AND n = -1", "1"},
		{"update", []string{"tool_belt:entity_update", "entity_type_id=w", "fields.n=-1"}, `{"entity_id":%d}`, "id = %d AND n = -1", "1"},
		{"delete", []string{"tool_belt:entity_delete_by_id", "entity_type_id=w", "--yes"}, `{"entity_id":%d}`, "id = %d", "0"},
	}
}

func writeProject(t *testing.T) string {
	const head = "description: d\noperation: write\ndestructive: false\ninputs: {n: {type: integer}}\n"
	return newProject(t, map[string]string{
		"toolctl.yaml":         `sources: {db: {url: "${DATABASE_URL}"}}`,
		"entities/w.yaml":      "{source: db, table: w, writable: true}",
		"tools/insert.yaml":    head + `run: {source: db, sql: "insert into w (n) values (:n)"}`,
		"tools/increment.yaml": head + `run: {source: db, sql: "update w set n = n - 1 where id = :n"}`,
		"tools/slow.yaml":      head + `run: {source: db, sql: "update w set n = :n + sleep(5) where id = 1"}`,
	})
}

// resetTable gives `w` a row for each line of a round, with n = 0.
func resetTable(t *testing.T, dialect string, db testDatabase) {
	key := map[string]string{"sqlite": "INTEGER", "postgres": "SERIAL", "mysql": "INT AUTO_INCREMENT"}[dialect]
	db.exec(t, "DROP TABLE IF EXISTS w; CREATE TABLE w (id "+key+" PRIMARY KEY, n INT); INSERT INTO w (n) VALUES (0)"+strings.Repeat(", (0)", linesPerRound-1))
}

// TestFaultBatchesReportWhatTheyStored runs batches under timeouts, signals and dropped connections. Apart from
// the lines whose outcome is unknown, a line has been written, once, exactly if it was reported as a success.
func TestFaultBatchesReportWhatTheyStored(t *testing.T) {
	t.Parallel()
	eachDialect(t, func(t *testing.T, dialect string, newDatabase func(testing.TB) testDatabase) {
		root, db, writes := writeProject(t), newDatabase(t), batchWrites()
		faults := []string{"timeouts", "signal", "drops"}
		if dialect == "sqlite" { // it has no connection to drop
			faults = faults[:2]
		}
		outcomes := map[string]int{}
		for seed := range faultCount(9, 200) {
			fault, write := faults[seed%len(faults)], writes[seed%len(writes)]
			t.Run(fmt.Sprint(seed, " ", write.name, " ", fault), func(t *testing.T) {
				resetTable(t, dialect, db)
				var lines []string
				for n := range linesPerRound {
					lines = append(lines, fmt.Sprintf(write.line+"\n", n+1))
				}
				random := rand.New(rand.NewPCG(uint64(seed), 0))
				batch := newTrial(t, root, append(write.args, pageBatch(t, lines), "--failed=retry", fmt.Sprint("--jobs=", 1+3*random.IntN(2)))...)
				stageFault(t, batch, fault, db.url, lines, random)
				for _, outcome := range checkRound(t, db, write, batch, lines) {
					outcomes[fault+": "+outcome]++
				}
			})
		}
		t.Log(outcomes)
		for _, fault := range faults {
			if outcomes[fault+": succeeded"] == 0 || outcomes[fault+": failed"]+outcomes[fault+": not started"] == 0 {
				t.Errorf("under %s, some lines must succeed and some must not: %v", fault, outcomes)
			}
		}
	})
}

func stageFault(t *testing.T, batch *trial, fault, databaseURL string, lines []string, random *rand.Rand) {
	var mutex sync.Mutex
	sometimes := func(oneIn int, pick func() networkFault) {
		databaseURL = startProxy(t, databaseURL, func([]byte) networkFault {
			mutex.Lock()
			defer mutex.Unlock()
			if random.IntN(oneIn) > 0 {
				return networkFault{}
			}
			return pick()
		})
	}
	switch {
	case fault == "signal":
		signal := []syscall.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP}[random.IntN(3)]
		delay := time.Duration(random.Int64N(int64(time.Millisecond)))
		sent := make(chan struct{})
		batch.Stdout = io.MultiWriter(batch.Stdout, &afterLines{1 + random.IntN(linesPerRound/4), func() {
			time.AfterFunc(delay, func() {
				_ = batch.Process.Signal(signal)
				time.AfterFunc(100*time.Millisecond, func() { close(sent) })
			})
		}})
		batch.Args, batch.Stdin = append(batch.Args, "--batch=-"), &trickle{lines, sent} // from a file, all would share one commit
	case fault == "drops":
		sometimes(30, func() networkFault {
			before := random.IntN(2) == 0
			return networkFault{dropBefore: before, dropAfter: !before}
		})
	case strings.HasPrefix(databaseURL, "sqlite:"): // from well below the time of one write to well above it
		batch.Args = append(batch.Args, fmt.Sprintf("--timeout=%.0fus", 50*math.Pow(1000, random.Float64())))
	default:
		batch.Args = append(batch.Args, "--timeout=200ms")
		sometimes(30, func() networkFault {
			return networkFault{delay: time.Duration(150+random.IntN(200)) * time.Millisecond}
		})
	}
	batch.Env = append(batch.Env, "DATABASE_URL="+databaseURL)
}

// trickle gives lines one by one, and holds the last back until it is told.
type trickle struct {
	lines   []string
	release <-chan struct{}
}

func (r *trickle) Read(buffer []byte) (n int, err error) {
	switch len(r.lines) {
	case 0:
		return 0, io.EOF
	case 1:
		<-r.release
	}
	time.Sleep(time.Millisecond)
	n, r.lines = copy(buffer, r.lines[0]), r.lines[1:]
	return n, nil
}

// afterLines calls a function once that many lines have been written to it.
type afterLines struct {
	left int
	then func()
}

func (w *afterLines) Write(text []byte) (int, error) {
	lines := bytes.Count(text, []byte("\n"))
	if w.left > 0 && lines >= w.left {
		w.then()
	}
	w.left -= lines
	return len(text), nil
}

// checkRound runs a batch, holds the table to its report, and returns the outcome of each line.
func checkRound(t *testing.T, db testDatabase, write batchWrite, batch *trial, lines []string) (outcomes []string) {
	status := batch.wait()
	results := map[int]trialResult{}
	for _, result := range batch.results() {
		results[result.Line] = result
	}
	retry, unknown := "", 0
	for i, line := range lines {
		result, reported := results[i+1]
		outcome := "failed"
		switch {
		case !reported:
			outcome = "not started"
		case result.Success:
			outcome = "succeeded"
		case result.OutcomeUnknown:
			outcome, unknown = "unknown", unknown+1
			wantText(t, result.Message, "outcome is unknown")
		case !result.RolledBack && result.ErrorType == "":
			t.Errorf("line %d failed, and says nothing of its write: %+v", i+1, result)
		}
		count := db.text(t, fmt.Sprintf("SELECT count(*) FROM w WHERE "+write.done, i+1))
		if outcome != "unknown" && (count == write.want) != result.Success || count > "1" {
			t.Errorf("line %d %s, and %s rows have %s: %+v", i+1, outcome, count, fmt.Sprintf(write.done, i+1), result)
		}
		if !result.Success {
			retry += line
		}
		outcomes = append(outcomes, outcome)
	}
	if got := readFile(t, filepath.Join(batch.Dir, "retry")); got != retry {
		t.Errorf("the lines to retry are %q, want %q", got, retry)
	}
	if retry != "" && status == 0 {
		t.Errorf("the exit status is 0, with these lines to retry: %q", retry)
	}
	if unknown > 0 {
		wantText(t, batch.stderr.String(), fmt.Sprintf("The outcome of %d failed line", unknown))
	}
	return outcomes
}

func TestFaultAtTheCommit(t *testing.T) {
	t.Parallel()
	eachServer(t, func(t *testing.T, dialect string, newDatabase func(testing.TB) testDatabase) {
		root, db := writeProject(t), newDatabase(t)
		insert := func(t *testing.T, atCommit func(r *trial) networkFault, args ...string) *trial {
			resetTable(t, dialect, db)
			r, started := newTrial(t, root, append(args, "insert", "n=7", "--json")...), make(chan struct{})
			defer close(started)
			r.Env = append(r.Env, "DATABASE_URL="+startProxy(t, db.url, func(message []byte) networkFault {
				if !bytes.Contains(message, []byte("COMMIT")) {
					return networkFault{}
				}
				<-started
				return atCommit(r)
			}))
			return r.start()
		}
		isStored := func() bool { return db.text(t, "SELECT count(*) FROM w WHERE n = 7") == "1" }

		t.Run("a lost answer is an unknown outcome", func(t *testing.T) {
			result := insert(t, func(*trial) networkFault { return networkFault{dropAnswer: true} }).failsSaying("outcome is unknown")
			if !result.OutcomeUnknown || result.RolledBack {
				t.Errorf("got %+v, want outcome_unknown alone", result)
			}
			eventually(t, "the commit", isStored)
		})
		t.Run("a signal comes too late", func(t *testing.T) {
			insert(t, func(r *trial) networkFault {
				_ = r.Process.Signal(syscall.SIGINT)
				return networkFault{delay: 30 * time.Millisecond}
			}).exits(0)
			eventually(t, "the commit", isStored)
		})
	})
}

func TestFaultCancelThatCannotConnect(t *testing.T) {
	t.Parallel()
	server := dbtest.MariaDB(t)
	resetTable(t, "mysql", testDatabase{exec: server.Exec})
	server.Exec(t, "CREATE USER single@'127.0.0.1' WITH MAX_USER_CONNECTIONS 1; GRANT ALL ON test.* TO single@'127.0.0.1'")
	_, address, _ := strings.Cut(server.URL, "@127.0.0.1")
	r := newTrial(t, writeProject(t), "slow", "n=7", "--timeout=1s", "--json")
	r.Env = append(r.Env, "DATABASE_URL=mysql://single@127.0.0.1"+address)
	if result := r.failsSaying("timed out"); result.Failure != "timeout" || !result.RolledBack && !result.OutcomeUnknown {
		t.Errorf("got %+v, want a timeout that says what became of the write", result)
	}
	if got := server.Text(t, "SELECT n FROM w WHERE id = 1 FOR UPDATE"); got != "0" { // the lock waits for the update to end
		t.Errorf("the update was committed after toolctl had gone: n is %s", got)
	}
}
