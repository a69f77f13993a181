package toolbelt

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"toolctl/definitions"
	"toolctl/runner/internal/entities"
	"toolctl/validation"
)

// fieldValues are the values to write, and where in the call's inputs each came from.
type fieldValues struct {
	form    *entities.Form
	locate  func(field string) string
	given   map[string]any
	merged  []string          // the fields of which pairs give only some members
	cells   []validation.Cell // those of a table's row that each give a field
	checked map[string]any
}

// readFields checks `fields`, laid over `base_fields`. Stored is what the entity holds, or nil for a new one.
func (c *call) readFields(ctx context.Context, bundle string, extent entities.Extent, stored map[string]any) (*fieldValues, error) {
	form, err := c.form(ctx, bundle, extent)
	if err != nil {
		return nil, err
	}
	if form.NoKey {
		return nil, c.entityType.NoKey("entity_type_id")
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
	f := &fieldValues{form: form, given: own, locate: func(field string) string { return under(inputOf(field))(field) }}
	if base != nil || own == nil {
		f.given = map[string]any{}
		maps.Copy(f.given, base)
		maps.Copy(f.given, own)
	}
	if f.given, err = c.Access.ResolveValues(ctx, c.entityType, form, f.given, stored, f.locate); err != nil {
		return nil, err
	}
	delete(c.Inputs, "base_fields")
	if stored == nil {
		f.checked, err = f.check(nil, f.locate)
		c.Inputs["fields"] = f.checked
		return f, err
	}
	for field, value := range f.given {
		if _, isMap := value.(map[string]any); isMap && !c.givesWhole(inputOf(field), field, form) {
			f.merged = append(f.merged, field)
		}
	}
	for _, argument := range c.Arguments {
		if cell, isCell := argument.(validation.Cell); isCell && len(cell.Path) == 2 && cell.Path[0] == "fields" {
			f.cells = append(f.cells, cell)
		}
	}
	if f.checked, err = f.check(stored, f.locate); err != nil {
		return nil, err
	}
	shown := maps.Clone(f.checked) // by a dry run, to an account that may not view what is stored
	for field, value := range f.given {
		if slices.Contains(f.merged, field) {
			shown[field] = value
		} else if _, written := shown[field]; !written {
			shown[field] = stored[field] // which is the value given
		}
	}
	c.Inputs["fields"] = shown
	return f, nil
}

func (c *call) form(ctx context.Context, bundle string, extent entities.Extent) (*entities.Form, error) {
	if !c.Ahead {
		return c.entityType.Form(ctx, bundle, extent)
	}
	if form := c.entityType.LastForm(bundle, extent); form != nil {
		return form, nil
	}
	return nil, errors.ErrUnsupported
}

// givesWhole reports whether any argument sets a field, other than by a pair or cell that reaches inside it.
func (c *call) givesWhole(input, field string, form *entities.Form) bool {
	others := slices.DeleteFunc(slices.Clone(c.Arguments), func(argument validation.Argument) bool {
		pair, _ := argument.(validation.Pair)
		cell, _ := argument.(validation.Cell)
		return strings.HasPrefix(pair.Name, input+"."+field+".") || len(cell.Path) > 2 && cell.Path[0] == input && cell.Path[1] == field
	})
	fields, _ := reread(others, input, form.Definition)
	_, given := validation.Lookup(validation.Coerce(form.Definition, fields), validation.Path{field})
	return given
}

// dependsOnStored reports whether other stored values would make for other values to write.
func (f *fieldValues) dependsOnStored() bool { return f.merged != nil || len(f.checked) < len(f.given) }

// check returns the values to write to an entity that holds stored, or to a new one for nil.
func (f *fieldValues) check(stored map[string]any, locate func(field string) string) (values map[string]any, err error) {
	values = f.given
	if stored != nil {
		values, err = f.changes(stored, locate)
	}
	if err == nil {
		values, err = f.form.Check(values, locate)
	}
	if err != nil {
		return nil, err
	}
	return values, f.form.CheckWrite(values, stored, locate)
}

// changes leaves out each value that changes nothing, which is then not even checked.
func (f *fieldValues) changes(stored map[string]any, locate func(field string) string) (values map[string]any, err error) {
	values = maps.Clone(f.given)
	for _, field := range f.merged {
		if values[field], err = setMembers(locate(field), stored[field], values[field].(map[string]any)); err != nil {
			return nil, err
		}
	}
	for _, cell := range f.cells { // as a value, what an export printed may read otherwise: the text "1" as a number
		held, field := stored[cell.Path[1]], f.form.Values.Get(cell.Path[1])
		neverNull := field != nil && !field.Optional // so an empty cell is a "" whose quotes a spreadsheet has dropped
		if cell.Text == definitions.AsText(held) && (cell.Null == (held == nil) || held == "" && neverNull) {
			delete(values, cell.Path[1])
		}
	}
	maps.DeleteFunc(values, func(field string, value any) bool { return f.form.IsUnchanged(field, value, stored) })
	return values, nil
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
