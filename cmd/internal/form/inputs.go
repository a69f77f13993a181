package form

import (
	"context"
	"maps"
	"slices"

	"toolctl/definitions"
	"toolctl/runner"
)

// narrowedInputs returns the inputs as the answers so far allow them, and drops the answers that a later one has
// made meaningless. For an input that is an entity's ID, the entity is picked.
func (f *Form) narrowedInputs(ctx context.Context, tool *runner.Tool) (*definitions.Value, error) {
	if definitions.Provider(tool.ID) != definitions.BuiltinProvider {
		return tool.Inputs.AsMap(), nil
	}
	narrowed, err := f.Entities.NarrowInputs(ctx, tool, f.given, false)
	var inputs definitions.Values
	for _, input := range narrowed {
		v := *input
		if v.Redundant {
			continue
		}
		if v.References != "" {
			v.Type, v.EntityType, v.Label = definitions.TypeEntity, v.References, "Entity"
		}
		if value, given := f.given[v.Name]; given && !prune(&v, value) {
			delete(f.given, v.Name)
		}
		inputs = append(inputs, &v)
	}
	return inputs.AsMap(), err
}

// prune removes the members of an answer that are no longer offered, and reports whether the answer still is.
func prune(v *definitions.Value, value any) bool {
	switch value := value.(type) {
	case *definitions.Entity:
		return v.EntityType == "" || v.EntityType == value.Type
	case string:
		return !v.IsEntity() && (v.Choices == nil || slices.Contains(v.Choices, any(value)))
	case map[string]any:
		maps.DeleteFunc(value, func(name string, _ any) bool { return v.Properties != nil && v.Properties.Get(name) == nil })
	}
	return true
}
