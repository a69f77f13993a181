package entities

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"toolctl/definitions"
	"toolctl/loaders/source"
	"toolctl/validation"
)

// Fields describes the entities of a bundle, and marks each field that holds the key of a type that the account may view.
func (a Access) Fields(ctx context.Context, t *Type, bundle string) (source.Fields, error) {
	fields, err := t.Repository.Fields(ctx, bundle)
	if err != nil || len(fields.ForeignKeys) == 0 {
		return fields, err
	}
	neighbours := a.typesIn(t.Source)
	fields.Values = slices.Clone(fields.Values)
	for i, field := range fields.Values {
		if target, refers := fields.ForeignKeys[field.Name]; refers {
			marked := *field
			marked.ForeignKey, fields.Values[i] = keyedBy(ctx, neighbours, target), &marked
		}
	}
	return fields, nil
}

func (a Access) typesIn(sourceName string) []*Type {
	return slices.DeleteFunc(a.Types(), func(t *Type) bool { return t.Source != sourceName })
}

// ResolveCondition returns a condition's value with each <field>:<value> that names the target of a reference replaced
// by what the field holds for it.
func (a Access) ResolveCondition(ctx context.Context, t *Type, checker *FieldChecker, path string, c source.Condition) (_ any, err error) {
	if resolver, resolves := t.Repository.(source.Resolver); resolves {
		if err := a.CheckRelated(ctx, t, path, c.Field, c.Value); err != nil {
			return nil, err
		}
		c, err = resolver.ResolveCondition(ctx, checker.Bundle, c, a.lookupIn(t.Source))
		if violations, invalid := errors.AsType[validation.Violations](err); invalid {
			violations[0].Path = path
		}
		return c.Value, err
	}
	target, refers := checker.ForeignKeys[c.Field]
	if !refers || !slices.Contains([]source.Operator{source.Equals, source.NotEquals, source.In}, c.Operator) {
		return c.Value, nil
	}
	if items, isList := c.Value.([]any); isList {
		items = slices.Clone(items)
		for i := 0; i < len(items) && err == nil; i++ {
			items[i], err = a.referenceTo(ctx, t, target, path, items[i])
		}
		return items, err
	}
	return a.referenceTo(ctx, t, target, path, c.Value)
}

func (a Access) referenceTo(ctx context.Context, from *Type, target source.Column, path string, value any) (any, error) {
	text, _ := value.(string)
	field, _, hasColon := strings.Cut(text, ":")
	if !hasColon {
		return value, nil
	}
	for _, t := range a.typesIn(from.Source) {
		if fields, ok := t.onTable(ctx, target.Table); ok && slices.Contains(t.Lookup, field) && fields.Values.Get(target.Name) != nil {
			entity, err := t.Load(ctx, path, text)
			if err != nil {
				return nil, err
			}
			if entity.Fields[target.Name] == nil { // as a condition, null would match the rows that refer to nothing
				return nil, validation.Violate(path, "That %s has no %s, so nothing refers to it.", t.ID, target.Name)
			}
			return entity.Fields[target.Name], nil
		}
	}
	return value, nil
}

// onTable returns the type's fields if it is a table's. It asks the database only if its table's name may be that one.
func (t *Type) onTable(ctx context.Context, table string) (fields source.Fields, ok bool) {
	if !strings.HasSuffix(strings.ToLower("."+table), strings.ToLower("."+t.Table)) {
		return fields, false
	}
	fields, err := t.Repository.Fields(ctx, "")
	return fields, err == nil && fields.Table == table
}

// keyedBy returns the first type whose ID is that column, or "".
func keyedBy(ctx context.Context, types []*Type, target source.Column) string {
	for _, t := range types {
		if fields, ok := t.onTable(ctx, target.Table); ok && fields.Key == target.Name {
			return t.ID
		}
	}
	return ""
}

// ResolveValues checks the names in a write to an open checker, and has the source find the entities that its values
// refer to. Stored is nil for a new entity.
func (a Access) ResolveValues(ctx context.Context, t *Type, checker *FieldChecker, values, stored map[string]any, locate func(field string) string) (map[string]any, error) {
	resolver, resolves := t.Repository.(source.Resolver)
	if !resolves {
		return values, nil
	}
	unseen := maps.Clone(values)
	maps.DeleteFunc(unseen, func(name string, _ any) bool { _, has := stored[name]; return has })
	if err := checker.CheckOpenNames(ctx, unseen, locate); err != nil {
		return nil, err
	}
	resolved, err := resolver.Resolve(ctx, checker.Bundle, values, stored, a.lookupIn(t.Source))
	if violations, invalid := errors.AsType[validation.Violations](err); invalid {
		return nil, checker.Relocate(violations, locate)
	}
	return resolved, err
}

// lookupIn uses the lookups of a source's types, of which the account may know only those that it may view.
func (a Access) lookupIn(sourceName string) source.Lookup {
	return func(ctx context.Context, path, resource, text string) (*definitions.Entity, error) {
		field, _, _ := strings.Cut(text, ":")
		for _, t := range a.Types() {
			if t.Source == sourceName && t.Resource == resource && slices.Contains(t.Lookup, field) {
				return t.lookUp(ctx, path, text)
			}
		}
		return nil, nil
	}
}
