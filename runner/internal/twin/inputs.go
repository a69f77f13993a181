// Package twin turns a tool's entity inputs into types and IDs, and back.
package twin

import (
	"cmp"
	"slices"
	"strings"

	"toolctl/definitions"
	"toolctl/validation"
)

// Suffix is what a twin adds to the ID of its original.
const Suffix = "_by_id"

// names returns the two inputs that stand for an entity, or for a list of entities.
func names(entity *definitions.Value) (typeInput, idInput string) {
	if entity.Type == definitions.TypeList {
		return entity.Name + "_type_id", entity.Name + "_ids"
	}
	return entity.Name + "_type_id", entity.Name + "_id"
}

// Inputs returns the inputs of a tool's twin, and an error for each name that clashes with another.
func Inputs(original definitions.Values) (definitions.Values, definitions.Errors) {
	inputs := definitions.Values{}
	var errs definitions.Errors
	for _, v := range original {
		if !v.Leaf().IsEntity() {
			part, partErrs := within(v)
			inputs, errs = append(inputs, part), append(errs, partErrs...)
			continue
		}
		for _, made := range []*definitions.Value{typeInputOf(v), idInputOf(v)} {
			if other := clash(made.Name, append(inputs, original...)); other != nil {
				errs = append(errs, v.At.Name.Errorf("The tool's twin takes the entity '%s' as '%s', which clashes with the input '%s'. Rename one.",
					v.Name, made.Name, other.Name))
			}
			inputs = append(inputs, made)
		}
	}
	return inputs, errs
}

func clash(name string, others definitions.Values) *definitions.Value {
	for _, other := range others {
		if strings.EqualFold(other.Name, name) {
			return other
		}
	}
	return nil
}

func within(v *definitions.Value) (*definitions.Value, definitions.Errors) {
	if !v.Contains((*definitions.Value).IsEntity) {
		return v, nil
	}
	changed := *v
	changed.Examples = nil
	var errs definitions.Errors
	if v.Items != nil {
		changed.Items, errs = within(v.Items)
	} else {
		changed.Properties, errs = Inputs(v.Properties)
	}
	return &changed, errs
}

func typeInputOf(v *definitions.Value) *definitions.Value {
	input := &definitions.Value{Type: definitions.TypeString, Label: v.Label + " type", Optional: !v.Required(), At: v.At}
	input.Name, _ = names(v)
	if entityType := v.Leaf().EntityType; entityType != "" {
		input.Optional, input.Default, input.Choices = false, entityType, []any{entityType}
	}
	return input
}

func idInputOf(v *definitions.Value) *definitions.Value {
	input := *v
	input.Label, input.Examples, input.EntityType, input.Bundles = v.Label+" ID", nil, "", nil
	_, input.Name = names(v)
	if v.IsEntity() {
		input.Type = definitions.TypeString
	} else {
		input.Label, input.Items = input.Label+"s", idInputOf(v.Items)
	}
	return &input
}

// Path returns the path of a twin's input that stands for a path of its original's.
func Path(original definitions.Values, path validation.Path) validation.Path {
	v := original.AsMap()
	for i, part := range path {
		if v.Items != nil {
			v = v.Items
		} else if v = v.Member(part); v.Leaf().IsEntity() {
			_, idInput := names(v)
			return path[:i].With(idInput)
		}
	}
	return path
}

// EntityOf returns the entity input that a path of a twin's inputs stands for, or nil.
func EntityOf(original definitions.Values, path validation.Path) *definitions.Value {
	parent := original.AsMap()
	for _, part := range path[:len(path)-1] {
		parent = cmp.Or(parent.Items, parent.Member(part))
	}
	for _, v := range parent.Properties {
		if typeInput, idInput := names(v); v.Leaf().IsEntity() && slices.Contains([]string{typeInput, idInput}, path[len(path)-1]) {
			return v
		}
	}
	return nil
}
