//go:build unix

package cmd

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"toolctl/definitions/jsonvalue"
)

// TestFaultRandomWritesAreCapturedAndUndone runs random statements on random schemas, as a user who can only read and write
// rows, while another connection writes other rows.
func TestFaultRandomWritesAreCapturedAndUndone(t *testing.T) {
	t.Parallel()
	eachDialect(t, func(t *testing.T, dialect string, newDatabase func(testing.TB) testDatabase) {
		const triesPerSchema = 6
		db, outcomes := newDatabase(t), map[string]int{}
		_, url := db.rowsUser(t)
		rounds := 0
		for seed := uint64(0); rounds < faultCount(8, 300); seed++ {
			s := newRandomSchema(rand.New(rand.NewPCG(seed, 0)), dialect)
			drop, root := s.create(t, db), newProject(t, map[string]string{"toolctl.yaml": "{history: true, sources: {db: {url: '" + url + "'}}}"})
			for _, table := range s.tables {
				if table.typed {
					writeFile(t, filepath.Join(root, "entities", table.name+".yaml"), "{source: db, table: "+table.name+", writable: true}")
				}
			}
			stop := s.writeOtherRows(t, db)
			for range triesPerSchema {
				r := &captureRound{t: t, schema: s, db: db, root: root, seed: seed}
				if outcome := r.play(); outcome != "" {
					outcomes[outcome]++
					rounds++
				}
			}
			stop()
			drop()
		}
		share := 100 * outcomes["undone"] / rounds
		t.Logf("%d%% of %d runs were undone: %v", share, rounds, outcomes)
		if outcomes["undone"] == 0 || dialect != "mysql" && share < faultCount(75, 95) {
			t.Errorf("too few runs were undone: %v", outcomes)
		}
	})
}

// writeOtherRows goes on until stop, which checks that none of those writes was lost.
func (s *randomSchema) writeOtherRows(t *testing.T, db testDatabase) (stop func()) {
	ctx, cancel := context.WithCancel(t.Context())
	var writing sync.WaitGroup
	t.Cleanup(writing.Wait)
	counts := make([]int, len(s.tables))
	writing.Go(func() {
		for n := 0; ctx.Err() == nil; n++ {
			i, id := n%len(s.tables), othersFrom+1+n%7
			if db.try(fmt.Sprintf("UPDATE %s SET n = n + 1 WHERE id = %d", s.tables[i].name, othersFrom)) == nil {
				counts[i]++
			}
			if db.try(fmt.Sprintf("INSERT INTO %s (id) VALUES (%d)", s.tables[i].name, id)) != nil {
				_ = db.try(fmt.Sprintf("DELETE FROM %s WHERE id = %d", s.tables[i].name, id)) // it may lose a deadlock
			}
			time.Sleep(5 * time.Millisecond)
		}
	})
	return func() {
		cancel()
		writing.Wait()
		for i, table := range s.tables {
			if got := db.text(t, fmt.Sprintf("SELECT n FROM %s WHERE id = %d", table.name, othersFrom)); got != fmt.Sprint(counts[i]) {
				t.Fatalf("another connection counted to %d in %s, which holds %s", counts[i], table.name, got)
			}
		}
	}
}

// captureRound is one run and its undo.
type captureRound struct {
	t      *testing.T
	schema *randomSchema
	db     testDatabase
	root   string
	seed   uint64
	story  []string // for a failure's message
}

type captureResult struct {
	Success, Undoable bool
	Run, Message      string
	ErrorType         string `json:"error_type"`
	Unrecorded        []struct{ Table, Reason string }
	NotRestored       []string `json:"not_restored"`
	Changes           []struct {
		Action, Table, ID string
		Before, After     map[string]any
	}
}

func (r *captureRound) toolctl(args ...string) (result captureResult) {
	command := newTrial(r.t, r.root, slices.Concat(args[1:], []string{"--json"})...)
	command.Args[1] = args[0]
	command.wait()
	if r.story = append(r.story, fmt.Sprint(args, " ", &command.stdout, &command.stderr)); json.Unmarshal([]byte(command.stdout.String()), &result) != nil {
		r.fail("there is no result", nil, nil)
	}
	return result
}

func (r *captureRound) fail(what string, got, want []string) {
	r.t.Helper()
	only := func(these, not []string) string {
		return strings.Join(slices.DeleteFunc(slices.Clone(these), func(line string) bool { return slices.Contains(not, line) }), "\n")
	}
	r.t.Fatalf("seed %d: %s\nunexpected:\n%s\nmissing:\n%s\n\n%s;\n%s", r.seed, what, only(got, want), only(want, got),
		strings.Join(r.schema.ddl, ";\n"), strings.Join(r.story, "\n"))
}

