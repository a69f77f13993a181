package drupal

import (
	"context"
	"slices"
	"strings"

	"toolctl/definitions/jsonvalue"
	"toolctl/loaders/internal/compare"
	"toolctl/loaders/source"
)

func (repo *repository) ResolveCondition(ctx context.Context, bundle string, c source.Condition, lookup source.Lookup) (source.Condition, error) {
	items := slices.Clone(compare.Items(c.Value))
	takesTargets := slices.Contains([]source.Operator{source.Equals, source.NotEquals, source.In}, c.Operator)
	if !takesTargets || !slices.ContainsFunc(items, mayBeLookup) || fieldOf(c.Field) != c.Field {
		return c, nil
	}
	e, err := repo.open(ctx)
	if err != nil || e.hides(c.Field) {
		return c, err
	}
	resource, err := e.referredResource(ctx, bundle, c.Field)
	if resource == "" {
		return c, err
	}
	for i, item := range items {
		if mayBeLookup(item) {
			target, err := e.findTarget(ctx, c.Field, resource, jsonvalue.AsText(item), lookup)
			if err != nil {
				return c, err
			}
			items[i] = identifierOf(resource, target)
		}
	}
	if isList(c.Value) {
		c.Value = items
	} else {
		c.Value = items[0]
	}
	return c, nil
}

func (repo *repository) ReferredResource(ctx context.Context, field string) (string, error) {
	e, err := repo.open(ctx)
	if err != nil || e.hides(field) {
		return "", err
	}
	return e.referredResource(ctx, "", field)
}

func mayBeLookup(item any) bool {
	written, _ := item.(string)
	return strings.Contains(written, ":")
}

// referredResource returns the entity type that a field of a bundle or, for "", of any refers to, and "" if it is no
// reference. A field has the same kind and target in every bundle that has it.
func (e *endpoint) referredResource(ctx context.Context, bundle, name string) (string, error) {
	bundles := e.bundles(bundle)
	for _, bundle := range bundles {
		s, err := e.sample(ctx, bundle, []string{name})
		if err != nil {
			return "", err
		}
		k, shown := s.shape[name]
		if shown && k != reference {
			return "", nil
		}
		if resource := resourceAmong(s.items(name)); resource != "" {
			return resource, nil
		}
	}
	var failure error // of one bundle, while another may yet tell
	for _, bundle := range bundles {
		found, err := e.probe(ctx, bundle, name)
		if err != nil {
			return "", err
		}
		if found.kind == reference {
			var resource string
			if resource, failure = e.targetResource(ctx, bundle, field{name: name}); resource != "" {
				return resource, nil
			}
		}
	}
	return "", failure
}
