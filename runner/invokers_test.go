package runner_test

import (
	"errors"
	"strings"
	"sync"
	"testing"
	"time"

	"toolctl/definitions/jsonvalue"
	"toolctl/runner"
	"toolctl/runner/handler"
)

const titleTool = `
description: d
operation: read
inputs: {article: {type: "entity:node", bundles: [article]}}
outputs: {title: {type: string}}
run: {command: [echo, "{{inputs.article.label}}"], stdout: title}`

func withHandles(name string) runner.Invoker {
	return runner.Invoker{Name: name, Capabilities: []runner.Capability{runner.EntitiesAsHandles}}
}

func (f fixture) as(invoker runner.Invoker, id string, given inputs) (*runner.Result, error) {
	return f.Project.Run(f.Context(), id, runner.Request{Inputs: given, Caller: runner.Caller{Invoker: invoker}})
}

// agent runs a tool for an invoker with handles, and returns one of its outputs.
func (f fixture) agent(id string, given inputs, output string) any {
	f.Helper()
	result, err := f.as(withHandles("agent"), id, given)
	if err != nil {
		f.Fatalf("%s: %v", id, err)
	}
	return result.Outputs[output]
}

func (f fixture) handle(id string) any {
	f.Helper()
	return f.agent("tool_belt:entity_load_by_id", inputs{"entity_type_id": "node", "entity_id": id}, "loaded_entity")
}

func TestHowAnEntityGetsInForEachCaller(t *testing.T) {
	const step = "description: d\noperation: read\ninputs: {article: {type: TYPE}}\noutputs: {title: {type: string}}\n" +
		`run: {steps: [{name: s, tool: title, with: {article: "{{inputs.article}}"}}], outputs: {title: "{{steps.s.title}}"}}`
	f := newFixture(t, files{
		"tools/title.yaml":       titleTool,
		"tools/step_entity.yaml": strings.Replace(step, "TYPE", "entity", 1),
		"tools/step_text.yaml":   strings.Replace(step, "TYPE", "string", 1),
	})
	entity := f.article("Hello")
	handle := f.handle(entity.ID)

	const works, notEntity = "", "The Article input must be an entity."
	cannotPass := func(invoker string) string {
		return notEntity + " The " + invoker + " invoker cannot pass entities; use a tool that takes an entity type and ID instead."
	}
	direct := func(invoker runner.Invoker) func(any) (*runner.Result, error) {
		return func(value any) (*runner.Result, error) { return f.as(invoker, "title", inputs{"article": value}) }
	}
	throughStep := func(value any) (*runner.Result, error) {
		if value == any(entity) {
			return f.as(runner.CLI(), "step_entity", inputs{"article": value})
		}
		return f.as(runner.CLI(), "step_text", inputs{"article": value})
	}
	throughTwin := func(value any) (*runner.Result, error) {
		return f.as(runner.CLI(), "title_by_id", inputs{"article_id": value})
	}

	for _, row := range []struct {
		caller                  string
		run                     func(any) (*runner.Result, error)
		asValue, asID, asHandle string
	}{
		{"no invoker", direct(runner.Invoker{}), works, notEntity, notEntity},
		{"a plain name", direct(runner.Invoker{Name: "cron"}), works, cannotPass("cron"), cannotPass("cron")},
		{"cli", direct(runner.CLI()), works, cannotPass("cli"), cannotPass("cli")},
		{"mcp_server", direct(withHandles("mcp_server")), works, notEntity, works},
		{"ai_connector", direct(withHandles("ai_connector")), works, notEntity, works},
		{"a step", throughStep, works, notEntity, notEntity},
		{"the twin", throughTwin, "Must be text, not an entity.", works, "No node has the ID " + jsonvalue.Encode(handle) + "."},
	} {
		for form, c := range map[string]struct {
			value any
			want  string
		}{"value": {entity, row.asValue}, "ID": {entity.ID, row.asID}, "handle": {handle, row.asHandle}} {
			t.Run(row.caller+"/"+form, func(t *testing.T) {
				result, err := row.run(c.value)
				refusal, refused := errors.AsType[*runner.Refusal](err)
				switch {
				case c.want == works && (err != nil || result.Outputs["title"] != "Hello"):
					t.Errorf("got %v, %v", result, err)
				case c.want != works && (!refused || len(refusal.Violations) != 1 || refusal.Violations[0].Message != c.want):
					t.Errorf("got %v, want the violation %q", err, c.want)
				case c.want != works && row.caller == "a step":
					wantFailure(t, err, handler.ToolFailed, handler.Input, "Step 's'")
				}
			})
		}
	}
}

