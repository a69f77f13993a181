package drupal

import (
	"encoding/json"
	"maps"
	"strings"

	"toolctl/definitions/jsonvalue"
	"toolctl/loaders/internal/compare"
)

// Drupal replaces a field whole, and resets each property that it is not sent. This file fills those in.

// attribute returns what to send so that the field takes the value and loses nothing else.
func (f field) attribute(value any, textFormat string) any {
	var held map[string]any
	if len(f.held) > 0 {
		held, _ = f.held[0].(map[string]any)
	}
	switch {
	case value == nil && held["alias"] != nil: // null would leave the URL alias in place
		return f.item("", held, textFormat)
	case value == nil:
		return nil
	case !f.isList && !isList(value):
		return f.item(value, held, textFormat)
	}
	list := []any{}
	for _, item := range compare.Items(value) {
		if f.isList {
			held = f.heldAs(item)
		}
		list = append(list, f.item(item, held, textFormat))
	}
	return list
}

// heldAs finds an item of a list by its main property, since its place says nothing once items move. It returns nil if
// several differ in the rest.
func (f field) heldAs(item any) (found map[string]any) {
	if given, isMap := item.(map[string]any); isMap {
		item = given[mainProperty(given)]
	}
	for _, candidate := range f.held {
		held, _ := candidate.(map[string]any)
		if main := mainProperty(held); main == "" || jsonvalue.AsText(held[main]) != jsonvalue.AsText(item) {
			continue
		}
		if found != nil && !jsonvalue.Equal(found, held) {
			return nil
		}
		found = held
	}
	return found
}

// mainProperty names the property that a single value stands for, or returns "".
func mainProperty(properties map[string]any) string {
	for _, name := range []string{"value", "uri", "alias", "country_code"} {
		if _, has := properties[name]; has {
			return name
		}
	}
	return ""
}

// item completes one value from the item that it replaces, which may be nil.
func (f field) item(value any, held map[string]any, textFormat string) any {
	given, isMap := value.(map[string]any)
	isFormatted := f.kind == formatted || formattedText(held) != nil
	main := mainProperty(held)
	if f.kind == urlAlias {
		main = "alias"
	}
	switch {
	case value == nil:
		return nil
	case f.kind == password:
		return passwordAsText(value)
	case isMap:
	case isFormatted:
		given = map[string]any{"value": jsonvalue.AsText(value)}
	case main != "":
		given = map[string]any{main: value}
	default:
		return f.scalar(value)
	}
	properties := map[string]any{}
	// A map is a whole value, unless Drupal would erase the item for want of its main property.
	_, hasMain := given[main]
	if !isMap || main != "" && !hasMain || isFormatted || main == "alias" {
		maps.Copy(properties, held)
	}
	maps.Copy(properties, given)
	if main == "alias" { // with any other pid, Drupal would make a second alias or take another entity's
		properties["pid"] = held["pid"]
	}
	if isFormatted {
		delete(properties, "processed")
		setsText := !isMap || !jsonvalue.Equal(properties["value"], held["value"])
		if setsText && properties["format"] == nil && textFormat != "" {
			properties["format"] = textFormat
		}
	}
	return properties
}

// scalar sends as text what may be meant for a text field, where PHP would turn 1.10 into 1.1 and true into 1.
// Number fields take text too.
func (f field) scalar(value any) any {
	number, _ := value.(json.Number)
	if len(f.seen) > 0 && kindOf(f.seen[0]) == text || f.kind == unknown && strings.ContainsAny(string(number), ".eE") {
		return jsonvalue.AsText(value)
	}
	return value
}

// holds reports whether sending an attribute would leave the field as it is.
func (f field) holds(attribute any) bool {
	sent := compare.Items(attribute)
	if len(f.held) == 0 || len(sent) != len(f.held) { // an empty field may only be one that the user cannot read
		return false
	}
	for i, item := range f.held {
		if properties := maps.Clone(formattedText(item)); properties != nil {
			delete(properties, "processed")
			item = properties
		}
		if !jsonvalue.Equal(item, sent[i]) {
			return false
		}
	}
	return true
}
