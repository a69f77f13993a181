package drupal

import (
	"context"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"toolctl/definitions"
	"toolctl/loaders/internal/compare"
	"toolctl/loaders/source"
)

// sample is what a bundle's first few entities show of its fields.
type sample struct {
	shape  shape
	values map[string][]any // by field, one for each entity
}

// items returns those of a field in all of the entities.
func (s sample) items(name string) (items []any) {
	for _, value := range s.values[name] {
		items = append(items, compare.Items(value)...)
	}
	return items
}

type sampleKey struct {
	bundle string
	fields string // "" for all
}

// sample reads the named fields or, for nil, all. It asks nothing about the base fields of Drupal's own types.
func (e *endpoint) sample(ctx context.Context, bundle string, names []string) (sample, error) {
	key, base := sampleKey{bundle: bundle}, coreShape(e.resource)
	if known, ok := e.samples.Load(key); ok {
		return known.(sample), nil
	}
	parameters := url.Values{pageLimit: {"5"}}
	if names != nil && len(base) > 0 {
		others := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return base[name] != unknown })
		if len(others) == 0 {
			return sample{shape: base}, nil
		}
		key.fields = e.selectFields(parameters, bundle, others)
		if known, ok := e.samples.Load(key); ok {
			return known.(sample), nil
		}
	}
	a, err := e.get(ctx, bundle, parameters)
	if err != nil {
		return sample{}, err
	}
	if a.Data == nil && a.status != http.StatusForbidden { // a user may create what they may not list
		return sample{}, e.refusal(a, "list "+e.resource+" entities")
	}
	s := sample{shape: shape{}, values: map[string][]any{}}
	for _, r := range a.Data {
		for name, value := range r.fields() {
			s.values[name] = append(s.values[name], value)
			s.shape.note(name, r.kindOf(name))
		}
	}
	maps.Copy(s.shape, base)
	if len(a.Data) > 0 {
		e.samples.Store(key, s)
	}
	return s, nil
}

// selectFields asks for only the named fields, and returns them as they were asked for.
func (e *endpoint) selectFields(parameters url.Values, bundle string, names []string) string {
	list := strings.Join(slices.Compact(slices.Sorted(slices.Values(names))), ",")
	parameters.Set("fields["+e.resource+typeSeparator+bundle+"]", list)
	return list
}

func (repo *repository) Fields(ctx context.Context, bundle string) (source.Fields, error) {
	return repo.FieldsNamed(ctx, bundle, nil)
}

func (repo *repository) FieldsNamed(ctx context.Context, bundle string, names []string) (source.Fields, error) {
	e, err := repo.open(ctx)
	if err != nil {
		return source.Fields{}, err
	}
	all, seen := shape{}, map[string][]any{}
	for _, bundle := range e.bundles(bundle) {
		s, err := e.sample(ctx, bundle, names)
		if err != nil {
			return source.Fields{}, err
		}
		for name, k := range s.shape {
			all.note(name, k)
			seen[name] = append(seen[name], s.values[name]...)
		}
	}
	fields := source.Fields{Open: true, Key: keyAmong(e.resource, all)}
	for _, name := range slices.Sorted(maps.Keys(all)) {
		if slices.Contains(repo.entityType.Hidden, name) || e.isPassword(name) {
			continue
		}
		fields.Values = append(fields.Values, &definitions.Value{
			Name: name, Type: all[name].valueType(), Label: definitions.DefaultLabel(name), Optional: true,
		})
		if slices.ContainsFunc(seen[name], isList) || all[name] == reference && len(seen[name]) == 0 {
			fields.Lists = append(fields.Lists, name)
		}
	}
	// A list makes a column of each field that it is told of, so this one is told of only on request.
	if e.isPassword(passwordField) && !e.hides(passwordField) && (names == nil || slices.Contains(names, passwordField)) {
		fields.Values = append(fields.Values, passwordDefinition())
	}
	return fields, nil
}
