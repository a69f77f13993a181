package runner_test

import (
	"encoding/json"
	"flag"
	"maps"
	"math/big"
	"path/filepath"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"pgregory.net/rapid"

	"toolctl/definitions/jsonvalue"
	"toolctl/runner"
)

// The published schema is the validator. This compiles it anew from the JSON that describe prints, and holds the
// runner to it in both directions.
func TestThePublishedSchemaIsTheValidator(t *testing.T) {
	if seed := flag.Lookup("rapid.seed"); seed.Value.String() == "0" {
		_ = seed.Value.Set("1")
		_ = flag.Set("rapid.checks", "400")
	}
	f := newFixture(t, nil)
	var allowed, coerced, refused int
	rapid.Check(t, func(rt *rapid.T) {
		declared := inputs{"a": drawDefinition(rt, 3, true), "b": drawDefinition(rt, 1, true)}
		write(t, f.Root(), files{"tools/t.yaml": jsonvalue.Encode(inputs{
			"description": "d", "operation": "read", "inputs": declared, "run": inputs{"command": []any{"true"}, "stdin": "json"},
		})})
		tool, err := f.Tool("t")
		if err != nil {
			rt.Fatal(err)
		}
		schema := publishedSchema(rt, tool)
		root := inputs{"type": "map", "properties": declared}
		for range 10 {
			given := drawMembers(rt, root)
			result, err := tool.Run(t.Context(), runner.Request{Inputs: given, DryRun: true, Dir: "/caller"})
			switch {
			case schema.Validate(given) == nil:
				allowed++
				if err != nil {
					rt.Fatalf("the schema allows %s, but: %v", jsonvalue.Encode(given), err)
				}
				if got, want := jsonvalue.Encode(result.Inputs), jsonvalue.Encode(expected(root, given)); got != want {
					rt.Fatalf("%s became %s, want %s", jsonvalue.Encode(given), got, want)
				}
			case err == nil:
				coerced++
			default:
				refused++
				wantRefusalOfInput(rt, err)
				continue
			}
			if err := schema.Validate(result.Inputs); err != nil {
				rt.Fatalf("%s was accepted as %s, but: %v", jsonvalue.Encode(given), jsonvalue.Encode(result.Inputs), err)
			}
		}
	})
	t.Logf("%d allowed, %d coerced, %d refused", allowed, coerced, refused)
	if min(allowed, coerced, refused) < 50 {
		t.Error("the generator hardly reaches one of the outcomes")
	}
}

func wantRefusalOfInput(t *rapid.T, err error) {
	if refusal, ok := err.(*runner.Refusal); !ok || len(refusal.Violations) == 0 || strings.Contains(refusal.Message, "#/") {
		t.Fatalf("not a refusal in plain words: %v", err)
	}
}

func publishedSchema(t *rapid.T, tool *runner.Tool) *jsonschema.Schema {
	description, err := tool.Describe(runner.Caller{Invoker: runner.CLI()})
	if err != nil {
		t.Fatal(err)
	}
	document, err := jsonschema.UnmarshalJSON(strings.NewReader(jsonvalue.Encode(description.Document())))
	if err != nil {
		t.Fatal(err)
	}
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	if err := compiler.AddResource("urn:described", document.(inputs)["input_schema"]); err != nil {
		t.Fatal(err)
	}
	return compiler.MustCompile("urn:described")
}

type number = json.Number

// fitting returns values of a type. The first fits every constraint that drawDefinition sets.
func fitting(typeName string) []any {
	return map[string][]any{
		"string": {"ab", "", " AB ", "1.10", "null", "[]", "żółw"}, "text": {"ab", "a\nb", "true"}, "path": {"ab", "/x", "a/../b"},
		"integer": {number("2"), number("2.0"), number("1e3"), number("-0"), number("9007199254740993")},
		"float":   {number("2"), number("1.10"), number("-1e-3")}, "decimal": {"1.10", "-3"}, "boolean": {false, true},
		"email": {"a@example.com"}, "uri": {"https://example.com/?a=b"}, "date": {"2024-02-29"}, "datetime": {"2024-02-29T10:00:00+01:00"},
		"any": {"ab", "", number("1.0"), false, []any{nil}, inputs{}}, "list": {[]any{}}, "map": {inputs{}},
	}[typeName]
}

