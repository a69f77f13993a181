//go:build unix

package cmd

import (
	"syscall"
	"testing"
)

func TestAChunkedRunThatIsStoppedGoesOnAndIsUndone(t *testing.T) {
	t.Parallel()
	eachDialect(t, func(t *testing.T, _ string, newDatabase func(testing.TB) testDatabase) {
		db := newDatabase(t)
		db.exec(t, "CREATE TABLE t (id INT PRIMARY KEY, n INT); INSERT INTO t SELECT v, 0 FROM "+numbers(30))
		root := tableProject(t, db.url)
		const backfill = "set t --all n=1 --chunk 10 --yes"
		stopAt := func(sum string, signal syscall.Signal) *trial {
			run := newCommand(t, root, backfill+" --pause 1h").start()
			eventually(t, "a chunk", func() bool { return db.text(t, "SELECT sum(n) FROM t") == sum })
			db.exec(t, "UPDATE t SET id = id") // which would wait, if the pause held any lock
			must(t, run.Process.Signal(signal))
			return run.exits(128 + int(signal))
		}
		stopAt("10", syscall.SIGKILL)
		wantText(t, stopAt("20", syscall.SIGINT).stderr.String(), "The chunks before it are saved. Changed 10 rows of t.", "toolctl undo 2")
		wantText(t, newCommand(t, root, backfill+" --pause 1h").exits(0).stderr.String(), "Changed 10 rows of t. 20 more matched")
		wantText(t, newCommand(t, root, "undo 1-3 --yes").exits(0).stderr.String(), "with 30 updates")
		if sum := db.text(t, "SELECT sum(n) FROM t"); sum != "0" {
			t.Errorf("the sum is %s", sum)
		}
	})
}

func TestTheQuestionOfAChunkedRunDoesNotHoldIt(t *testing.T) {
	t.Parallel()
	db := newSQLite(t)
	db.exec(t, "CREATE TABLE t (id INT PRIMARY KEY, n INT); INSERT INTO t SELECT v, 0 FROM "+numbers(9))
	term := startTerminal(t, tableProject(t, db.url), "toolctl", "set", "t", "--where", "n=0", "n=1", "--chunk", "2", "--pause", "400ms")
	term.waitFor("Preview: 2 updates. That is the first of 5 chunks, for 9 rows in all.")
	term.waitFor("[y/N]")
	db.exec(t, "UPDATE t SET n = 5 WHERE id = 1; INSERT INTO t VALUES (10, 0)")
	term.send("y\r")
	term.waitFor("s left")
	term.waitFor("Changed 9 rows of t.")
	term.waitForExit(0)
}

func TestAChunkTestsItsRowsAgain(t *testing.T) {
	t.Parallel()
	eachDialect(t, func(t *testing.T, dialect string, newDatabase func(testing.TB) testDatabase) {
		db := newDatabase(t)
		root, release := lockedProject(t, db) // which is changing n in row 1 from 0 to 9
		term := startTerminal(t, root, "toolctl", "delete", "t", "--where", "n=0", "--chunk", "1", "--yes")
		term.waitFor("Waiting for a lock")
		release()
		term.waitFor("Deleted 1 row of t.")
		term.waitForExit(0)
		if got := db.text(t, "SELECT sum(n) FROM t"); got != "9" {
			t.Errorf("%s: the sum is %s, want 9", dialect, got)
		}
	})
}