// play returns what became of the undo, or "" if the run changed nothing.
func (r *captureRound) play() (outcome string) {
	steps := make([]string, 1+r.schema.IntN(3))
	for i := range steps {
		steps[i] = r.schema.step()
	}
	r.story = steps
	writeFile(r.t, filepath.Join(r.root, "tools", "change.yaml"), "description: d\noperation: write\ndestructive: true\n"+
		"run: {source: db, atomic: true, steps: [{sql: select 1 as one}, "+strings.Join(steps, ", ")+"]}")
	before := r.schema.dump(r.t, r.db)
	run := r.run()
	after := r.schema.dump(r.t, r.db)
	changed := dumpDifference(before, after)
	if !run.Success && (changed != nil || run.ErrorType != "") {
		r.fail("a run may fail only in the database, and must then change nothing", changed, nil)
	} else if !run.Success {
		return ""
	}
	r.checkCaptured(r.toolctl("history", run.Run), changed)
	if len(withoutLog(changed)) == 0 {
		return ""
	}

	undo := r.toolctl("undo", run.Run, "--yes")
	now := r.schema.dump(r.t, r.db)
	if !undo.Success {
		if changed := dumpDifference(after, now); changed != nil {
			r.fail("an undo that fails must change nothing", changed, nil)
		} else if !run.Undoable {
			return "said to be not undoable"
		}
		return "refused: " + undo.Message[strings.LastIndex(undo.Message, ":")+1:]
	}
	for _, field := range undo.NotRestored {
		table, column, _ := strings.Cut(field, ".")
		if column != "stamp" {
			r.fail("only a stamp is beyond restoring", []string{field}, nil)
		}
		for name, row := range now {
			if strings.HasPrefix(name, table+" ") {
				row[column] = before[name][column]
			}
		}
	}
	if left := withoutLog(dumpDifference(before, now)); len(left) > 0 || !run.Undoable {
		r.fail("an undo must be promised, and restore every row", left, nil)
	}
	return "undone"
}

// run goes through a plan on every other schema. Nothing else writes its rows, so that must never be stale.
func (r *captureRound) run() captureResult {
	if r.seed%2 == 0 {
		return r.toolctl("run", "change", "--yes")
	} else if planned := r.toolctl("run", "change", "--plan=change.plan"); !planned.Success {
		return planned
	}
	applied := r.toolctl("apply", "change.plan", "--yes")
	if strings.Contains(applied.Message, "stale") {
		r.fail("a plan must apply to the rows that it was made of", nil, nil)
	}
	return applied
}

// checkCaptured lets rows be missing only if there is a gap, and only a log's if the run is still said to be undoable.
func (r *captureRound) checkCaptured(run captureResult, changed []string) {
	texts := func(fields map[string]any) map[string]string {
		if fields == nil {
			return nil
		}
		texts := map[string]string{}
		for name, value := range fields {
			if texts[name] = ""; value != nil {
				texts[name] = jsonvalue.AsText(value)
			}
		}
		return texts
	}
	var captured []string
	for _, change := range run.Changes {
		if change.Action != "sql" {
			captured = append(captured, describeChange(change.Action, change.Table+" "+change.ID, texts(change.Before), texts(change.After)))
		}
	}
	slices.Sort(captured)
	switch {
	case run.Unrecorded != nil && r.schema.dialect != "mysql":
		r.fail("every row can be found on this database", []string{fmt.Sprint(run.Unrecorded)}, nil)
	case run.Unrecorded != nil && !run.Undoable:
		return
	case run.Unrecorded != nil:
		captured, changed = withoutLog(captured), withoutLog(changed)
	}
	if !slices.Equal(captured, changed) {
		r.fail("the recorded changes must be the difference between the dumps", captured, changed)
	}
}

func describeChange(action, row string, before, after map[string]string) string {
	return fmt.Sprint(action, " ", row, " ", before, " ", after)
}

// dumpDifference returns, sorted, a line for each row that differs.
func dumpDifference(before, after randomDump) (lines []string) {
	for name, row := range after {
		if before[name] == nil {
			lines = append(lines, describeChange("create", name, nil, row))
		}
	}
	for name, row := range before {
		was, now := maps.Clone(row), maps.Clone(after[name])
		isSame := func(column, _ string) bool { return row[column] == after[name][column] }
		maps.DeleteFunc(was, isSame)
		maps.DeleteFunc(now, isSame)
		if now == nil {
			lines = append(lines, describeChange("delete", name, row, nil))
		} else if len(now) > 0 {
			lines = append(lines, describeChange("update", name, was, now))
		}
	}
	slices.Sort(lines)
	return lines
}

func withoutLog(lines []string) []string {
	return slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return strings.HasPrefix(line, "create log ") })
}
