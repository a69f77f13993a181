//go:build unix

package cmd

import (
	"net/url"
	"os"
	"path/filepath"
	"testing"
)

const lockedUpdate = "toolctl run tool_belt:entity_update entity_type_id=t entity_id=1 fields.n=1 "

// lockedProject has the table t, whose row 1 another toolctl holds until release is called.
func lockedProject(t *testing.T, db testDatabase) (root string, release func()) {
	db.exec(t, "CREATE TABLE t (id INT PRIMARY KEY, n INT); INSERT INTO t VALUES (1, 0), (2, 0)")
	root = newProject(t, map[string]string{
		"toolctl.yaml":    `sources: {db: {url: "` + db.url + `"}}`,
		"entities/t.yaml": "{source: db, table: t, writable: true}",
		"rows.csv":        "id,n\n2,5\n1,5\n",
		"tools/wait.yaml": "description: d\noperation: read\nrun: {script: 'touch held; until [ -e released ]; do sleep 0.02; done'}",
		"tools/hold.yaml": "description: d\noperation: write\ndestructive: false\n" +
			"run: {atomic: true, source: db, steps: [{sql: update t set n = 9 where id = 1}, {tool: wait}]}",
	})
	holder := newTrial(t, root, "hold").start()
	eventually(t, "the lock", func() bool {
		_, err := os.Stat(filepath.Join(root, "held"))
		return err == nil
	})
	return root, func() {
		writeFile(t, filepath.Join(root, "released"), "")
		holder.exits(0)
	}
}

func TestAWriteGivesUpOnALock(t *testing.T) {
	t.Parallel()
	eachDialect(t, func(t *testing.T, dialect string, newDatabase func(testing.TB) testDatabase) {
		db := newDatabase(t)
		root, release := lockedProject(t, db)
		out, _ := shell(t, root, lockedUpdate+"--lock-timeout=200ms --json")
		wantText(t, out, "waiting for a lock", "200ms", "--lock-timeout", `"category":"runtime"`, `"rolled_back":true`)

		if dialect != "sqlite" { // where a lock is on one row, the other lines go through
			out, _ = shell(t, root, "TOOLCTL_LOCK_TIMEOUT=200ms toolctl run tool_belt:entity_update entity_type_id=t --batch=rows.csv")
			wantText(t, out, "Updated t 2", "waiting for a lock")
		}

		preview := startTerminal(t, root, "sh", "-c", lockedUpdate+"--preview")
		preview.waitFor("Waiting for a lock in the source 'db'")
		preview.waitFor(map[string]string{"sqlite": "another program", "postgres": "idle in transaction", "mysql": "in a transaction"}[dialect])
		preview.waitFor("Gave up")
		preview.waitFor("The limit is 5s")
		preview.waitForExit(1)

		write := startTerminal(t, root, "sh", "-c", lockedUpdate)
		write.waitFor("The limit is 30s")
		patient := startTerminal(t, root, "sh", "-c", lockedUpdate+"--lock-timeout=0")
		patient.waitFor("Waiting for a lock")
		release()
		write.waitForExit(0)
		patient.waitForExit(0)
		if got := db.text(t, "SELECT n FROM t WHERE id = 1"); got != "1" {
			t.Errorf("n is %s, want 1", got)
		}
	})
}

func TestAnEditIsComparedWithTheRowThatItLocks(t *testing.T) {
	t.Parallel()
	eachDialect(t, func(t *testing.T, _ string, newDatabase func(testing.TB) testDatabase) {
		db := newDatabase(t)
		root, release := lockedProject(t, db) // whose change the export and the first check cannot see yet
		shell(t, root, "toolctl run tool_belt:entity_list entity_type_id=t filter.id=1 --format=csv | sed s/^1,1,0,/1,1,7,/ > edited.csv")
		edit := startTerminal(t, root, "sh", "-c", "toolctl run tool_belt:entity_update entity_type_id=t --batch=edited.csv --json")
		edit.waitFor("Waiting for a lock")
		release()
		edit.waitFor("changed since the export")
		edit.waitForExit(1)
		if got := db.text(t, "SELECT n FROM t WHERE id = 1"); got != "9" {
			t.Errorf("n is %s, want 9", got)
		}
	})
}

func TestTheStoreKeepsItsOwnLockLimit(t *testing.T) {
	t.Parallel()
	root := newProject(t, map[string]string{
		"toolctl.yaml":       "lock_timeout: 1ms",
		"entities/note.yaml": "fields: {n: {type: integer, default: 0}}",
		"tools/wait.yaml":    "description: d\noperation: read\nrun: {script: 'touch held; sleep 1'}",
		"tools/hold.yaml": "description: d\noperation: write\ndestructive: false\n" +
			"run: {atomic: true, steps: [{tool: 'tool_belt:entity_create', with: {entity_type_id: note}}, {tool: wait}]}",
	})
	holder := newTrial(t, root, "hold").start()
	eventually(t, "the lock", func() bool {
		_, err := os.Stat(filepath.Join(root, "held"))
		return err == nil
	})
	out, _ := shell(t, root, "toolctl run tool_belt:entity_create entity_type_id=note --json")
	wantText(t, out, `"success":true`, `"id":"2"`)
	holder.exits(0)
}

func TestAServersOwnLockLimitIsKept(t *testing.T) {
	t.Parallel()
	eachServer(t, func(t *testing.T, dialect string, newDatabase func(testing.TB) testDatabase) {
		db := newDatabase(t)
		if location, _ := url.Parse(db.url); dialect == "postgres" {
			db.exec(t, "ALTER DATABASE "+location.Path[1:]+" SET lock_timeout = '1s'")
		} else {
			db.exec(t, "SET GLOBAL innodb_lock_wait_timeout = 1")
		}
		root, release := lockedProject(t, db)
		defer release()
		for _, flags := range []string{"", "--lock-timeout=0"} {
			out, _ := shell(t, root, lockedUpdate+flags+" --json")
			wantText(t, out, "sets a limit of 1s", `"rolled_back":true`)
		}
	})
}
