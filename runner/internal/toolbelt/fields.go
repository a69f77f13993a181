package toolbelt

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"toolctl/runner/internal/entities"
	"toolctl/validation"
)

// fieldValues are the values to write, and where in the call's inputs each came from.
type fieldValues struct {
	form    *entities.Form
	locate  func(field string) string
	given   map[string]any
	merged  []string // the fields of which pairs give only some members
	checked map[string]any
}

// readFields checks `fields`, laid over `base_fields`. Stored is what the entity holds, or nil for a new one.
func (c *call) readFields(ctx context.Context, bundle string, extent entities.Extent, stored map[string]any) (*fieldValues, error) {
	form, err := c.entityType.Form(ctx, bundle, extent)
	if err != nil {
		return nil, err
	}
	base, baseErr := c.rereadFields("base_fields", form)
	own, ownErr := c.rereadFields("fields", form)
	if err := errors.Join(baseErr, ownErr); err != nil {
		return nil, err
	}
	inputOf := func(field string) string {
		_, inBase := base[field]
		if _, inOwn := own[field]; inBase && !inOwn {
			return "base_fields"
		}
		return "fields"
	}
	f := &fieldValues{form: form, given: map[string]any{}, locate: func(field string) string { return under(inputOf(field))(field) }}
	maps.Copy(f.given, base)
	maps.Copy(f.given, own)
	for field, value := range f.given {
		if _, isMap := value.(map[string]any); isMap && stored != nil && !c.givesWhole(inputOf(field), field, form) {
			f.merged = append(f.merged, field)
		}
	}
	if f.checked, err = f.check(stored); err != nil {
		return nil, err
	}
	shown := maps.Clone(f.checked) // by a dry run, to an account that may not view the other members
	for _, field := range f.merged {
		shown[field] = f.given[field]
	}
	c.Inputs["fields"] = shown
	delete(c.Inputs, "base_fields")
	return f, nil
}

// givesWhole reports whether any argument sets a field, other than by a pair that reaches inside it.
func (c *call) givesWhole(input, field string, form *entities.Form) bool {
	others := slices.DeleteFunc(slices.Clone(c.Arguments), func(argument validation.Argument) bool {
		pair, isPair := argument.(validation.Pair)
		return isPair && strings.HasPrefix(pair.Name, input+"."+field+".")
	})
	fields, _ := reread(others, input, form.Definition)
	_, given := validation.Lookup(validation.Coerce(form.Definition, fields), validation.Path{field})
	return given
}

// check returns the values to write to an entity that holds stored.
func (f *fieldValues) check(stored map[string]any) (values map[string]any, err error) {
	values = maps.Clone(f.given)
	for _, field := range f.merged {
		if values[field], err = setMembers(f.locate(field), stored[field], values[field].(map[string]any)); err != nil {
			return nil, err
		}
	}
	if values, err = f.form.Check(values, f.locate); err != nil {
		return nil, err
	}
	return values, f.form.CheckWrite(values, stored, f.locate)
}

// setMembers returns a copy of a stored map with these members set, at any depth.
func setMembers(path string, stored any, members map[string]any) (result map[string]any, err error) {
	kept, isMap := stored.(map[string]any)
	if items, isList := stored.([]any); !isMap && stored != nil && (!isList || len(items) > 0) { // PHP stores an empty map as []
		return nil, validation.Violate(path, "What is stored here is no map, so it has no members to set. Give the whole value.")
	}
	result = map[string]any{}
	maps.Copy(result, kept)
	for name, value := range members {
		if deeper, isMap := value.(map[string]any); isMap {
			value, err = setMembers(path+"."+name, kept[name], deeper)
		}
		if err != nil {
			return nil, err
		}
		result[name] = value
	}
	return result, nil
}
