//go:build unix

package cmd

import (
	"path/filepath"
	"testing"
)

func TestAShortCommandShowsItsPreviewInTheQuestionAndIsHeldToIt(t *testing.T) {
	t.Parallel()
	const changed = "The run would not do what its preview showed"
	eachDialect(t, func(t *testing.T, dialect string, newDatabase func(testing.TB) testDatabase) {
		for _, c := range []struct{ line, shows, meanwhile, outcome, sum string }{
			{"delete t 1", "delete t 1", "UPDATE t SET n = 21 WHERE id = 2", "Deleted t 1.", "21"},
			{"set t --where n.gt=15 n=0", "n 20 → 0", "UPDATE t SET n = 16 WHERE id = 1", changed, "36"},
			{"delete t --all", "Preview: 2 deletes.", "INSERT INTO t (n) VALUES (1)", changed, "31"},
			{"sql 'update t set n = n + 1'", "n 20 → 21", "UPDATE t SET n = n", "matched 2 rows", "32"},
			{"import t one.csv --prune", "0 created, 1 updated, 0 unchanged, 1 deleted.", "UPDATE t SET n = n", "Imported 1 row", "5"},
			{"import t - --prune < one.csv", "delete t 2", "INSERT INTO t (n) VALUES (1)", changed, "31"},
			{"sql 'alter table t add x int'", "This has no preview. It cannot be undone", "UPDATE t SET n = n", "Ran 1 statement", "30"},
		} {
			t.Run(c.line, func(t *testing.T) {
				db := newDatabase(t)
				root := confirmProject(t, dialect, db)
				writeFile(t, filepath.Join(root, "one.csv"), "id,n\n1,5\n")
				term := startTerminal(t, root, "sh", "-c", "toolctl "+c.line+"; echo ended")
				term.waitFor(c.shows)
				term.waitFor("in 'prod'? [y/N]")
				db.exec(t, c.meanwhile)
				term.send("y\r")
				term.waitFor(c.outcome)
				term.waitFor("ended")
				term.neverShowed("tool_belt")
				if got := db.text(t, "SELECT sum(n) FROM t"); got != c.sum {
					t.Errorf("the sum is %s, want %s", got, c.sum)
				}
			})
		}
	})
}

func TestARowThatStopsMatchingIsLeftAlone(t *testing.T) {
	t.Parallel()
	eachDialect(t, func(t *testing.T, _ string, newDatabase func(testing.TB) testDatabase) {
		db := newDatabase(t)
		root, release := lockedProject(t, db) // which is changing n in row 1 from 0 to 9
		term := startTerminal(t, root, "toolctl", "set", "t", "--where", "n=0", "n=1", "--yes")
		term.waitFor("Waiting for a lock")
		release()
		term.waitFor("Changed 1 row of t.")
		term.waitForExit(0)
		if got := db.text(t, "SELECT sum(n) FROM t"); got != "10" {
			t.Errorf("the sum is %s, want 10", got)
		}
	})
}

func TestOneRowThatIsTooWideIsPrintedAsFields(t *testing.T) {
	t.Parallel()
	term := startTerminal(t, confirmProject(t, "sqlite", newSQLite(t)), "toolctl", "sql", "select 1 as first, hex(zeroblob(100)) || 'end' as second")
	term.waitFor("first 1 second 000")
	term.waitFor("end")
	term.waitForExit(0)
}

func TestATableThatIsCutToFitKeepsItsIDsWhole(t *testing.T) {
	t.Parallel()
	const id = "0f64eef5-1867-48a1-a52b-fed2a353a024"
	term := startTerminal(t, confirmProject(t, "sqlite", newSQLite(t)), "toolctl", "sql", "select '"+id+"' as id, hex(zeroblob(50)) || 'x' as a, hex(zeroblob(50)) || 'x' as b from t")
	term.waitFor(id + " 000")
	term.waitFor("…")
	term.waitForExit(0)
}

func TestShortCommandsOnDrupal(t *testing.T) {
	s := newDrupalSite(t)
	s.ok("toolctl add node --bundle article title=First field_tags=name:Apples field_tags=name:Plums field_topic=name:Apples")
	s.ok("toolctl add node --bundle article title=Second field_topic=name:Apples")
	s.ok("toolctl add node --bundle article title=Third field_tags=name:Pears")
	wantText(t, s.ok("toolctl set node 3 status=false"), "true → false")
	wantText(t, s.ok("toolctl count node --by status --json"), `[{"status":false,"count":1},{"status":true,"count":2}]`)
	wantText(t, s.ok("toolctl get tag name:Apples --with node --json"), `],"total":2}}`)
	wantText(t, s.ok("toolctl run entity_upsert tag key=name fields.name=Pears --json"), `"action":"unchanged"`)
	wantText(t, s.ok("toolctl run entity_upsert tag key=name fields.name=Figs --json"), `"action":"created"`)
	s.fails("toolctl count node --by field_topic.name", "Name a whole field")
	s.fails("toolctl delete node --where status=true --yes", "A Drupal site cannot test a condition as it writes")
	s.fails("echo name | toolctl import tag -", "a write to Drupal cannot be rolled back", "run entity_upsert tag --batch=FILE")
}
