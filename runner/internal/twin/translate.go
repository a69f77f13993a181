package twin

import (
	"cmp"
	"encoding/json"
	"strings"

	"toolctl/definitions"
	"toolctl/validation"
)

// What a suggested command shows for a type or ID that the call did not reveal.
const (
	UnknownType validation.Unknown = "TYPE"
	UnknownID   validation.Unknown = "ID"
)

// Translate turns inputs that were given to a tool, and may not be valid, into those for its twin. Whatever
// stands where an entity belongs becomes a type and an ID. OnlyType fills in an unknown type, unless it is empty.
func Translate(original definitions.Values, given map[string]any, onlyType string) map[string]any {
	inputs := map[string]any{}
	for _, v := range original {
		value, present := given[v.Name]
		if !v.Leaf().IsEntity() {
			if value == nil && v.Required() && v.Type == definitions.TypeMap && v.Contains((*definitions.Value).IsEntity) {
				value, present = map[string]any{}, true
			}
			if present {
				inputs[v.Name] = translateWithin(v, value, onlyType)
			}
			continue
		}
		typeInput, idInput := names(v)
		if value == nil { // the twin's own inputs, given to its original
			value = validation.Coerce(idInputOf(v), given[idInput])
		}
		if value == nil && !v.Required() {
			continue
		}
		namedType, _ := given[typeInput].(string)
		inputs[idInput] = ids(v, value, &namedType)
		inputs[typeInput] = UnknownType
		if entityType := cmp.Or(namedType, v.Leaf().EntityType, onlyType); entityType != "" {
			inputs[typeInput] = entityType
		}
	}
	return inputs
}

func translateWithin(v *definitions.Value, value any, onlyType string) any {
	if members, ok := value.(map[string]any); ok && v.Properties != nil {
		return Translate(v.Properties, members, onlyType)
	}
	if list, ok := value.([]any); ok && v.Items != nil {
		items := make([]any, len(list))
		for i, item := range list {
			items[i] = translateWithin(v.Items, item, onlyType)
		}
		return items
	}
	return value
}

// ids returns the ID or IDs that a value holds, and notes the type of the first reference in it.
func ids(v *definitions.Value, value any, namedType *string) any {
	if v.Items != nil {
		list, _ := value.([]any)
		if len(list) == 0 && (value == nil || v.Count.Min != "" && v.Count.Min != "0") {
			list = []any{nil}
		}
		items := make([]any, len(list))
		for i, item := range list {
			items[i] = ids(v.Items, item, namedType)
		}
		return items
	}
	if entity, ok := value.(*definitions.Entity); ok {
		value = entity.Reference().Map()
	}
	if reference, ok := value.(map[string]any); ok {
		entityType, _ := reference["entity_type"].(string)
		listedType, _ := reference["type"].(string) // as entity_list names it
		entityType = cmp.Or(entityType, listedType)
		if *namedType = cmp.Or(*namedType, entityType); entityType != "" && entityType != *namedType {
			return UnknownID // under the list's type, its ID would name another entity
		}
		value = reference["id"]
	}
	switch id := value.(type) {
	case json.Number:
		return string(id)
	case string:
		if id != "" && !strings.HasPrefix(id, validation.HandlePrefix) {
			return id
		}
	}
	return UnknownID
}