func sometimes(t *rapid.T, oneIn int) bool {
	return rapid.IntRange(1, oneIn).Draw(t, "chance") == oneIn
}

func drawDefinition(t *rapid.T, depth int, named bool) inputs {
	types := strings.Fields("string text path integer float decimal boolean email uri date datetime any")
	if depth > 0 && !sometimes(t, 3) {
		types = []string{"list", "map"}
	}
	typeName := rapid.SampledFrom(types).Draw(t, "type")
	definition := inputs{"type": typeName}
	maybe := func(key string, value any) {
		if sometimes(t, 3) {
			definition[key] = value
		}
	}
	switch typeName {
	case "list":
		definition["items"] = drawDefinition(t, depth-1, false)
		maybe("count", inputs{"min": 1, "max": 2})
	case "map":
		maybe("count", inputs{"max": 2})
		if !sometimes(t, 4) {
			definition["properties"] = inputs{"x": drawDefinition(t, depth-1, true), "y": drawDefinition(t, depth-1, true)}
		}
	case "string", "text":
		maybe("length", inputs{"min": 1, "max": 4})
		maybe("pattern", "^[a-z]*$")
		maybe("choices", []any{"ab", "cd"})
	case "integer", "float":
		maybe("range", inputs{"min": 0, "max": 1000})
	}
	if named {
		maybe("required", false)
		if typeName != "list" && typeName != "map" {
			maybe("default", fitting(typeName)[0])
		}
	}
	return definition
}

func drawValue(t *rapid.T, definition inputs) any {
	if sometimes(t, 8) {
		return rapid.SampledFrom([]any{
			nil, "", "5", "5.7", "YES", " Ab ", "[1]", `{"x":1}`, "2024-02-29 10:00:00Z", number("1"), number("2.5"), true, []any{}, inputs{},
		}).Draw(t, "stray")
	}
	switch definition["type"] {
	case "list":
		items := []any{}
		for range rapid.IntRange(0, 3).Draw(t, "items") {
			items = append(items, drawValue(t, definition["items"].(inputs)))
		}
		return items
	case "map":
		return drawMembers(t, definition)
	}
	return rapid.SampledFrom(fitting(definition["type"].(string))).Draw(t, "value")
}

func drawMembers(t *rapid.T, definition inputs) inputs {
	members := inputs{}
	properties, _ := definition["properties"].(inputs)
	for _, name := range []string{"a", "b", "x", "y"} {
		if member, declared := properties[name]; declared && !sometimes(t, 6) {
			members[name] = drawValue(t, member.(inputs))
		}
	}
	if sometimes(t, 12) {
		members["extra"] = "1"
	}
	return members
}

// expected makes the only changes that an allowed value may undergo: defaults, absolute paths and plain integers.
func expected(definition inputs, value any) any {
	switch value := value.(type) {
	case string:
		if definition["type"] == "path" && !filepath.IsAbs(value) {
			return filepath.Join("/caller", value)
		}
	case number:
		exact, _ := new(big.Rat).SetString(string(value))
		if definition["type"] == "integer" {
			return number(exact.Num().String())
		}
	case []any:
		item, _ := definition["items"].(inputs)
		items := make([]any, len(value))
		for i := range value {
			items[i] = expected(item, value[i])
		}
		return items
	case inputs:
		members := maps.Clone(value)
		properties, _ := definition["properties"].(inputs)
		for name, member := range properties {
			if given, present := value[name]; present {
				members[name] = expected(member.(inputs), given)
			} else if fallback, has := member.(inputs)["default"]; has {
				members[name] = expected(member.(inputs), fallback)
			}
		}
		return members
	}
	return value
}
