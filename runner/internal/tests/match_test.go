package tests

import (
	"slices"
	"strings"
	"testing"
	"toolctl/definitions/jsonvalue"
)

func TestMatch(t *testing.T) {
	const (
		success = `{"success":true,"outputs":{"n":10,"big":9007199254740993,"id":"7","none":null,"rows":[{"a":1,"b":2},{"a":3,"b":4}]}}`
		refusal = `{"success":false,"error_type":"access_denied","category":"access"}`
		failure = `{"success":false,"failure":"timeout"}`
	)
	padding := strings.Repeat("é", 295)
	for _, test := range []struct {
		name, expected, result string
		want                   []string
	}{
		{"nothing expected of a success", `{}`, success, nil},
		{"a map needs only the members given", `{"outputs":{"rows":[{"a":1},{}]}}`, success, nil},
		{"numbers by value", `{"outputs":{"n":1.00e1}}`, success, nil},
		{"numbers to the last digit", `{"outputs":{"big":9007199254740992}}`, success, []string{"outputs.big: expected 9007199254740992, got 9007199254740993."}},
		{"a number is not text", `{"outputs":{"id":7,"n":"10"}}`, success, []string{`outputs.id: expected 7, got "7".`, `outputs.n: expected "10", got 10.`}},
		{"null is not absent", `{"outputs":{"none":null,"other":null}}`, success, []string{"outputs.other: expected null, got nothing."}},
		{"null is not empty", `{"outputs":{"none":{}}}`, success, []string{"outputs.none: expected {}, got null."}},
		{"items in order", `{"outputs":{"rows":[{"a":1},{"a":1}]}}`, success, []string{"outputs.rows.1.a: expected 1, got 3."}},
		{"a list of another length", `{"outputs":{"rows":[{"a":1}]}}`, success, []string{`outputs.rows: expected [{"a":1}] (length 1), got [{"a":1,"b":2},{"a":3,"b":4}] (length 2).`}},
		{"a list is not a map", `{"outputs":{"rows":{}}}`, success, []string{`outputs.rows: expected {}, got [{"a":1,"b":2},{"a":3,"b":4}] (length 2).`}},
		{"a refusal that is not foreseen", `{"category":"access","outputs":{"n":10}}`, refusal, []string{"success: expected true, got false."}},
		{"success is named", `{"success":false}`, refusal, nil},
		{"error_type is named", `{"error_type":"access_denied"}`, refusal, nil},
		{"failure is named", `{"failure":"timeout"}`, failure, nil},
		{"a refusal that does not come", `{"error_type":"access_denied"}`, success, []string{`error_type: expected "access_denied", got nothing.`}},
		{"a secret where a value is cut", `{"x":1}`, `{"success":true,"x":["` + padding + `hunter2 and more"]}`, []string{`x: expected 1, got ["` + padding + `***… (length 1).`}},
	} {
		t.Run(test.name, func(t *testing.T) {
			var got []string
			for _, mismatch := range Match(object(t, test.expected), object(t, test.result)) {
				got = append(got, mismatch.Describe(strings.NewReplacer("hunter2", "***").Replace))
			}
			if !slices.Equal(got, test.want) {
				t.Errorf("got %q, want %q", got, test.want)
			}
		})
	}
}

func object(t *testing.T, text string) map[string]any {
	t.Helper()
	value, err := jsonvalue.Parse([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return value.(map[string]any)
}
