package validation

import (
	"maps"
	"slices"
	"strings"
	"toolctl/definitions/jsonvalue"
)

// Whole is a map that an argument gave a member of JSON. It replaces the stored member, where a plain map is only the
// way to the members that pairs name.
type Whole map[string]any

// SetMembers returns the value of a field that holds JSON, from what AssembleFields made of it. It reads each untyped
// text by the type of the stored member. With keep, it leaves the members that are not given as they are stored.
func SetMembers(path string, stored, given any, keep bool) (_ any, err error) {
	switch given := given.(type) {
	case jsonvalue.Untyped:
		return readUntyped(path, stored, given)
	case Whole:
		return SetMembers(path, stored, map[string]any(given), false)
	case map[string]any:
		kept, isMap := stored.(map[string]any)
		if items, isList := stored.([]any); keep && !isMap && stored != nil && (!isList || len(items) > 0) { // PHP stores an empty map as []
			return nil, Violate(path, "What is stored here is no map, so it has no members to set. Give the whole value.")
		}
		result := map[string]any{}
		if keep {
			maps.Copy(result, kept)
		}
		for _, name := range slices.Sorted(maps.Keys(given)) {
			if result[name], err = SetMembers(path+"."+name, kept[name], given[name], keep); err != nil {
				return nil, err
			}
		}
		return result, nil
	}
	return given, nil
}

func readUntyped(path string, stored any, text jsonvalue.Untyped) (any, error) {
	if err := CheckJSONText(path, text); err != nil {
		return nil, err
	}
	value, notJSON := jsonvalue.Parse([]byte(text))
	spelt, held := jsonvalue.TypeOf(value), jsonvalue.TypeOf(stored)
	switch {
	case stored == nil && text.StartsAsJSON():
		return value, nil
	case stored == nil && notJSON == nil && spelt != jsonvalue.TypeString:
		return nil, Violate(path, "This member is new or null, so %s could be %s or text. Write %s or %s.",
			text, jsonNoun(spelt), jsonPair(path, value), jsonPair(path, string(text)))
	case stored == nil:
		return string(text), nil
	}
	for _, reading := range text.Readings() {
		if jsonvalue.TypeOf(reading) == held {
			return reading, nil
		}
	}
	if notJSON != nil {
		value = string(text)
	}
	return nil, Violate(path, "This member is %s, and %s is not. To change its type, write %s.", jsonNoun(held), Brief(string(text)), jsonPair(path, value))
}

// CheckJSONText returns a violation for text that starts as JSON and is none, which is most often a typing mistake.
func CheckJSONText(path string, text jsonvalue.Untyped) error {
	if !text.StartsAsJSON() {
		return nil
	}
	if _, err := jsonvalue.Parse([]byte(text)); err != nil {
		return Violate(path, "The value starts as JSON, but cannot be read as that: %v. If it is text, write %s.", err, jsonPair(path, string(text)))
	}
	return nil
}

func jsonNoun(t jsonvalue.Type) string {
	return map[jsonvalue.Type]string{
		jsonvalue.TypeNull: "null", jsonvalue.TypeBoolean: "a boolean", jsonvalue.TypeNumber: "a number",
		jsonvalue.TypeString: "text", jsonvalue.TypeArray: "a list", jsonvalue.TypeObject: "a map",
	}[t]
}

// jsonPair writes name:=JSON for a shell. Like Brief, it leaves long text out.
func jsonPair(name string, value any) string {
	const maxLength = 80
	text := jsonvalue.Encode(value)
	if len(text) > maxLength {
		text = "JSON"
		if jsonvalue.TypeOf(value) == jsonvalue.TypeString {
			text = `"TEXT"`
		}
	}
	if strings.ContainsAny(text, `"[{`) {
		text = "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
	}
	return name + ":=" + text
}
