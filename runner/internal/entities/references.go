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
	neighbours := slices.DeleteFunc(a.Types(), func(other *Type) bool { return other.Source != t.Source })
	fields.Values = slices.Clone(fields.Values)
	for i, field := range fields.Values {
		if target, refers := fields.ForeignKeys[field.Name]; refers {
			marked := *field
			marked.ForeignKey, fields.Values[i] = keyedBy(ctx, neighbours, target), &marked
		}
	}
	return fields, nil
}

// keyedBy returns the first type whose ID is that column, or "". It asks the database only about those whose table may be it.
func keyedBy(ctx context.Context, types []*Type, target source.Column) string {
	for _, t := range types {
		if !strings.HasSuffix(strings.ToLower("."+target.Table), strings.ToLower("."+t.Table)) {
			continue
		}
		if fields, err := t.Repository.Fields(ctx, ""); err == nil && fields.Table == target.Table && fields.Key == target.Name {
			return t.ID
		}
	}
	return ""
}

// ResolveValues checks the names in a write to an open form, and has the source find the entities that its values
// refer to. Stored is nil for a new entity.
func (a Access) ResolveValues(ctx context.Context, t *Type, form *Form, values, stored map[string]any, locate func(field string) string) (map[string]any, error) {
	resolver, resolves := t.Repository.(source.Resolver)
	if !resolves {
		return values, nil
	}
	unseen := maps.Clone(values)
	maps.DeleteFunc(unseen, func(name string, _ any) bool { _, has := stored[name]; return has })
	if err := form.CheckOpenNames(ctx, unseen, locate); err != nil {
		return nil, err
	}
	resolved, err := resolver.Resolve(ctx, form.bundle, values, stored, a.lookupIn(t.Source))
	if violations, invalid := errors.AsType[validation.Violations](err); invalid {
		return nil, form.Relocate(violations, locate)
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
