package toolbelt

import (
	"cmp"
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

	arguments []validation.Argument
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
	f := &fieldValues{form: form, given: own, arguments: c.Arguments, locate: func(field string) string { return under(inputOf(field))(field) }}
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
			shown[field] = givenMembers(value, cmp.Or(f.checked[field], stored[field]))
		} else if _, written := shown[field]; !written {
			shown[field] = stored[field] // which is the value given
		}
	}
	c.Inputs["fields"] = shown
	return f, nil
}

// givenMembers returns those members of a field's new value that the arguments named.
func givenMembers(given, value any) any {
	named, isMap := given.(map[string]any)
	if !isMap {
		return value
	}
	all, _ := value.(map[string]any)
	members := map[string]any{}
	for name, within := range named {
		members[name] = givenMembers(within, all[name])
	}
	return members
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
	if values, err = f.changes(stored, locate); err == nil {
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

	for _, cell := range f.cells { // as a value, what an export printed may read otherwise: the text "1" as a number
		held, field := stored[cell.Path[1]], f.form.Values.Get(cell.Path[1])
		neverNull := field != nil && !field.Optional // so an empty cell is a "" whose quotes a spreadsheet has dropped
		if cell.Text == definitions.AsText(held) && (cell.Null == (held == nil) || held == "" && neverNull) {
			delete(values, cell.Path[1])
		}
	}
	var faults entities.Faults
	for _, field := range slices.Concat(f.form.JSON, slices.DeleteFunc(slices.Clone(f.merged), f.form.HoldsJSON)) {
		if value, given := values[field]; given {
			values[field], err = validation.SetMembers(locate(field), stored[field], value, slices.Contains(f.merged, field))
			faults.Add(err)
		}
	}
	if stored != nil {
		maps.DeleteFunc(values, func(field string, value any) bool { return f.form.IsUnchanged(field, value, stored) })
	}
	return values, faults.Err()
}

// keyOrder is that of source.Write. Members that are set one by one take their places among those stored.
func (f *fieldValues) keyOrder(field string, stored definitions.KeyOrder) definitions.KeyOrder {
	all := validation.KeyOrder(f.arguments)
	given := slices.Concat(all.Within("fields"), all.Within("base_fields")).Within(field)
	if slices.Contains(f.merged, field) {
		return slices.Concat(stored, given)
	}
	return slices.Concat(given, stored)
}
