package compare

import (
	"maps"
	"slices"

	"toolctl/definitions/jsonvalue"
	"toolctl/loaders/source"
)

// FieldsToSet returns what a write sets on an entity that holds these values now, or a *source.Stale if they are not
// the ones that it expects. It leaves out a value that the field already reads as, since reading may have lost detail.
func FieldsToSet(write source.Write, stored map[string]any) (fields map[string]any, err error) {
	var changed []string
	for field, expected := range write.Expected {
		if !jsonvalue.Equal(stored[field], expected) {
			changed = append(changed, field)
		}
	}
	if slices.Sort(changed); changed != nil {
		return nil, &source.Stale{Fields: changed}
	}
	fields = maps.Clone(write.Fields)
	if write.Patch != nil && write.Locked.Row == nil {
		fields, err = write.Patch(stored)
	}
	maps.DeleteFunc(fields, func(name string, value any) bool {
		current, exists := stored[name]
		return exists && jsonvalue.Equal(value, current)
	})
	return fields, err
}
