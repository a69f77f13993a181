package jsonvalue

import (
	"bytes"
	"encoding/json"
	"reflect"
	"testing"
)

func FuzzJSONReadsAsTheStandardLibraryDoesAndRoundTrips(f *testing.F) {
	for _, seed := range []string{`{"a":[1.10,-0,1e308,null,true],"b":{"":"\ud83d\ude00<\u0000"}}`, `{"a":1,"a":2}`, `[1,]`, `{a:b}`, `“a”`, `1 2`} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		value, err := Parse(text)
		if err != nil {
			return
		}
		var standard any
		decoder := json.NewDecoder(bytes.NewReader(text))
		decoder.UseNumber()
		if err := decoder.Decode(&standard); err != nil || !json.Valid(text) || !reflect.DeepEqual(value, standard) {
			t.Fatalf("read %#v, and encoding/json %#v, %v", value, standard, err)
		}
		if err := CheckLimits(value); err != nil {
			t.Fatal(err)
		}
		if again, err := Parse([]byte(Encode(value))); err != nil || !reflect.DeepEqual(again, value) {
			t.Fatalf("%s read back as %#v, %v", Encode(value), again, err)
		}
	})
}