func TestHandleErrorsShareAnInterface(t *testing.T) {
	f := newFixture(t, files{
		"toolctl.yaml":       "uid: 1\nroles: {reader: [view node]}\nusers: [{uid: 2, roles: [reader]}]",
		"entities/menu.yaml": "files: menus/*.yml",
		"menus/main.yml":     "depth: 2",
		"tools/of_menu.yaml": "description: d\noperation: read\ninputs: {entity: {type: \"entity:menu\"}}\nrun: {command: [echo]}",
	})
	handle := f.handle(f.article("Hello").ID).(string)
	const read, unknown = "tool_belt:entity_field_values", "handle:00000000-0000-4000-8000-000000000000"
	for _, c := range []struct {
		tool, given string
		uid         int
		want        runner.HandleError
		says        string
	}{
		{read, "handle:7", 1, runner.InvalidHandle("handle:7"), `The handle "handle:7" is not a valid handle.`},
		{read, unknown, 1, runner.UnknownHandle(unknown), `The handle "` + unknown + `" does not exist or has expired.`},
		{read, handle, 2, runner.UnknownHandle(handle), `The handle "` + handle + `" does not exist or has expired.`},
		{"of_menu", handle, 1, runner.NotContentHandle(handle), `The handle "` + handle + `" does not reference a content entity.`},
	} {
		_, err := f.Project.Run(t.Context(), c.tool, runner.Request{
			Inputs: inputs{"entity": c.given}, Caller: runner.Caller{Invoker: withHandles("agent"), Account: runner.UID(c.uid)},
		})
		wantRefusal(t, err, runner.InvalidInput, "entity")
		if got, _ := errors.AsType[runner.HandleError](err); got != c.want || got.Error() != c.says {
			t.Errorf("got %#v from %v, want %#v", got, err, c.want)
		}
	}

	menu := f.agent("tool_belt:entity_load_by_id", inputs{"entity_type_id": "menu", "entity_id": "main"}, "loaded_entity")
	wantText(t, jsonvalue.Encode(menu), `"bundle":"menu"`, `"fields":{"depth":2}`)
}

func TestAHandleIsASnapshotThatIsCheckedAgain(t *testing.T) {
	const reader = "uid: 2\nusers: [{uid: 2, roles: [r]}]\nroles: {r: [run title, create node, update node"
	f := newFixture(t, files{"toolctl.yaml": reader + ", view node]}", "tools/title.yaml": titleTool})
	handle := f.handle(f.article("Old").ID)
	f.entity("entity_update", inputs{"entity_type_id": "node", "entity_id": "1", "fields": inputs{"title": "New"}})
	if title := f.agent("title", inputs{"article": handle}, "title"); title != "Old" {
		t.Errorf("the handle holds %v", title)
	}

	write(t, f.Root(), files{"toolctl.yaml": reader + "]}"})
	_, err := f.reopen(runner.Options{}).as(withHandles("agent"), "title", inputs{"article": handle})
	wantRefusal(t, err, runner.AccessDenied)
}

func TestAHandleExpires(t *testing.T) {
	f := newFixture(t, files{"tools/title.yaml": titleTool}).reopen(runner.Options{HandleTTL: time.Nanosecond})
	_, err := f.as(withHandles("agent"), "title", inputs{"article": f.handle(f.article("Hello").ID)})
	if _, expired := errors.AsType[runner.UnknownHandle](err); !expired {
		t.Errorf("got %v", err)
	}
}

func TestHandlesTravelAtAnyDepthAndComeBackAsThemselves(t *testing.T) {
	const shape = `{type: map, properties: {all: {type: "entity:node", multiple: true}}}`
	f := newFixture(t, files{"tools/echo.yaml": "description: d\noperation: read\ninputs: {v: " + shape + "}\noutputs: {v: " + shape + "}\nrun: {command: [cat], stdin: json}"})
	given := inputs{"all": []any{f.handle(f.article("One").ID), f.handle(f.article("Two").ID)}}
	result, err := f.as(withHandles("agent"), "echo", inputs{"v": given})
	if err != nil || jsonvalue.Encode(result.Outputs["v"]) != jsonvalue.Encode(given) {
		t.Fatalf("got %v, %v", result, err)
	}
	wantText(t, result.Message, given["all"].([]any)[1].(string)+` holds the node entity "Two" (bundle article, ID 2).`)
}

func TestParallelCallsOnOneHandleAllCountAndSaveOneEntity(t *testing.T) {
	f := newFixture(t, nil)
	handle := f.agent("tool_belt:entity_stub", inputs{"entity_type_id": "node", "bundle": "article"}, "created_entity")
	together := func(id string, calls ...inputs) {
		var group sync.WaitGroup
		for _, given := range calls {
			given["entity"] = handle
			group.Go(func() {
				if _, err := f.as(withHandles("agent"), id, given); err != nil {
					t.Error(err)
				}
			})
		}
		group.Wait()
	}
	together("tool_belt:field_set_value", inputs{"field_name": "title", "value": "T"}, inputs{"field_name": "body", "value": "B"},
		inputs{"field_name": "status", "value": false}, inputs{"field_name": "tags", "value": "x"})
	together("tool_belt:entity_save", inputs{}, inputs{}, inputs{})
	f.wantStored("1", `{"body":"B","status":false,"tags":["x"],"title":"T"}`)
	_, err := f.try("tool_belt:entity_load_by_id", inputs{"entity_type_id": "node", "entity_id": "2"})
	wantRefusal(t, err, runner.InvalidInput, "entity_id")
}

