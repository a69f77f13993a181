package runner_test

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"toolctl/runner"
	"toolctl/runner/handler"
)

// batchFixture has a table with a unique name, whose rows may refer to a team that is checked only at the commit.
type batchFixture struct {
	fixture
	db *sql.DB
}

func newBatchFixture(t *testing.T) batchFixture {
	f := newFixture(t, files{
		"toolctl.yaml":         `{history: true, sources: {shop: {url: "sqlite:shop.db"}}}`,
		"entities/person.yaml": "{source: shop, table: person, writable: true}",
	})
	db, err := sql.Open("sqlite", filepath.Join(f.Root(), "shop.db"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = db.Close() })
	b := batchFixture{f, db}
	b.query(`CREATE TABLE team (id INTEGER PRIMARY KEY);
		CREATE TABLE person (id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE, team INT REFERENCES team DEFERRABLE INITIALLY DEFERRED); SELECT ''`)
	return b
}

func (f batchFixture) query(statements string) (text string) {
	f.Helper()
	if err := f.db.QueryRow(statements).Scan(&text); err != nil {
		f.Fatal(err)
	}
	return text
}

func (f batchFixture) wantNames(want string) {
	f.Helper()
	if got := f.query("SELECT coalesce(group_concat(name, ' ' ORDER BY id), '') FROM person"); got != want {
		f.Errorf("the table has %q, want %q", got, want)
	}
}

func (f batchFixture) wantRuns(want ...string) {
	f.Helper()
	history, err := f.History(runner.Account{})
	if err != nil {
		f.Fatal(err)
	}
	runs, err := history.List(f.Context(), runner.HistoryFilter{})
	var got []string
	for _, run := range runs {
		got = append(got, run.Summary())
	}
	if !slices.Equal(got, want) {
		f.Errorf("the runs are %q, %v, want %q", got, err, want)
	}
}

// create runs a line for each name. The name "invalid" fails validation, "unread" is not read, and "teamless" fails the
// commit. It returns a + or a - for each outcome, and a ? for each line that was skipped.
func (f batchFixture) create(batch runner.Batch, names ...string) (outcomes string, result runner.BatchResult, err error) {
	f.Helper()
	tool, err := f.Tool("tool_belt:entity_create")
	if err != nil {
		f.Fatal(err)
	}
	batch.Inputs, batch.Finite = inputs{"entity_type_id": "person"}, true
	batch.Lines = func(yield func(runner.Line, error) bool) {
		for i, name := range names {
			fields := map[string]inputs{"invalid": {}, "teamless": {"name": fmt.Sprint(name, i), "team": 7}}[name]
			if fields == nil {
				fields = inputs{"name": name}
			}
			line := runner.Line{Number: i + 1, Inputs: inputs{"fields": fields}}
			if name == "unread" {
				line.Err = errors.New("it is torn")
			}
			if !yield(line, nil) {
				return
			}
		}
	}
	batch.Report = func(some []runner.Outcome) error {
		for _, outcome := range some {
			if outcome.Line.Number != len(outcomes)%len(names)+1 {
				f.Errorf("line %d came after %q", outcome.Line.Number, outcomes)
			}
			outcomes += map[bool]string{true: "+", false: "-"}[outcome.Err == nil]
		}
		return nil
	}
	batch.Skip = func(runner.Line) error {
		outcomes += "?"
		return nil
	}
	result, err = tool.RunBatch(f.Context(), batch)
	return outcomes, result, err
}

