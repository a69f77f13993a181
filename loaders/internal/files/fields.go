package files

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"

	"toolctl/definitions"
	"toolctl/loaders/source"
)

// Fields describes the keys that any readable file has, each by the type that all of its values share.
func (r *repository) Fields(context.Context, string) (source.Fields, error) {
	ids, err := r.ids()
	types := map[string]definitions.Type{}
	for _, id := range ids {
		if entity, err := r.read(id); err == nil {
			for name, value := range entity.Fields {
				types[name] = widen(types[name], value)
			}
		}
	}
	fields := source.Fields{Open: len(types) == 0, JSON: slices.Sorted(maps.Keys(types))}
	for _, name := range fields.JSON {
		fields.Values = append(fields.Values, &definitions.Value{
			Name: name, Label: definitions.DefaultLabel(name), Type: cmp.Or(types[name], definitions.TypeAny), Optional: true,
		})
	}
	return fields, err
}

func widen(known definitions.Type, value any) definitions.Type {
	own := definitions.TypeAny
	switch value.(type) {
	case nil:
		return known
	case string:
		own = definitions.TypeString
	case bool:
		own = definitions.TypeBoolean
	case json.Number:
		own = definitions.TypeFloat
	}
	if known != "" && known != own {
		return definitions.TypeAny
	}
	return own
}
