package connector_test

import (
	"slices"
	"testing"

	"toolctl/runner"
	"toolctl/runner/connector"
)

func TestRawSQLIsOfferedOnlyByItsFullName(t *testing.T) {
	project, err := runner.Open("", runner.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = project.Close() }()
	const name = "tool_belt__sql_query"
	for _, tools := range [][]string{nil, {"*"}, {"tool_belt:sql_*"}, {"tool_belt:sql_execute"}, {"tool_belt:sql_query"}} {
		c, err := connector.New(project, connector.Options{Tools: tools})
		if err != nil {
			t.Fatal(err)
		}
		listed := slices.ContainsFunc(c.Functions(), func(f connector.Function) bool { return f.Name == name })
		refusal := c.Call(t.Context(), name, []byte(`{"sql":"select 1"}`)).Err.(*runner.Refusal) // the project has no database
		if want := slices.Contains(tools, "tool_belt:sql_query"); listed != want || (refusal.Type != runner.ToolNotFound) != want {
			t.Errorf("with %v it is listed: %v, and a call gives %s", tools, listed, refusal.Type)
		}
	}
}
