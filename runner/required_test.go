package runner_test

import (
	"testing"

	"toolctl/definitions/jsonvalue"
	"toolctl/runner"
	"toolctl/runner/handler"
)

func TestRequiredRejectsNullAndAbsenceOnly(t *testing.T) {
	const null, absent = `{"v":null}`, `{}`
	for _, c := range []struct {
		name, definition, passes string
		fails                    map[string]string // the document, and the path at fault
	}{
		{"multiple", "{type: string, multiple: true}", `{"v":[]}`, map[string]string{null: "v", absent: "v"}},
		{"list", "{type: list}", `{"v":[]}`, map[string]string{null: "v", absent: "v"}},
		{"map with a required list", "{type: map, properties: {problems: {type: list}}}", `{"v":{"problems":[]}}`,
			map[string]string{`{"v":{}}`: "v.problems", `{"v":{"problems":null}}`: "v.problems"}},
		{"free-form map", "{type: map}", `{"v":{}}`, map[string]string{null: "v", absent: "v"}},
		{"list with a least count", "{type: list, count: {min: 1}}", `{"v":["x"]}`, map[string]string{`{"v":[]}`: "v"}},
	} {
		const head = "description: d\noperation: read\nrun: {command: [cat], stdin: json}\n"
		tools := files{
			"tools/takes.yaml":   head + "inputs: {v: " + c.definition + "}\noutputs: {v: {type: any}}",
			"tools/returns.yaml": head + "inputs: {v: {type: any, required: false}}\noutputs: {v: " + c.definition + "}",
		}
		check := func(t *testing.T, id string, wantFault func(err error, path string)) {
			f := newFixture(t, tools)
			if result, err := f.try(id, parse(t, c.passes)); err != nil || jsonvalue.Encode(result.Outputs) != c.passes {
				t.Errorf("%s gave %v, %v", c.passes, result, err)
			}
			for document, path := range c.fails {
				_, err := f.try(id, parse(t, document))
				wantFault(err, path)
			}
		}
		t.Run(c.name+"/input", func(t *testing.T) {
			check(t, "takes", func(err error, path string) { wantRefusal(t, err, runner.InvalidInput, path) })
		})
		t.Run(c.name+"/output", func(t *testing.T) {
			check(t, "returns", func(err error, path string) {
				wantFailure(t, err, handler.InvalidOutput, handler.Runtime, "Output "+path+":")
			})
		})
	}
}

func TestNilGoSlicesAndMapsAreEmpty(t *testing.T) {
	f := newFixture(t, files{"tools/echo.yaml": `
description: d
operation: read
inputs: {list: {type: list}, map: {type: map}, nested: {type: any}}
run: {command: [cat], stdin: json}`})
	result, err := f.try("echo", inputs{"list": []string(nil), "map": map[string]int(nil), "nested": struct{ Items []int }{}})
	if err != nil {
		t.Fatal(err)
	}
	wantText(t, *result.Stdout, `{"list":[],"map":{},"nested":{"Items":[]}}`)
}
