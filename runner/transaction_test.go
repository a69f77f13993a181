package runner_test

import (
	"context"
	"errors"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"toolctl/definitions/jsonvalue"
	"toolctl/runner"
	"toolctl/runner/handler"
)

func TestAGoCallerPreviewsAndIsHeldToIt(t *testing.T) {
	f := newFixture(t, nil)
	f.entity("entity_create", inputs{"entity_type_id": "node", "bundle": "page", "fields": inputs{"title": "Old"}})
	rename := func(title string, request runner.Request) (*runner.Result, error) {
		request.Inputs = inputs{"entity_type_id": "node", "entity_id": "1", "fields": inputs{"title": title}}
		return f.Project.Run(t.Context(), "tool_belt:entity_update", request)
	}
	shown, err := rename("New", runner.Request{Preview: true})
	if err != nil {
		t.Fatal(err)
	}
	const want = `[{"action":"update","entity_type":"node","id":"1","label":"Old","before":{"title":"Old"},"after":{"title":"New"}}]`
	if got := jsonvalue.Encode(shown.Preview.Changes); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if _, err := rename("New", runner.Request{Expect: shown.Preview}); err != nil {
		t.Fatal(err)
	}
	_, err = rename("Newer", runner.Request{Expect: shown.Preview})
	if failure, ok := errors.AsType[*handler.Failure](err); !ok || !failure.RolledBack {
		t.Errorf("got %v, want a failure that was rolled back", err)
	}
}

func TestAGoFunctionReadsInAnOperationFromManyGoroutines(t *testing.T) {
	f := newFixture(t, files{"tools/both.yaml": `{description: d, operation: write, destructive: false, run: {atomic: true, steps: [
		{tool: "tool_belt:entity_create", with: {entity_type_id: node, bundle: page, fields: {title: a}}}, {tool: look}]}}`})
	look := func(ctx context.Context, call *handler.Call) (map[string]any, error) {
		var group errgroup.Group
		for range 8 {
			group.Go(func() error {
				_, err := call.Step(ctx, "tool_belt:entity_load_by_id", inputs{"entity_type_id": "node", "entity_id": "1"})
				return err
			})
		}
		return nil, group.Wait()
	}
	if err := f.Register(runner.Function{ID: "look", Manifest: "{description: d, operation: read}", Run: look}); err != nil {
		t.Fatal(err)
	}
	if _, err := f.try("both", nil); err != nil {
		t.Error(err)
	}
}

func TestAGoFunctionThatModifiesHasNoPreview(t *testing.T) {
	f := newFixture(t, nil)
	err := f.Register(runner.Function{
		ID: "send", Manifest: "{description: d, operation: write, destructive: false}",
		Run: func(context.Context, *handler.Call) (map[string]any, error) { return nil, errors.New("it ran") },
	})
	if err != nil {
		t.Fatal(err)
	}
	for _, request := range []runner.Request{{Preview: true}, {Expect: &runner.Preview{}}} {
		_, err = f.Project.Run(t.Context(), "send", request)
		wantRefusal(t, err, runner.PreviewUnavailable)
	}
}

func TestAHandleBelongsToItsEnvironment(t *testing.T) {
	f := newFixture(t, files{"toolctl.yaml": "environments: {dev: {}, prod: {}}"})
	agent := runner.Caller{Invoker: runner.Invoker{Name: "agent", Capabilities: []runner.Capability{runner.EntitiesAsHandles}}}
	run := func(environment, name string, given inputs) (*runner.Result, error) {
		return f.reopen(runner.Options{Environment: environment}).Project.Run(t.Context(), "tool_belt:"+name, runner.Request{Caller: agent, Inputs: given})
	}
	made, err := run("dev", "entity_create", inputs{"entity_type_id": "node", "bundle": "page", "fields": inputs{"title": "a"}})
	if err != nil {
		t.Fatal(err)
	}
	handle := inputs{"entity": made.Outputs["created_entity"]}
	if _, err := run("prod", "entity_delete", handle); err == nil || !strings.Contains(err.Error(), "does not exist") {
		t.Errorf("in prod: got %v, want an unknown handle", err)
	}
	if _, err := run("dev", "entity_delete", handle); err != nil {
		t.Errorf("in dev: %v", err)
	}
}

func TestASaveThatChangesNothingReachesItsHandleAndNotTheHistory(t *testing.T) {
	f := newFixture(t, files{"toolctl.yaml": "history: true", "tools/keep.yaml": `{description: d, operation: write, destructive: false,
		inputs: {node: {type: "entity:node"}}, run: {steps: [{tool: "tool_belt:entity_save", with: {entity: "{{inputs.node}}"}}]}}`})
	agent := runner.Caller{Invoker: runner.Invoker{Name: "agent", Capabilities: []runner.Capability{runner.EntitiesAsHandles}}}
	run := func(id string, given inputs) *runner.Result {
		result, err := f.Project.Run(t.Context(), id, runner.Request{Caller: agent, Inputs: given})
		if err != nil {
			t.Fatal(err)
		}
		return result
	}
	handle := run("tool_belt:entity_create", inputs{"entity_type_id": "node", "bundle": "page", "fields": inputs{"title": "a"}}).Outputs["created_entity"]
	run("tool_belt:field_set_value", inputs{"entity": handle, "field_name": "title", "value": "a"})
	if recorded := run("keep", inputs{"node": handle}).Recorded; recorded.Run == "" || recorded.Undoable {
		t.Errorf("got %+v, want a run that changed nothing", recorded)
	}
	f.entity("entity_update", inputs{"entity_type_id": "node", "entity_id": "1", "fields": inputs{"title": "b"}})
	run("keep", inputs{"node": handle}) // with the title still unsaved, this would be stale
	f.wantStored("1", `{"body":null,"status":true,"title":"b"}`)
}
