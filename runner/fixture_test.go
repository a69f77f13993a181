package runner_test

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"toolctl/definitions"
	"toolctl/definitions/jsonvalue"
	"toolctl/runner"
	"toolctl/runner/handler"
)

const nodeType = `
label_field: title
fields:
  title: {type: string, length: {min: 1}}
  status: {type: boolean, default: true}
  body: {type: text, required: false}
bundles:
  article: {fields: {tags: {type: string, multiple: true, default: []}}}
  page: {}
`

type (
	files  = map[string]string
	inputs = map[string]any
)

// fixture is a project in a temporary folder, with the entity type node.
type fixture struct {
	*testing.T
	*runner.Project
}

func newFixture(t *testing.T, own files) fixture {
	t.Helper()
	root := t.TempDir()
	write(t, root, files{"toolctl.yaml": "", "entities/node.yaml": nodeType})
	write(t, root, own)
	return open(t, root, runner.Options{})
}

func (f fixture) reopen(options runner.Options) fixture { return open(f.T, f.Root(), options) }

func open(t *testing.T, root string, options runner.Options) fixture {
	t.Helper()
	project, err := runner.Open(root, options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = project.Close() })
	return fixture{t, project}
}

func write(t *testing.T, root string, contents files) {
	t.Helper()
	for name, content := range contents {
		path := filepath.Join(root, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, []byte(content), 0o666)); err != nil {
			t.Fatal(err)
		}
	}
}

func (f fixture) try(id string, given inputs) (*runner.Result, error) {
	return f.Project.Run(f.Context(), id, runner.Request{Inputs: given})
}

// entity runs a built-in tool and returns the entity among its outputs.
func (f fixture) entity(name string, given inputs) *definitions.Entity {
	f.Helper()
	result, err := f.try("tool_belt:"+name, given)
	if err != nil {
		f.Fatalf("%s: %v", name, err)
	}
	for _, output := range result.Outputs {
		if entity, ok := output.(*definitions.Entity); ok {
			return entity
		}
	}
	return nil
}

func (f fixture) article(title string) *definitions.Entity {
	f.Helper()
	return f.entity("entity_create", inputs{"entity_type_id": "node", "bundle": "article", "fields": inputs{"title": title}})
}

func (f fixture) set(entity *definitions.Entity, field string, value any) *definitions.Entity {
	f.Helper()
	return f.entity("field_set_value", inputs{"entity": entity, "field_name": field, "value": value})
}

func (f fixture) wantStored(id, fields string) {
	f.Helper()
	loaded := f.entity("entity_load_by_id", inputs{"entity_type_id": "node", "entity_id": id})
	if got := jsonvalue.Encode(loaded.Fields); got != fields {
		f.Errorf("node %s holds %s, want %s", id, got, fields)
	}
}

func wantRefusal(t *testing.T, err error, errorType runner.ErrorType, paths ...string) {
	t.Helper()
	refusal, ok := errors.AsType[*runner.Refusal](err)
	if !ok || refusal.Type != errorType {
		t.Fatalf("got %#v, want a refusal of type %s", err, errorType)
	}
	var got []string
	for _, violation := range refusal.Violations {
		got = append(got, violation.Path)
	}
	if !slices.Equal(got, paths) {
		t.Fatalf("violations at %q, want %q: %v", got, paths, err)
	}
}

func wantFailure(t *testing.T, err error, kind handler.Kind, category handler.Category, says ...string) {
	t.Helper()
	failure, ok := err.(*handler.Failure)
	if !ok || failure.Kind != kind || failure.Category != category {
		t.Fatalf("got %#v, want a failure %s of category %s", err, kind, category)
	}
	wantText(t, failure.Message, says...)
}

func wantText(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q lacks %q", text, part)
		}
	}
}

func parse(t *testing.T, object string) inputs {
	t.Helper()
	value, err := jsonvalue.Parse([]byte(object))
	if err != nil {
		t.Fatal(err)
	}
	return value.(inputs)
}
