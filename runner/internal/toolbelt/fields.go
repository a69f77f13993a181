package toolbelt

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"toolctl/definitions"
	"toolctl/definitions/jsonvalue"
	"toolctl/runner/internal/entities"
	"toolctl/validation"
)

// fieldValues are the values to write, and where in the call's inputs each came from.
type fieldValues struct {
	checker *entities.FieldChecker
	locate  func(field string) string
	given   map[string]any
	merged  []string // the fields of which pairs give only some members
	row     fileRow
	checked map[string]any

	arguments  []validation.Argument
	entityName string // for messages; empty for a new entity
}

// readFields checks `fields`, laid over `base_fields`. Current is nil for a new entity.
func (c *call) readFields(ctx context.Context, bundle string, extent entities.Extent, current *definitions.Entity) (*fieldValues, error) {
	checker, err := c.checker(ctx, bundle, extent)
	if err != nil {
		return nil, err
	}
	if checker.NoKey {
		return nil, c.entityType.NoKey("entity_type_id")
	}
	base, baseErr := c.rereadFields("base_fields", checker)
	own, ownErr := c.ownFields.values, error(nil)
	if own == nil || checker.Table == "" && c.ownFields.bundle != bundle {
		own, ownErr = c.rereadFields("fields", checker)
	}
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
	f := &fieldValues{checker: checker, given: own, arguments: c.Arguments, locate: func(field string) string { return under(inputOf(field))(field) }}
	if base != nil || own == nil {
		f.given = map[string]any{}
		maps.Copy(f.given, base)
		maps.Copy(f.given, own)
	}
	var stored map[string]any
	if current != nil {
		stored, f.entityName = current.Fields, name(current)
	}
	if err := c.readRow(f, stored); err != nil {
		return nil, err
	}
	if c.copies {
		c.finishCopy(f)
	}
	if f.given, err = c.Access.ResolveValues(ctx, c.entityType, checker, f.given, stored, f.locate); err != nil {
		return nil, err
	}
	delete(c.Inputs, "base_fields")
	if stored == nil {
		f.checked, err = f.check(ctx, nil, f.locate)
		c.Inputs["fields"] = f.checked
		return f, err
	}
	for field, value := range f.given {
		if _, isMap := value.(map[string]any); isMap && !c.givesWhole(inputOf(field), field, checker) {
			f.merged = append(f.merged, field)
		}
	}
	if f.checked, err = f.check(ctx, stored, f.locate); err != nil {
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

func (c *call) checker(ctx context.Context, bundle string, extent entities.Extent) (*entities.FieldChecker, error) {
	if !c.Ahead {
		return c.entityType.Checker(ctx, bundle, extent)
	}
	if checker := c.entityType.LastChecker(bundle, extent); checker != nil {
		return checker, nil
	}
	return nil, errors.ErrUnsupported
}

// givesMembers reports whether any pair or cell reaches inside a field.
func (c *call) givesMembers(input, field string) bool {
	return slices.ContainsFunc(c.Arguments, func(argument validation.Argument) bool { return isMember(argument, input, field) })
}

func isMember(argument validation.Argument, input, field string) bool {
	pair, isPair := argument.(validation.Pair)
	cell, _ := argument.(validation.Cell)
	return isPair && strings.HasPrefix(pair.Name, input+"."+field+".") || len(cell.Path) > 2 && cell.Path[0] == input && cell.Path[1] == field
}

// givesWhole reports whether any other argument sets a field.
func (c *call) givesWhole(input, field string, checker *entities.FieldChecker) bool {
	others := slices.DeleteFunc(slices.Clone(c.Arguments), func(argument validation.Argument) bool { return isMember(argument, input, field) })
	fields, _ := reread(others, input, checker.Definition)
	_, given := validation.Lookup(validation.Coerce(checker.Definition, fields), validation.Path{field})
	return given
}

// dependsOnStored reports whether other stored values would make for other values to write.
func (f *fieldValues) dependsOnStored() bool {
	return f.merged != nil || len(f.checked) < len(f.given) || f.row.Revision.ID != ""
}

// patch is that of a source.Write.
func (f *fieldValues) patch(ctx context.Context) func(stored map[string]any) (map[string]any, error) {
	return func(stored map[string]any) (map[string]any, error) {
		return f.check(ctx, stored, func(field string) string { return field })
	}
}

// relocate moves the violations that a write found in its fields to the inputs that gave them. F is nil for a delete.
func (f *fieldValues) relocate(err error) error {
	if violations, invalid := errors.AsType[validation.Violations](err); invalid && f != nil {
		return f.checker.Relocate(violations, f.locate)
	}
	return err
}

// check returns the values to write to an entity that holds stored, or to a new one for nil.
func (f *fieldValues) check(ctx context.Context, stored map[string]any, locate func(field string) string) (values map[string]any, err error) {
	if values, err = f.changes(stored, locate); err == nil {
		values, err = f.checker.Check(values, locate)
	}
	if err == nil {
		err = f.checkEdits(ctx, values, stored, locate)
	}
	if err != nil {
		return nil, err
	}
	return values, f.checker.CheckWrite(values, stored, locate)
}

// changes leaves out each value that changes nothing, which is then not even checked.
func (f *fieldValues) changes(stored map[string]any, locate func(field string) string) (values map[string]any, err error) {
	if stored == nil && f.checker.JSON == nil {
		return f.given, nil
	}
	values = maps.Clone(f.given)
	if stored != nil {
		f.dropStored(values, stored)
	}
	var faults entities.Faults
	for _, field := range slices.Concat(f.checker.JSON, slices.DeleteFunc(slices.Clone(f.merged), f.checker.HoldsJSON)) {
		if value, given := values[field]; given {
			values[field], err = validation.SetMembers(locate(field), stored[field], value, slices.Contains(f.merged, field))
			faults.Add(err)
		}
	}
	if stored != nil {
		maps.DeleteFunc(values, func(field string, value any) bool { return f.checker.IsUnchanged(field, value, stored) })
	}
	return values, faults.Err()
}

// keyOrder is that of source.Write. Members that are set one by one take their places among those stored.
func (f *fieldValues) keyOrder(field string, stored jsonvalue.KeyOrder) jsonvalue.KeyOrder {
	all := validation.KeyOrder(f.arguments)
	given := slices.Concat(all.Within("fields"), all.Within("base_fields")).Within(field)
	if slices.Contains(f.merged, field) {
		return slices.Concat(stored, given)
	}
	return slices.Concat(given, stored)
}
