//go:build unix

package cmd

import (
	"bufio"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"toolctl/testdata/dbtest"
)

// slowTools has `slow`, which ends at once for n=0. Otherwise it waits on a child, notes each signal that it
// hears, and takes a moment to clean up.
func slowTools() map[string]string {
	return map[string]string{
		"tools/slow.yaml": readTool + `inputs: {n: {type: integer, default: 1}}
run:
  script: |
    [ "$INPUT_N" != 0 ] || exit 0
    exec 2> /dev/null
    for name in INT TERM HUP; do trap "echo $name >> heard$INPUT_N" $name; done
    sh -c 'echo $$ > child$INPUT_N; exec sleep 600' || true
    until [ -e "heard$INPUT_N" ]; do sleep 0.01 || true; done
    sleep 0.05 || true
    echo cleaned >> "heard$INPUT_N"`,
		"tools/flood.yaml":  readTool + `run: {script: 'echo $$ > child1; exec yes'}`,
		"tools/floods.yaml": readTool + "run: {steps: [{name: a, tool: flood}, {name: b, tool: mark}]}",
		"tools/mark.yaml":   readTool + "run: {command: [touch, marked]}",
		"tools/steps.yaml":  readTool + "run: {steps: [{name: a, tool: slow}, {name: b, tool: mark}]}",
	}
}

func wantCleanedUp(t *testing.T, root string, n int, heard string) {
	t.Helper()
	if got := readFile(t, fmt.Sprint(root, "/heard", n)); got != heard+"\ncleaned\n" {
		t.Errorf("the tool noted %q, want %s once and its cleaning up", got, heard)
	}
	if isRunning(awaitPID(t, fmt.Sprint(root, "/child", n))) {
		t.Error("the tool's child is still running")
	}
	wantNoLaterStep(t, root)
}

func wantNoLaterStep(t *testing.T, root string) {
	t.Helper()
	if _, err := os.Stat(filepath.Join(root, "marked")); err == nil {
		t.Error("a later step ran")
	}
}

// forEachSignal also keeps toolctl from inheriting a signal as ignored, as it would under nohup.
func forEachSignal(t *testing.T, test func(t *testing.T, name string, sent syscall.Signal)) {
	for name, sent := range map[string]syscall.Signal{"INT": syscall.SIGINT, "TERM": syscall.SIGTERM, "HUP": syscall.SIGHUP} {
		if signal.Ignored(sent) {
			signal.Notify(make(chan os.Signal, 1), sent)
		}
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, name, sent)
		})
	}
}

func (r *trial) endsBy(sent syscall.Signal) *trial {
	r.t.Helper()
	must(r.t, r.Process.Signal(sent))
	return r.exits(128 + int(sent))
}

func wantFailure(t *testing.T, result trialResult, kind string) {
	t.Helper()
	if result.Success || result.Failure != kind {
		t.Errorf("want the failure %s, got %+v", kind, result)
	}
}

func TestFaultSignalInACall(t *testing.T) {
	forEachSignal(t, func(t *testing.T, name string, sent syscall.Signal) {
		for _, tool := range []string{"slow", "steps"} {
			root := newProject(t, slowTools())
			call := newTrial(t, root, tool, "--json").start()
			awaitPID(t, root+"/child1")
			wantFailure(t, call.endsBy(sent).onlyResult(), "interrupted")
			wantCleanedUp(t, root, 1, name)
		}
	})
}

func TestFaultSignalInABatch(t *testing.T) {
	forEachSignal(t, func(t *testing.T, name string, sent syscall.Signal) {
		root, unfinished := newProject(t, slowTools()), `{"n":1}`+"\n"+`{"n":2}`+"\n"+strings.Repeat(`{"n":3}`+"\n", 50)
		writeFile(t, root+"/lines", `{"n":0}`+"\n"+unfinished)
		batch := newTrial(t, root, "slow", "--batch=lines", "--failed=lines", "--jobs=2").start()
		awaitPID(t, root+"/child1")
		awaitPID(t, root+"/child2")
		results := batch.endsBy(sent).results()
		if len(results) != 3 || !results[0].Success || readFile(t, root+"/lines") != unfinished {
			t.Fatalf("got %+v, and to retry:\n%s", results, readFile(t, root+"/lines"))
		}
		for n := 1; n <= 2; n++ {
			wantFailure(t, results[n], "interrupted")
			wantCleanedUp(t, root, n, name)
		}
	})
}

func TestFaultSignalInABatchOfWrites(t *testing.T) {
	forEachSignal(t, func(t *testing.T, _ string, sent syscall.Signal) {
		root, titles, lines := newProject(t, nil), pageTitles{}, pageLines("line", 3000)
		batch := pageCreation(t, root, pageBatch(t, lines), "--failed=retry")
		batch.Stdout = nil
		out, _ := batch.StdoutPipe()
		batch.start()
		// It cannot finish while its results are unread.
		results := bufio.NewReader(out)
		_, _ = results.Peek(1)
		must(t, batch.Process.Signal(sent))
		_, _ = results.WriteTo(&batch.stdout)
		titles.acknowledge(batch.exits(128 + int(sent)))
		titles.wantExactlyStored(t, root)
		if readFile(t, root+"/retry") != strings.Join(lines[len(titles):], "") {
			t.Errorf("the lines to retry are not those after the %d that were stored", len(titles))
		}
	})
}

