package jsonvalue

import (
	"encoding/json"
	"strings"
)

// Type is the type of a JSON value, by the name that JSON Schema gives it.
type Type string

// The types of JSON values.
const (
	TypeNull    Type = "null"
	TypeBoolean Type = "boolean"
	TypeNumber  Type = "number"
	TypeString  Type = "string"
	TypeArray   Type = "array"
	TypeObject  Type = "object"
)

// TypeOf returns the type of a JSON value.
func TypeOf(value any) Type {
	switch value.(type) {
	case bool:
		return TypeBoolean
	case json.Number:
		return TypeNumber
	case string:
		return TypeString
	case []any:
		return TypeArray
	case map[string]any:
		return TypeObject
	}
	return TypeNull
}

// Untyped is the text of a pair or a cell for a member of JSON. No definition says what it means: the stored member does.
type Untyped string

// Readings returns what the text can stand for, at most one value of each type. Null is never among them.
func (u Untyped) Readings() []any {
	readings := []any{string(u)}
	if truth, ok := ParseBool(string(u)); ok {
		readings = append(readings, truth)
	}
	switch value, err := Parse([]byte(u)); TypeOf(value) {
	case TypeNumber, TypeArray, TypeObject:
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

// Native is a column's value in the database's own text, where the field's type has no form for it: NaN, a date before
// the year 1, or the null of JSON as against that of SQL, which is the empty text. Only a cell of a file can give one.
type Native string

// MarshalJSON writes both nulls as null, and anything else as text.
func (n Native) MarshalJSON() ([]byte, error) {
	if n == "" || n == "null" {
		return []byte("null"), nil
	}
	return Append(nil, string(n)), nil
}

// ParseBool reads the words for true and false that toolctl accepts, in any case.
func ParseBool(text string) (truth, ok bool) {
	switch strings.ToLower(text) {
	case "true", "yes", "on", "1":
		return true, true
	case "false", "no", "off", "0":
		return false, true
	}
	return false, false
}
