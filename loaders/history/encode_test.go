package history

import (
	"encoding/json"
	"reflect"
	"testing"

	"toolctl/definitions/jsonvalue"
	"toolctl/loaders/source"
)

func TestLinesAreWhatTheirTagsSay(t *testing.T) {
	values := map[reflect.Type]any{
		reflect.TypeFor[string](): "a \"b\"\n", reflect.TypeFor[source.Action](): source.Update, reflect.TypeFor[bool](): true, reflect.TypeFor[int64](): int64(3),
		reflect.TypeFor[[]string](): []string{"x"}, reflect.TypeFor[jsonvalue.Object](): jsonvalue.Object{{Name: "n", Value: nil}},
		reflect.TypeFor[source.Stored](): source.Stored{"b": "t1", "a": ""}, reflect.TypeFor[*source.Table](): &source.Table{Name: "t"},
	}
	fill := func(line reflect.Value) {
		for _, field := range line.Elem().Fields() {
			field.Set(reflect.ValueOf(values[field.Type()]))
		}
	}
	var v view
	var r record
	fill(reflect.ValueOf(&v))
	fill(reflect.ValueOf(&r))
	r.Type, r.Hidden = "", "" // which only format 1 has
	for _, line := range []interface{ appendLine([]byte) []byte }{v, r, view{Action: source.SQL}, record{Before: source.Stored{}}} {
		want, err := json.Marshal(line)
		if got := string(line.appendLine(nil)); err != nil || got != string(want)+"\n" {
			t.Errorf("got %swant %s, %v", got, want, err)
		}
	}
}
