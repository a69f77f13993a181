package drupal

import (
	"context"
	"errors"
	"maps"
	"slices"

	"toolctl/definitions/jsonvalue"
	"toolctl/loaders/internal/compare"
	"toolctl/loaders/source"
	"toolctl/validation"
)

func (repo *repository) Resolve(ctx context.Context, bundle string, values, stored map[string]any, lookup source.Lookup) (map[string]any, error) {
	e, err := repo.open(ctx)
	if err != nil {
		return nil, err
	}
	resolved := maps.Clone(values)
	return resolved, e.eachField(ctx, bundle, values, stored, func(f field, value any) (err error) {
		if err := f.checkUnreadJSON(value); err != nil {
			return err
		}
		if f.kind == reference {
			resolved[f.name], err = e.resolveReference(ctx, bundle, f, value, lookup)
			return err
		}
		return e.checkAttribute(ctx, f, f.attribute(value, e.entityType.TextFormat), values, stored)
	})
}

// payload returns the resource that sets values on an entity. It leaves out those that would change nothing.
func (e *endpoint) payload(ctx context.Context, current resource, values map[string]any) (resource, error) {
	data := resource{Type: current.Type, ID: current.ID, Attributes: map[string]any{}, Relationships: map[string]relationship{}}
	bundle, stored := current.bundle(), current.fields()
	return data, e.eachField(ctx, bundle, values, stored, func(f field, value any) error {
		if f.kind != reference && !slices.ContainsFunc(compare.Items(value), isIdentifier) {
			attribute := f.attribute(value, e.entityType.TextFormat)
			if !f.holds(attribute) {
				data.Attributes[f.name] = attribute
			}
			return e.checkAttribute(ctx, f, attribute, values, stored)
		}
		value, err := e.resolveReference(ctx, bundle, f, value, nil)
		if err != nil {
			return err
		}
		data.Relationships[f.name] = relationship{withoutMissing(value)}
		return checkIdentifiers(f.name, value)
	})
}

// eachField visits the values that may be written, and gathers the violations of all.
func (e *endpoint) eachField(ctx context.Context, bundle string, values, stored map[string]any, visit func(f field, value any) error) error {
	if err := e.checkVersion(values, stored); err != nil {
		return err
	}
	var all validation.Violations
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if e.hides(name) || name == "uuid" { // Drupal would let an attribute of that name stand in for the ID
			all = append(all, validation.Violate(name, noSuchField)...)
			continue
		}
		f, err := e.field(ctx, bundle, name, stored)
		if err == nil {
			err = visit(f, values[name])
		}
		if violations, invalid := errors.AsType[validation.Violations](err); invalid {
			all = append(all, violations...)
		} else if err != nil {
			return err
		}
	}
	return all.Err()
}

// checkVersion refuses a copy that is older than the entity. The fields that only Drupal sets, on each save, give it away.
func (e *endpoint) checkVersion(values, stored map[string]any) error {
	key := keyAmong(e.resource, stored)
	for _, name := range slices.Sorted(maps.Keys(values)) {
		isVersion := name == "changed" && kindOf(stored[name]) == datetime ||
			name != key && (name == internalPrefix+"vid" || name == internalPrefix+"revision_id")
		if isVersion && stored[name] != nil && !sameVersion(values[name], stored[name]) {
			return validation.Violate(name, "The entity has changed since this was read, and only the site sets this field. "+
				"Load the entity again, or give only the fields that you mean to change.")
		}
	}
	return nil
}

func sameVersion(a, b any) bool {
	x, y := jsonvalue.AsText(a), jsonvalue.AsText(b)
	early, earlyErr := compare.ParseRFC3339(x)
	late, lateErr := compare.ParseRFC3339(y)
	return x == y || earlyErr == nil && lateErr == nil && early.Equal(late)
}
