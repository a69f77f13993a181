package runner_test

import (
	"slices"
	"testing"

	"toolctl/runner"
)

func TestManyCallsFromGoAreRecordedWithNoRecordingGiven(t *testing.T) {
	f := newFixture(t, files{"toolctl.yaml": "history: true"})
	create, err := f.Tool("tool_belt:entity_create")
	if err != nil {
		t.Fatal(err)
	}
	page := runner.Request{Inputs: inputs{"entity_type_id": "node", "bundle": "page", "fields": inputs{"title": "a"}}}
	create.RunTogether(t.Context(), []runner.Request{page, page}, false)
	_, err = create.RunInTransaction(t.Context(), runner.Batch{
		Request: page, Report: func(outcome runner.Outcome) error { return outcome.Err },
		Lines: func(yield func(runner.Request, error) bool) {
			if yield(page, nil) {
				yield(page, nil)
			}
		},
	})
	if err != nil {
		t.Fatal(err)
	}

	history, err := f.History(runner.Account{})
	if err != nil {
		t.Fatal(err)
	}
	runs, err := history.List(t.Context(), runner.HistoryFilter{})
	var got []string
	for _, run := range runs {
		got = append(got, run.Summary())
	}
	if want := []string{"2 creates", "1 create", "1 create"}; !slices.Equal(got, want) {
		t.Errorf("got %q, %v, want %q", got, err, want)
	}
}
