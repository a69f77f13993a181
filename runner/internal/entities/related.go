package entities

import (
	"context"
	"slices"
	"strings"

	"toolctl/loaders/source"
	"toolctl/validation"
)

// CheckRelated refuses a test or a sort that leads on from a Drupal field, by dots or by a map, to what the account
// may not read. Which entities match would tell its value.
func (a Access) CheckRelated(ctx context.Context, t *Type, path, field string, value any) error {
	field, rest, _ := strings.Cut(field, ".")
	names := slices.Concat(strings.FieldsFunc(rest, func(c rune) bool { return c == '.' }), keysWithin(value))
	resolver, isRemote := t.Repository.(source.Resolver)
	if !isRemote || len(names) == 0 {
		return nil
	}
	viewable := a.typesIn(t.Source)
	var closed []*Type // those for a resource that the account may view under no type
	for _, id := range a.Project.EntityTypeIDs() {
		other, err := a.Type(id)
		if err != nil || other.Source != t.Source {
			continue
		}
		if i := slices.IndexFunc(names, func(name string) bool { return slices.Contains(other.Hidden, name) }); i >= 0 {
			return validation.Violate(path, "There is no field %s to follow here.", validation.Brief(names[i]))
		}
		if !slices.ContainsFunc(viewable, func(open *Type) bool { return open.Resource == other.Resource }) {
			closed = append(closed, other)
		}
	}
	shownInReference := []string{"type", "id", "meta", "drupal_internal__target_id"}
	followed := slices.DeleteFunc(names, func(name string) bool { return slices.Contains(shownInReference, name) })
	if closed == nil || len(followed) == 0 || strings.HasPrefix(rest, "meta.") {
		return nil
	}
	resource, err := resolver.ReferredResource(ctx, field)
	for _, other := range closed {
		if other.Resource == resource || resource != "" && len(followed) > 1 { // a further step may lead anywhere
			return a.Account.Deny(View.On(other.ID))
		}
	}
	return err
}

func keysWithin(value any) (keys []string) {
	switch value := value.(type) {
	case map[string]any:
		for key, member := range value {
			keys = slices.Concat(keys, strings.Split(key, "."), keysWithin(member))
		}
	case []any:
		for _, item := range value {
			keys = append(keys, keysWithin(item)...)
		}
	}
	return keys
}
