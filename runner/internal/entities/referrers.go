package entities

import (
	"context"
	"errors"
	"slices"

	"toolctl/definitions"
	"toolctl/loaders/source"
	"toolctl/validation"
)

// Referrer is one way in which the entities of a type refer to those of another.
type Referrer struct {
	Type    *Type
	Fields  []string
	targets []string // the other's fields that they hold; nil for its ID
}

// Values returns what the Fields hold to refer to an entity.
func (r Referrer) Values(entity *definitions.Entity) (values []any) {
	if r.targets == nil {
		return []any{entity.ID}
	}
	for _, field := range r.targets {
		values = append(values, entity.Fields[field])
	}
	return values
}

// Referrers returns, in order of type, those that the account may view among the types wanted. Only a source has any.
func (a Access) Referrers(ctx context.Context, t *Type, wanted func(id string) bool) (referrers []Referrer, err error) {
	details, err := t.Details(ctx)
	if err != nil || t.Source == "" {
		return nil, err
	}
	slices.SortStableFunc(details.Referrers, func(a, b source.Reference) int { return slices.Compare(a.Fields, b.Fields) })
	for _, other := range a.typesIn(t.Source) {
		if !wanted(other.ID) {
			continue
		}
		for _, key := range details.Referrers {
			isKnown := func(r Referrer) bool { return r.Type == other && slices.Equal(r.Fields, key.Fields) }
			if _, ok := other.onTable(ctx, key.Table); ok && !other.hides(key.Fields) && !t.hides(key.Targets) && !slices.ContainsFunc(referrers, isKnown) {
				referrers = append(referrers, Referrer{other, key.Fields, key.Targets})
			}
		}
		fields, err := other.referringTo(ctx, t.Resource)
		if err != nil {
			return nil, err
		}
		for _, field := range fields {
			referrers = append(referrers, Referrer{Type: other, Fields: []string{field}})
		}
	}
	return referrers, nil
}

func (t *Type) hides(fields []string) bool {
	return slices.ContainsFunc(fields, func(field string) bool { return slices.Contains(t.Hidden, field) })
}

// referringTo names the fields of a Drupal type that refer to a resource.
func (t *Type) referringTo(ctx context.Context, resource string) (names []string, err error) {
	resolver, isRemote := t.Repository.(source.Resolver)
	if !isRemote {
		return nil, nil
	}
	fields, err := t.Repository.Fields(ctx, "")
	for i := 0; i < len(fields.Values) && err == nil; i++ {
		var target string
		if field := fields.Values[i]; field.Type == definitions.TypeAny {
			if target, err = resolver.ReferredResource(ctx, field.Name); target == resource {
				names = append(names, field.Name)
			} else if errors.As(err, new(validation.Violations)) { // no entity has a value in it, so none refers to anything
				err = nil
			}
		}
	}
	return names, err
}

// Details are empty for a type that is no table's.
func (t *Type) Details(ctx context.Context) (source.TableDetails, error) {
	if describer, able := t.Repository.(source.Describer); able {
		return describer.Describe(ctx)
	}
	return source.TableDetails{}, nil
}

// TypeOn returns the first type that the account may view of a table in the same source as another's, or nil.
func (a Access) TypeOn(ctx context.Context, neighbour *Type, table string) *Type {
	for _, t := range a.typesIn(neighbour.Source) {
		if _, ok := t.onTable(ctx, table); ok {
			return t
		}
	}
	return nil
}
