package drupaltest

import (
	"fmt"
	"slices"
	"time"
	"toolctl/definitions/jsonvalue"
)

// normalize returns what a field holds once it is given a value. Nothing of its old value is kept.
func (b Bundle) normalize(name string, value any) any {
	_, isList := b.Attributes[name].([]any)
	properties := b.Properties[name]
	if !isList && properties == nil {
		return value
	}
	kept := []any{}
	for _, item := range items(value) {
		if properties == nil {
			kept = append(kept, item)
		} else if filled := fill(properties, item); filled[properties[0]] != nil || name == "path" {
			kept = append(kept, filled)
		}
	}
	switch {
	case isList:
		return kept
	case len(kept) == 0:
		return nil
	}
	return kept[0]
}

// fill takes a single value for the main property, and resets every property that is not given.
func fill(properties []string, item any) map[string]any {
	given, isMap := item.(map[string]any)
	if !isMap {
		given = map[string]any{properties[0]: item}
	}
	filled := map[string]any{}
	for _, property := range properties {
		filled[property] = given[property]
	}
	if slices.Contains(properties, "processed") {
		filled["processed"] = filled["value"]
	}
	return filled
}

// cannotRead returns the objection to a value that fails before validation, and so comes with no pointer.
func (b Bundle) cannotRead(name string, value any) (detail string) {
	for _, item := range items(value) {
		given, isMap := item.(map[string]any)
		if !isMap {
			given = map[string]any{"value": item}
		}
		for property, part := range given {
			if properties := b.Properties[name]; isMap && properties != nil && !slices.Contains(properties, property) {
				return fmt.Sprintf("The property '%s' does not exist on the '%s' field of type 'map'.", property, name)
			}
			if _, err := time.Parse(time.DateOnly, jsonvalue.AsText(part)); err != nil && part != nil && slices.Contains(b.Dates, name) {
				return fmt.Sprintf(`The specified date "%s" is not in an accepted format: "Y-m-d" (date-only).`, jsonvalue.AsText(part))
			}
		}
	}
	return ""
}

// items returns the values of a field, whether it holds none, one or a list.
func items(value any) []any {
	if list, isList := value.([]any); isList || value == nil {
		return list
	}
	return []any{value}
}
