package store

import (
	"context"
	"slices"

	"toolctl/definitions"
	"toolctl/loaders/source"
)

func (r *repository) Bundles(context.Context) ([]definitions.Bundle, error) {
	if len(r.entityType.Bundles) == 0 {
		return []definitions.Bundle{{ID: r.entityType.ID, Label: r.entityType.Label}}, nil
	}
	return r.entityType.Bundles, nil
}

// Fields gives a bundle that is no longer declared the type's own fields.
func (r *repository) Fields(_ context.Context, bundle string) (source.Fields, error) {
	fields := source.Fields{Values: r.declared(bundle)}
	for _, field := range fields.Values {
		if field.Type == definitions.TypeMap || field.Type == definitions.TypeAny {
			fields.JSON = append(fields.JSON, field.Name)
		}
	}
	return fields, nil
}

func (r *repository) declared(bundleID string) definitions.Values {
	fields := slices.Clone(r.entityType.Fields)
	for _, bundle := range r.entityType.Bundles {
		if bundleID != "" && bundleID != bundle.ID {
			continue
		}
		for _, field := range bundle.Fields {
			switch i := slices.Index(fields.Names(), field.Name); {
			case i < 0:
				fields = append(fields, field)
			case bundleID == "":
				fields[i] = union(fields[i], field)
			default:
				fields[i] = field
			}
		}
	}
	return fields
}

// union returns a definition that allows what a or b does, for a name that several bundles declare.
func union(a, b *definitions.Value) *definitions.Value {
	both := &definitions.Value{Name: a.Name, Label: a.Label, Type: a.Type, Optional: !a.Required() || !b.Required()}
	switch {
	case a.Type != b.Type:
		both.Type = definitions.TypeAny
	case a.Type == definitions.TypeList:
		both.Items, both.Multiple = union(a.Items, b.Items), a.Multiple && b.Multiple
	}
	return both
}