func TestWhatABatchKeeps(t *testing.T) {
	for name, test := range map[string]struct {
		batch                 runner.Batch
		lines, outcomes, kept string
		runs                  []string
	}{
		"each line":          {runner.Batch{}, "a b a invalid unread teamless c", "++----+", "a b c", []string{"failed: 3 creates"}},
		"up to a failure":    {runner.Batch{FailFast: true}, "a b a c d", "++-??", "a b", []string{"failed: 2 creates"}},
		"up to a bad line":   {runner.Batch{FailFast: true}, "a b invalid c d", "++-??", "a b", []string{"failed: 2 creates"}},
		"all":                {runner.Batch{Commit: runner.CommitAll}, "a b c", "+++", "a b c", []string{"3 creates"}},
		"none":               {runner.Batch{Commit: runner.CommitAll}, "a b a c", "++-+", "", []string{"failed: no changes"}},
		"none at the commit": {runner.Batch{Commit: runner.CommitAll}, "a teamless", "++", "", []string{"failed: no changes"}},
		"a preview":          {runner.Batch{Request: runner.Request{Preview: true}}, "a a b", "+-+", "", nil},
		"a dry run":          {runner.Batch{Request: runner.Request{DryRun: true}, Jobs: 3}, "a a invalid b", "++-+", "", nil},
		"no lines":           {runner.Batch{}, "", "", "", nil},
	} {
		t.Run(name, func(t *testing.T) {
			f := newBatchFixture(t)
			outcomes, result, err := f.create(test.batch, strings.Fields(test.lines)...)
			failed := strings.Count(outcomes, "-")
			if outcomes != test.outcomes || result.Failed != failed || !result.ReadAll || errors.Is(err, runner.ErrLinesFailed) != (failed > 0) {
				t.Errorf("got %q, %+v, %v, want %q", outcomes, result, err, test.outcomes)
			}
			if failure, _ := err.(*handler.Failure); test.batch.Commit == runner.CommitAll && (failure != nil && failure.RolledBack) == result.Committed {
				t.Errorf("committed: %t, with the error %#v", result.Committed, err)
			}
			f.wantNames(test.kept)
			f.wantRuns(test.runs...)
		})
	}
}

func TestLinesThatShareStatementsAndCommitsFareAsTheyWouldAlone(t *testing.T) {
	f, random := newBatchFixture(t), rand.New(rand.NewPCG(3, 4))
	var names, kept []string
	var want string
	for i := range 2500 {
		name := fmt.Sprint("p", i)
		if random.IntN(100) == 0 {
			name = []string{"invalid", "unread", "teamless", "p0"}[random.IntN(4)]
			want += "-"
		} else {
			kept, want = append(kept, name), want+"+"
		}
		names = append(names, name)
	}
	if outcomes, _, err := f.create(runner.Batch{}, names...); outcomes != want || !errors.Is(err, runner.ErrLinesFailed) {
		t.Errorf("got %s, %v, want %s", outcomes, err, want)
	}
	f.wantNames(strings.Join(kept, " "))
	f.wantRuns(fmt.Sprintf("failed: %d creates", len(kept)))
}

func TestABatchIsHeldToThePreviewThatItsApprovalSaw(t *testing.T) {
	for meanwhile, kept := range map[string]string{
		"SELECT ''": "a b",
		"UPDATE person SET name = 'b' RETURNING ''": "b", // the other line would now be the one to succeed
	} {
		f := newBatchFixture(t)
		f.query("INSERT INTO person (name) VALUES ('a') RETURNING ''")
		approve := func(ctx context.Context, proposal *runner.Proposal) error {
			shown, _ := proposal.PreviewBatch(ctx)
			wantText(t, shown.Message, "Preview: 1 create. 1 line failed.")
			f.query(meanwhile)
			return nil
		}
		_, result, err := f.create(runner.Batch{Request: runner.Request{Approve: approve, ApproveWrites: true}}, "a", "b")
		if f.wantNames(kept); !result.Committed {
			wantFailure(t, err, handler.ToolFailed, handler.Input, "what its preview showed")
		}
	}
}

func TestABatchThatIsRefusedReadsNoLine(t *testing.T) {
	f := newBatchFixture(t)
	refuse := func(context.Context, *runner.Proposal) error { return errors.New("no") }
	outcomes, result, err := f.create(runner.Batch{Request: runner.Request{Approve: refuse, ApproveWrites: true}}, "a")
	wantRefusal(t, err, runner.ConfirmationRequired)
	if outcomes != "" || result.Message != "" {
		t.Errorf("got %q and %+v", outcomes, result)
	}
	f.wantRuns()
}

func TestACallsSecondPreviewReplacesItsFirst(t *testing.T) {
	f := newBatchFixture(t)
	f.query("INSERT INTO person (name) VALUES ('a') RETURNING ''")
	approve := func(ctx context.Context, proposal *runner.Proposal) error {
		_, first := proposal.Preview(ctx)
		f.query("UPDATE person SET name = 'b' RETURNING ''")
		_, second := proposal.Preview(ctx)
		return errors.Join(first, second)
	}
	given := inputs{"entity_type_id": "person", "entity_id": "1", "fields": inputs{"name": "c"}}
	if _, err := f.Project.Run(t.Context(), "tool_belt:entity_update", runner.Request{Inputs: given, Approve: approve, ApproveWrites: true}); err != nil {
		t.Error(err)
	}
	f.wantNames("c")
}