func TestAHandleLearnsOfASaveMadeInAStep(t *testing.T) {
	const save = "description: d\noperation: write\ndestructive: false\ninputs: {e: {type: entity}}\n" +
		`run: {steps: [{name: a, tool: "tool_belt:entity_save", with: {entity: "{{inputs.e}}"}}`
	for name, manifest := range map[string]string{
		"no output":        save + "]}",
		"later step fails": save + ", {name: b, tool: fails}]}",
		"returns it as it was before": save + `], outputs: {after: "{{steps.a.saved_entity}}", before: "{{inputs.e}}"}}` +
			"\noutputs: {after: {type: entity}, before: {type: entity}}",
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, files{"tools/save.yaml": manifest, "tools/fails.yaml": "description: d\noperation: read\nrun: {command: [false]}"})
			handle := f.agent("tool_belt:entity_stub", inputs{"entity_type_id": "node", "bundle": "page"}, "created_entity")
			for _, title := range []string{"New", "Changed"} {
				f.agent("tool_belt:field_set_value", inputs{"entity": handle, "field_name": "title", "value": title}, "")
				if _, err := f.as(withHandles("agent"), "save", inputs{"e": handle}); (err != nil) != (name == "later step fails") {
					t.Fatal(err)
				}
				f.agent("tool_belt:entity_save", inputs{"entity": handle}, "")
			}
			f.wantStored("1", `{"body":null,"status":true,"title":"Changed"}`)
			if next := f.article("Next"); next.ID != "2" {
				t.Errorf("the next entity has the ID %s", next.ID)
			}
		})
	}
}

func TestAProgramThatReturnsItsEntityKeepsUnsavedChanges(t *testing.T) {
	f := newFixture(t, files{"tools/same.yaml": "description: d\noperation: read\ninputs: {e: {type: entity}}\noutputs: {e: {type: entity}}\nrun: {command: [cat], stdin: json}"})
	handle := f.handle(f.article("Old").ID)
	f.agent("tool_belt:field_set_value", inputs{"entity": handle, "field_name": "title", "value": "Mine"}, "")
	f.agent("tool_belt:entity_save", inputs{"entity": f.agent("same", inputs{"e": handle}, "e")}, "")
	f.wantStored("1", `{"body":null,"status":true,"tags":[],"title":"Mine"}`)
}

func TestSecretsStayOutOfHintsAndStepErrors(t *testing.T) {
	const head = "description: d\noperation: read\ninputs: {key: {type: string, secret: true}}\n"
	f := newFixture(t, files{
		"tools/labels.yaml": head + "outputs: {e: {type: entity}}\n" + `run: {outputs: {e: "{{steps.a.created_entity}}"},
  steps: [{name: a, tool: "tool_belt:entity_stub", with: {entity_type_id: node, bundle: page, fields: {title: "{{inputs.key}}"}}}]}`,
		"tools/parses.yaml": head + `run: {steps: [{name: a, tool: takes, with: {m: "{{inputs.key}}"}}]}`,
		"tools/takes.yaml":  "description: d\noperation: read\ninputs: {m: {type: map, properties: {a: {type: integer}}}}\nrun: {command: [echo]}",
	})
	for _, id := range []string{"labels", "parses"} {
		report := jsonvalue.Encode(runner.Report(f.as(withHandles("agent"), id, inputs{"key": `{"a":"hunter2"}`})))
		wantText(t, report, "***")
		if strings.Contains(report, "hunter2") {
			t.Errorf("%s: %s", id, report)
		}
	}
}

func TestTheSteerGivesAHandWrittenTargetTheDeclaredType(t *testing.T) {
	f := newFixture(t, files{"tools/show.yaml": "description: d\noperation: read\ninputs: {entity: {type: \"entity:node\"}}\n" +
		"instead: tool_belt:entity_load_by_id\nrun: {command: [echo]}"})
	_, err := f.as(runner.CLI(), "show", inputs{"entity": 1})
	wantText(t, jsonvalue.Encode(runner.Report(nil, err)), `"toolctl run tool_belt:entity_load_by_id entity_type_id=node entity_id=1"`)
}

func TestAConfigEntityPassesThroughAndANewOneSaysSo(t *testing.T) {
	f := newFixture(t, files{"entities/kind.yaml": "{files: kind.*.yml, label_field: name}", "kind.page.yml": "name: Page"})
	result, err := f.as(withHandles("agent"), "tool_belt:entity_load_by_id", inputs{"entity_type_id": "kind", "entity_id": "page"})
	const record = `{"bundle":"kind","entity_type":"kind","fields":{"name":"Page"},"id":"page","label":"Page","uuid":null}`
	if err != nil || jsonvalue.Encode(result.Outputs["loaded_entity"]) != record {
		t.Fatalf("got %v, %v", result, err)
	}
	if result, err = f.as(withHandles("agent"), "tool_belt:entity_stub", inputs{"entity_type_id": "node", "bundle": "page"}); err != nil {
		t.Fatal(err)
	}
	wantText(t, result.Message, "(bundle page, new, unsaved)")
}