func TestFaultSignalEndsABatchWhoseReaderHasStalled(t *testing.T) {
	t.Parallel()
	root, lines := newProject(t, nil), pageLines("line", 3000)
	batch := pageCreation(t, root, pageBatch(t, lines), "--failed=retry")
	reader, writer, err := os.Pipe()
	must(t, err)
	defer reader.Close()
	defer writer.Close()
	batch.Stdout, batch.Stderr = writer, writer
	batch.start()
	// A pipe is too small for the results of that many.
	eventually(t, "500 pages", func() bool {
		return strings.Contains(pageListing(t, root, "offset=499").exits(0).stdout.String(), "line-")
	})
	batch.endsBy(syscall.SIGTERM)
	if stored := (pageTitles{}).wantStored(t, root); readFile(t, root+"/retry") != strings.Join(lines[stored:], "") {
		t.Errorf("the lines to retry are not those after the %d that were stored", stored)
	}
}

func TestFaultTimeout(t *testing.T) {
	for name, args := range map[string][]string{"call": {"slow"}, "steps": {"steps"}, "batch": {"slow", "--batch=-", "--failed=retry"}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			// On a slow machine the time may be up before the tool is ready.
			for limit := 200 * time.Millisecond; ; limit *= 2 {
				root := newProject(t, slowTools())
				call := newTrial(t, root, append(args, "--json", "--timeout="+limit.String())...)
				call.Stdin = strings.NewReader("{}\n")
				wantFailure(t, call.failsSaying("timed out"), "timeout")
				if pid, _ := os.ReadFile(root + "/child1"); len(pid) > 0 {
					wantCleanedUp(t, root, 1, "TERM")
					return
				}
			}
		})
	}
}

func TestFaultSignalOrTimeoutInSQL(t *testing.T) {
	t.Parallel()
	server := dbtest.Postgres(t)
	project := func(t *testing.T, url, statement string) string {
		return newProject(t, map[string]string{
			"toolctl.yaml":    "sources: {db: {url: '" + url + "'}}",
			"tools/slow.yaml": "description: d\noperation: write\ndestructive: false\nrun: {source: db, sql: '" + statement + "'}",
		})
	}
	// Each database returns a project whose tool never ends, whether that is under way, and a count of what it wrote.
	for name, open := range map[string]func(*testing.T) (root string, busy func() bool, rows func() string){
		"PostgreSQL": func(t *testing.T) (string, func() bool, func() string) {
			db := server.Database(t)
			db.Exec(t, "CREATE TABLE t (n int)")
			return project(t, db.URL, "INSERT INTO t SELECT 1 FROM pg_sleep(600)"),
				func() bool {
					return db.Text(t, "SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'PgSleep' AND datname = current_database()") != "0"
				},
				func() string { return db.Text(t, "SELECT count(*) FROM t") }
		},
		"SQLite": func(t *testing.T) (string, func() bool, func() string) {
			root := project(t, "sqlite:"+embeddedStore(""), "WITH RECURSIVE c(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM c) INSERT INTO t SELECT n FROM c WHERE n < 9")
			writeFile(t, embeddedStore(root), "")
			askEmbeddedStore(t, root, "CREATE TABLE t (n); SELECT 1")
			return root,
				func() bool { _, err := os.Stat(embeddedStore(root) + "-journal"); return err == nil },
				func() string { return askEmbeddedStore(t, root, "SELECT count(*) FROM t") }
		},
	} {
		t.Run(name, func(t *testing.T) {
			forEachSignal(t, func(t *testing.T, _ string, sent syscall.Signal) {
				root, busy, rows := open(t)
				call := newTrial(t, root, "slow", "--json").start()
				eventually(t, "the statement to start", busy)
				wantFailure(t, call.endsBy(sent).onlyResult(), "interrupted")
				if busy() || rows() != "0" {
					t.Error("the statement was not undone")
				}
			})
			root, busy, rows := open(t)
			wantFailure(t, newTrial(t, root, "slow", "--json", "--timeout=300ms").failsSaying("timed out"), "timeout")
			if busy() || rows() != "0" {
				t.Error("the statement was not undone")
			}
		})
	}
}

func TestFaultClosedPipe(t *testing.T) {
	t.Parallel()
	files := slowTools()
	files["toolctl.yaml"] = "sources: {db: {url: 'sqlite:empty.db'}}"
	files["empty.db"] = ""
	files["tools/rows.yaml"] = readTool + "outputs: {rows: {type: list}}\nrun: {source: db, sql: SELECT 1 AS n, rows: rows}"
	files["lines"] = `{"n":0}` + "\n" + strings.Repeat(`{"n":1}`+"\n", 20)
	for _, line := range []string{"greet name=Ada", "greet name=Ada --json", "missing --json", "flood", "floods", "rows", "slow --batch=lines --failed=retry"} {
		root := newProject(t, files)
		call := newTrial(t, root, strings.Fields(line)...)
		reader, writer, err := os.Pipe()
		must(t, err)
		must(t, reader.Close())
		call.Stdout = writer
		if said := call.exits(128 + int(syscall.SIGPIPE)).stderr.String(); said != "" {
			t.Errorf("%s said %q", line, said)
		}
		must(t, writer.Close())
		wantNoLaterStep(t, root)
		if strings.Contains(line, "--failed") && `{"n":0}`+"\n"+readFile(t, root+"/retry") != files["lines"] {
			t.Errorf("to retry:\n%s", readFile(t, root+"/retry"))
		}
	}
}
