package drupal

import (
	"context"
	"slices"

	"toolctl/loaders/internal/compare"
)

// field is what is known of a field that is about to be written.
type field struct {
	name   string
	kind   kind
	main   string // its main property, if it is known to have one
	isList bool
	listed bool  // Fields has it, so that a pair for it is read by its type
	held   []any // its items in this entity
	seen   []any // those, and then its items in other entities
}

// field joins what the entity, the bundle's sample and, if neither shows a value, a probe tell of a field.
func (e *endpoint) field(ctx context.Context, bundle, name string, stored map[string]any) (field, error) {
	if e.isPassword(name) {
		return field{name: name, kind: password, listed: true}, nil
	}
	s, err := e.sample(ctx, bundle, nil)
	if err != nil {
		return field{}, err
	}
	f := field{name: name, kind: s.shape[name], held: compare.Items(stored[name])}
	_, f.listed = s.shape[name]
	for _, value := range slices.Concat([]any{stored[name]}, s.values[name]) {
		f.isList = f.isList || isList(value)
		f.seen = append(f.seen, compare.Items(value)...)
	}
	if len(f.seen) > 0 {
		properties, _ := f.seen[0].(map[string]any)
		f.main = mainProperty(properties)
	}
	switch {
	case slices.ContainsFunc(f.seen, isIdentifier):
		f.kind = reference
	case f.kind != unknown:
	case len(f.seen) > 0:
		f.kind = kindOf(f.seen[0])
	default:
		found, err := e.probe(ctx, bundle, name)
		f.kind, f.main = found.kind, found.main
		return f, err
	}
	return f, nil
}
