package cmd

import (
	"bytes"
	"io/fs"
	"iter"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"toolctl/definitions"
	"toolctl/definitions/jsonvalue"
	"toolctl/runner"
)

func printedSchema(t *testing.T, kind string) *jsonschema.Schema {
	t.Helper()
	text, err := exec.Command("toolctl", "schema", kind).Output()
	if err != nil {
		t.Fatal(err)
	}
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(text))
	if err != nil {
		t.Fatal(err)
	}
	compiler := jsonschema.NewCompiler()
	if err := compiler.AddResource("urn:"+kind, document); err != nil {
		t.Fatal(err)
	}
	return compiler.MustCompile("urn:" + kind)
}

func schemasByFolder(t *testing.T) map[string]*jsonschema.Schema {
	return map[string]*jsonschema.Schema{
		"tools": printedSchema(t, "tool"), "entities": printedSchema(t, "entity"), "toolctl.yaml": printedSchema(t, "settings"),
	}
}

// exampleProjects returns the starter, the Go examples' project, and the project of each page, with the files that it shows.
func exampleProjects(t *testing.T) map[string]string {
	roots := map[string]string{"the starter": "starter", "the Go examples": "../testdata/example"}
	for _, page := range manualPages(t) {
		if page == readme { // which is run whole
			continue
		}
		root := projectFor(t, page)
		for _, b := range blocksOf(readFile(t, page)) {
			if b.file != "" {
				writeFile(t, filepath.Join(root, b.file), b.text)
			}
		}
		roots[page] = root
	}
	return roots
}

func TestEveryExamplePassesTheReaderAndTheEditorSchema(t *testing.T) {
	schemas := schemasByFolder(t)
	for name, root := range exampleProjects(t) {
		if found, err := runner.Lint(t.Context(), root, runner.LintOptions{}); err != nil || found.Errors != nil {
			t.Errorf("%s: %v %v", name, err, found.Errors)
		}
		err := fs.WalkDir(os.DirFS(root), ".", func(path string, _ fs.DirEntry, err error) error {
			folder, _, _ := strings.Cut(path, "/")
			if strings.HasSuffix(path, ".yaml") {
				document, _ := definitions.ParseYAML(path, []byte(readFile(t, filepath.Join(root, path))))
				if err := schemas[folder].Validate(document.As(&definitions.Value{})); err != nil {
					t.Errorf("%s, %s: %v", name, path, err)
				}
			}
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
	}
}

// Each closed map of a schema is given a key that nothing resembles, so that the reader lists the keys it knows there.
func TestTheEditorSchemasAndTheReaderKnowTheSameKeys(t *testing.T) {
	const probe = "qqqqqqqqqqqq"
	probed := 0
	for folder, schema := range schemasByFolder(t) {
		file := strings.Replace(folder+"/x.yaml", ".yaml/x.yaml", ".yaml", 1)
		for path, known := range closedMaps(t, schema, nil) {
			var document any = map[string]any{probe: 1, "type": "integer"}
			for _, step := range slices.Backward(path) {
				switch step {
				case "[]":
					document = []any{"echo", document}
				case "expect":
					document = map[string]any{step: document, "sql": "select 1"}
				default:
					document = map[string]any{step: document, "type": "integer"}
				}
			}
			root := t.TempDir()
			writeFile(t, filepath.Join(root, "toolctl.yaml"), "")
			writeFile(t, filepath.Join(root, file), jsonvalue.Encode(document))
			found, _ := runner.Lint(t.Context(), root, runner.LintOptions{})
			listed := regexp.MustCompile(`'` + probe + `'. Use one of: ([^.]*)\.`).FindStringSubmatch(found.Errors.Error())
			probed++
			if listed == nil || !slices.Equal(slices.Sorted(strings.SplitSeq(listed[1], ", ")), known) {
				t.Errorf("%s at %v: the schema knows %v, and the reader says: %v", file, path, known, found.Errors)
			}
		}
	}
	if probed < 12 {
		t.Errorf("only %d maps were compared", probed)
	}
}

// closedMaps yields a path to each map in a schema that allows only named keys, with those keys.
func closedMaps(t *testing.T, schema *jsonschema.Schema, path []string) iter.Seq2[[]string, []string] {
	return func(yield func([]string, []string) bool) {
		if schema.Ref != nil {
			schema = schema.Ref
		}
		names := slices.Sorted(maps.Keys(schema.Properties))
		if schema.AdditionalProperties == false {
			yield(path, names)
		}
		parts := map[string]*jsonschema.Schema{"[]": schema.Items2020}
		parts["x"], _ = schema.AdditionalProperties.(*jsonschema.Schema)
		for name, part := range schema.Properties {
			if part.Description == "" {
				t.Errorf("%v %s has no description to show", path, name)
			}
			// A definition's other parts repeat what it and `range` show.
			if !slices.Contains([]string{"items", "properties", "count", "length"}, name) {
				parts[name] = part
			}
		}
		for step, part := range parts {
			if part != nil {
				closedMaps(t, part, append(slices.Clip(path), step))(yield)
			}
		}
	}
}
