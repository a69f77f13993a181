package validation

import (
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"

	"toolctl/definitions"
	"toolctl/definitions/jsonvalue"
)

func pairInputs(t testing.TB) *definitions.Value {
	tool, err := new(definitions.Project).Signature("t", []byte(`
description: Takes one of each.
operation: read
inputs:
  s: {type: string, required: false}
  i: {type: integer, required: false}
  f: {type: float, required: false, range: {max: 9}}
  b: {type: boolean, default: false}
  d: {type: datetime, required: false}
  c: {type: string, choices: [a, B], required: false}
  l: {type: integer, multiple: true, required: false}
  v: {type: any, required: false}
  m: {type: map, required: false}
  o: {type: map, required: false, properties: {t: {type: string, multiple: true}, n: {type: decimal, default: "1.0"}}}
`))
	if err != nil {
		t.Fatal(err)
	}
	return tool.Inputs.AsMap()
}

func pairsOf(lines string) []Argument {
	var arguments []Argument
	for line := range strings.SplitSeq(lines, "\n") {
		name, text, _ := strings.Cut(line, "=")
		arguments = append(arguments, Pair{Name: name, Text: text})
	}
	return arguments
}

func FuzzPairsAreRefusedOrSettleOnOneValue(f *testing.F) {
	for _, seed := range []string{"s= 007 \ni=1e3\nf=1.10", "l=1\nl=[2]\nl=3\nb=ON", "m.a.b=1\nm={\"c\":[]}\nv=null", "o.t=a\no.n=2\nc= b", "d=2025-01-31 09:00:00Z\nx.y="} {
		f.Add(seed)
	}
	inputs := pairInputs(f)
	checker := Compile(inputs, View{})
	f.Fuzz(func(t *testing.T, lines string) {
		given, err := Assemble(inputs, append(pairsOf(lines), Pair{Name: "s", Text: lines}))
		if err != nil || !utf8.ValidString(lines) {
			return
		}
		before := jsonvalue.Encode(given)
		checked, err := checker.Check(given)
		if jsonvalue.Encode(given) != before {
			t.Fatalf("checking changed %s", before)
		}
		if err != nil {
			violations, _ := errors.AsType[Violations](err)
			if _, isLimit := errors.AsType[jsonvalue.LimitError](err); !isLimit && len(violations) == 0 {
				t.Fatalf("refused with %#v", err)
			}
			return
		}
		if text := checked.(map[string]any)["s"]; text != lines {
			t.Fatalf("text became %q", text)
		}
		sent, _ := jsonvalue.Parse([]byte(jsonvalue.Encode(checked)))
		if again, err := checker.Check(sent); err != nil || !reflect.DeepEqual(again, checked) {
			t.Fatalf("%v became %v, %v", checked, again, err)
		}
	})
}

func TestAMapInAPairEndsTheListThatItReplaces(t *testing.T) {
	got, err := Assemble(pairInputs(t), pairsOf("o.t=a\no={\"t\":[\"x\"]}\no.t=b"))
	if want := `{"o":{"t":["b"]}}`; err != nil || jsonvalue.Encode(got) != want {
		t.Errorf("got %v, %v, want %s", got, err, want)
	}
}

func TestMergingLeavesArgumentsAsTheyWere(t *testing.T) {
	shared := map[string]any{"a": "1"}
	got, err := Assemble(pairInputs(t), []Argument{Members{"m": shared}, Pair{Name: "m.b", Text: "2"}})
	if err != nil || jsonvalue.Encode(got) != `{"m":{"a":"1","b":"2"}}` || len(shared) != 1 {
		t.Errorf("got %v, %v, and the argument is %v", got, err, shared)
	}
}

func TestViolationsPastTheLimitAreCounted(t *testing.T) {
	const many = 2000
	item, given := &definitions.Value{Type: definitions.TypeString}, map[string]any{}
	var items []any
	for i := range many {
		item.Choices, items = append(item.Choices, fmt.Sprint("c", i)), append(items, "z")
		given[fmt.Sprint("k", i)] = true
	}
	given["list"] = items
	_, err := Compile(definitions.Values{{Name: "list", Type: definitions.TypeList, Items: item}}.AsMap(), View{}).Check(given)
	violations, _ := errors.AsType[Violations](err)
	if len(violations) != maxViolations || violations.More() != 2*many-maxViolations || !strings.HasSuffix(err.Error(), " And 3900 more.") {
		t.Errorf("got %d violations and %d more: %v", len(violations), violations.More(), err)
	}
}
