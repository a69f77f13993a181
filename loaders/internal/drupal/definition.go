package drupal

import (
	"context"
	"maps"
	"slices"

	"toolctl/definitions"
	"toolctl/definitions/suggest"
)

// checkDefinition reports the fields that the type's file names and the site lacks. A misspelling under `hidden`
// would show what it was meant to hide.
func (e *endpoint) checkDefinition(ctx context.Context) error {
	if e.definitionChecked.Load() {
		return nil
	}
	named := map[string][]string{"hidden": e.entityType.Hidden}
	if label := e.entityType.LabelField; label != "" {
		named["label_field"] = []string{label}
	}
	var mistakes definitions.Errors
	for key, names := range named {
		for _, name := range names {
			lacks, advice, err := e.lacks(ctx, name)
			if err != nil {
				return err
			}
			if lacks {
				mistakes = append(mistakes, e.entityType.Keys[key].Errorf("The site's resource '%s' has no field '%s'. %s", e.resource, name, advice))
			}
		}
	}
	e.definitionChecked.Store(mistakes == nil)
	return mistakes.Err()
}

// lacks reports whether no bundle would show a field under this name.
func (e *endpoint) lacks(ctx context.Context, name string) (lacks bool, advice string, err error) {
	seen := coreShape(e.resource)
	if _, isBase := seen[name]; isBase || name == passwordField && e.isPassword(name) {
		return false, "", nil
	}
	for _, bundle := range e.bundles("") {
		s, err := e.sample(ctx, bundle, nil)
		if _, shown := s.shape[name]; shown || err != nil {
			return false, "", err
		}
		maps.Copy(seen, s.shape)
	}
	if _, renamed := seen[internalPrefix+name]; renamed { // which a probe would find under either name
		return true, "The site shows it as " + internalPrefix + name + ".", nil
	}
	exists, err := e.anyBundleHas(ctx, "", name)
	return !exists, e.quote(suggest.Sentence(name, slices.Sorted(maps.Keys(seen)))), err
}
