package compare

import (
	"maps"
	"slices"

	"toolctl/loaders/source"
)

// FieldsToSet returns what a write sets on an entity that holds these values now, or a *source.Stale if they are not
// the ones that it expects.
func FieldsToSet(write source.Write, stored map[string]any) (map[string]any, error) {
	var changed []string
	for _, field := range slices.Sorted(maps.Keys(write.Expected)) {
		if !source.Equal(stored[field], write.Expected[field]) {
			changed = append(changed, field)
		}
	}
	switch {
	case changed != nil:
		return nil, &source.Stale{Fields: changed}
	case write.Patch != nil:
		return write.Patch(stored)
	}
	return write.Fields, nil
}
