package entities

import (
	"context"
	"slices"
	"strings"

	"toolctl/loaders/source"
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
