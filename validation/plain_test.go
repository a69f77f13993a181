package validation

import (
	"encoding/json"
	"math/rand/v2"
	"testing"

	"toolctl/definitions"
)

func TestThePlainCheckPassesJustWhatTheValidatorDoes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	types := []definitions.Type{
		definitions.TypeString, definitions.TypeInteger, definitions.TypeFloat, definitions.TypeDecimal, definitions.TypeBoolean,
		definitions.TypeDate, definitions.TypeDatetime, definitions.TypeEmail, definitions.TypeAny, definitions.TypeMap,
	}
	values := []any{
		nil, true, "", "éé", "abc", "1.5", "2024-02-29", "2023-02-29", "a@b.c", json.Number("1"), json.Number("1.0"), json.Number("1.5"), json.Number("-1e2"),
		[]any{}, map[string]any{}, map[string]any{"a": nil},
	}
	passed := 0
	for range 300 {
		var members definitions.Values
		for _, name := range []string{"a", "b"} {
			member := &definitions.Value{Name: name, Type: types[random.IntN(len(types))], Optional: random.IntN(2) == 0, Omissible: random.IntN(2) == 0}
			if random.IntN(4) == 0 {
				member.Length.Max = "2"
			} else if random.IntN(4) == 0 {
				member.Range.Min = "1"
			}
			members = append(members, member)
		}
		checker := Compile(members.AsMap(), View{})
		for range 200 {
			row := map[string]any{}
			for range random.IntN(4) {
				row[[]string{"a", "b", "a", "b", "c"}[random.IntN(5)]] = values[random.IntN(len(values))]
			}
			passes, err := checker.plain.passes(row), checker.schema.Validate(row)
			if passes != (err == nil) {
				t.Fatalf("%v for %v, of which the validator says: %v", passes, row, err)
			} else if passes {
				passed++
			}
		}
	}
	if passed < 1000 {
		t.Errorf("only %d rows passed", passed)
	}
}
