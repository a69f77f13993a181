package definitions

import (
	"encoding/json"
	"strings"
)

// JSONType is the type of a JSON value, by the name that JSON Schema gives it.
type JSONType string

// The types of JSON values.
const (
	JSONNull    JSONType = "null"
	JSONBoolean JSONType = "boolean"
	JSONNumber  JSONType = "number"
	JSONString  JSONType = "string"
	JSONArray   JSONType = "array"
	JSONObject  JSONType = "object"
)

// JSONTypeOf returns the type of a JSON value.
func JSONTypeOf(value any) JSONType {
	switch value.(type) {
	case bool:
		return JSONBoolean
	case json.Number:
		return JSONNumber
	case string:
		return JSONString
	case []any:
		return JSONArray
	case map[string]any:
		return JSONObject
	}
	return JSONNull
}

// Untyped is the text of a pair or a cell for a member of JSON. No definition says what it means: the stored member does.
type Untyped string

// Readings returns what the text can stand for, at most one value of each type. Null is never among them.
func (u Untyped) Readings() []any {
	readings := []any{string(u)}
	if truth, ok := ParseBool(string(u)); ok {
		readings = append(readings, truth)
	}
	switch value, err := ParseJSON([]byte(u)); JSONTypeOf(value) {
	case JSONNumber, JSONArray, JSONObject:
		if err == nil {
			readings = append(readings, value)
		}
	}
	return readings
}

// StartsAsJSON reports whether the text starts as a JSON object or array does.
func (u Untyped) StartsAsJSON() bool {
	text := strings.TrimSpace(string(u))
	return strings.HasPrefix(text, "{") || strings.HasPrefix(text, "[")
}
