package validation

import (
	"encoding/json"
	"fmt"
	"reflect"
	"unicode/utf8"

	jsonv2 "github.com/go-json-experiment/json"

	"toolctl/definitions"
	"toolctl/definitions/jsonvalue"
)

// FromGo returns a copy of a map that Go code built, made of JSON values and entities alone. A nil slice or map
// is empty, not null. Structs and other types are read as their JSON.
func FromGo(members map[string]any) (map[string]any, error) {
	converted := make(map[string]any, len(members))
	for name, member := range members {
		var err error
		if converted[name], err = fromGo(member, 2); err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
	}
	return converted, nil
}

func fromGo(value any, depth int) (any, error) {
	switch value := value.(type) {
	case nil, bool:
		return value, nil
	case string:
		if !utf8.ValidString(value) {
			return nil, jsonvalue.ErrNotUTF8
		}
		return value, nil
	case *definitions.Entity:
		if value == nil {
			return nil, nil
		}
		return value, nil
	case definitions.Entity:
		return &value, nil
	case json.Marshaler, json.Number, []byte:
		return throughJSON(value)
	}
	container := reflect.ValueOf(value)
	isList := container.Kind() == reflect.Slice || container.Kind() == reflect.Array && container.Type().Elem().Kind() != reflect.Uint8
	if !isList && (container.Kind() != reflect.Map || container.Type().Key().Kind() != reflect.String) {
		return throughJSON(value)
	}
	if depth > jsonvalue.MaxDepth {
		return nil, jsonvalue.ErrTooDeep
	}
	items, members := []any{}, map[string]any{}
	for key, part := range container.Seq2() {
		converted, err := fromGo(part.Interface(), depth+1)
		if err != nil {
			return nil, err
		}
		if isList {
			items = append(items, converted)
		} else {
			members[key.String()] = converted
		}
	}
	if isList {
		return items, nil
	}
	return members, nil
}

// throughJSON uses the newer JSON package because that one writes nil slices and maps as empty ones.
func throughJSON(value any) (any, error) {
	text, err := jsonv2.Marshal(value, jsonv2.WithMarshalers(jsonv2.MarshalFunc(func(number json.Number) ([]byte, error) {
		return []byte(number), nil
	})))
	if err != nil {
		return nil, fmt.Errorf("this %T has no JSON form", value)
	}
	return jsonvalue.Parse(text)
}
