package definitions_test

import (
	"testing"

	"toolctl/definitions"
	"toolctl/definitions/jsonvalue"
	"toolctl/validation"
)

func FuzzAFileIsUsableOrItsMistakesHavePositions(f *testing.F) {
	const head = "description: d\noperation: read\n"
	for _, seed := range []string{
		head + "inputs:\n a: &a {type: string, pattern: '^a+$', length: {min: 2}, default: aa, secret: true}\n b: {<<: *a, multiple: true}\n" +
			"run: {command: [sh, -c, x, '{{inputs.a}}', [-l, '{{inputs.b}}']], exit: {1: input}, env: {A: b}}",
		head + "inputs: {e: {type: entity}}\noutputs: {r: {type: list, items: {type: map}}}\nrun: {sql: 'select :e.id', source: db, rows: r}",
		head + "run: {steps: [{name: a, tool: other, with: {}}], outputs: {}}\nmessage: done",
		"fields:\n n: {type: integer, range: {min: 0x10, max: 1e3}, choices: [16, 17], examples: [17]}\n f: {type: float, range: {min: 1.5}}",
		"bundles: {a: {fields: {m: {type: map, count: {min: 1}, properties: {d: {type: date, required: false}}}}}}",
		"fields: {l: {type: list, count: {min: 200}, items: {type: any, multiple: true, count: {min: 200}}}}",
		"uid: 2\nsources: {a: {url: 'sqlite:a'}}\nroles: {r: [x]}\nusers: [{uid: 2, name: a, roles: [r]}]\nmcp: {tools: [a]}",
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		sound, errs := definitions.ReadAsEveryKind(text)
		for _, values := range sound {
			if err := validation.Settle(values).Err(); err != nil {
				errs = append(errs, err)
				continue
			}
			root := values.AsMap()
			for _, view := range []validation.View{{}, {Output: true}, {Handles: true}} {
				validation.Compile(root, view)
				jsonvalue.Encode(validation.Schema(root, view))
			}
			if sample := jsonvalue.Encode(validation.Sample(root)); len(sample) > 2000*(len(text)+1) {
				t.Fatalf("the sample has %d bytes", len(sample))
			}
		}
		for _, err := range errs {
			mistakes := definitions.Mistakes(err)
			if len(mistakes) == 0 {
				t.Fatalf("%v is no definition error", err)
			}
			for _, mistake := range mistakes {
				if at := mistake.Position; at.File == "" || at.Line < 1 || at.Column < 1 {
					t.Fatalf("%v is at %#v", mistake, at)
				}
			}
		}
	})
}
