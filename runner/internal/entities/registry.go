// Package entities joins a project's entity types to their repositories, and guards them by account.
package entities

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"

	"toolctl/definitions"
	"toolctl/definitions/suggest"
	"toolctl/loaders"
	"toolctl/loaders/source"
	"toolctl/validation"
)

// Registry opens each entity type once. It is safe for concurrent use.
type Registry struct {
	Project *definitions.Project
	Sources *loaders.Sources
	types   sync.Map // ID to *Type
}

// NewRegistry returns a registry that has opened nothing yet.
func NewRegistry(project *definitions.Project, sources *loaders.Sources) *Registry {
	return &Registry{Project: project, Sources: sources}
}

// Type is an entity type with its repository.
type Type struct {
	*definitions.EntityType
	Repository source.Repository

	checkers [2]sync.Map // for each Extent, bundle to *FieldChecker
}

// Type returns the type of that ID, fs.ErrNotExist, or the definition errors in its file.
func (r *Registry) Type(id string) (*Type, error) {
	if known, ok := r.types.Load(id); ok {
		return known.(*Type), nil
	}
	definition, err := r.Project.ReadEntityType(id)
	if definition == nil {
		return nil, err
	}
	errs := append(definitions.Mistakes(err), validation.Settle(definition.Fields)...)
	for _, bundle := range definition.Bundles {
		errs = append(errs, validation.Settle(bundle.Fields)...)
	}
	if errs != nil {
		return nil, errs.Err()
	}
	known, _ := r.types.LoadOrStore(id, &Type{EntityType: definition, Repository: r.Sources.Repository(definition)})
	return known.(*Type), nil
}

// IsConfig reports whether a type holds config entities.
func (r *Registry) IsConfig(id string) bool {
	t, err := r.Type(id)
	return err == nil && t.IsConfig()
}

// BundleIDs returns the IDs of the type's bundles.
func (t *Type) BundleIDs(ctx context.Context) ([]string, error) {
	bundles, err := t.Repository.Bundles(ctx)
	ids := make([]string, len(bundles))
	for i, bundle := range bundles {
		ids[i] = bundle.ID
	}
	return ids, err
}

// CheckBundle returns a violation at path unless the type has the bundle.
func (t *Type) CheckBundle(ctx context.Context, path, bundle string) error {
	ids, err := t.BundleIDs(ctx)
	if err != nil || slices.Contains(ids, bundle) {
		return err
	}
	return validation.Violate(path, "The type %s has no bundle %s. %s", t.ID, validation.Brief(bundle), suggest.Sentence(bundle, ids))
}

// Database returns the source that a name stands for: itself or, for "", the project's only database.
func (r *Registry) Database(path, name string) (string, error) {
	switch names := r.Sources.Databases(); {
	case r.Project.Root == "":
		return "", validation.Violate(path, NoProject)
	case len(names) == 0:
		return "", validation.Violate(path, "The project has no database. Declare one under `sources` in %s.", definitions.SettingsFile)
	case name == "" && len(names) > 1:
		return "", validation.Violate(path, "There are several databases, so name one: %s.", strings.Join(names, ", "))
	case name != "" && !slices.Contains(names, name):
		return "", validation.Violate(path, "There is no database %s. %s", validation.Brief(name), suggest.Sentence(name, names))
	default:
		return cmp.Or(name, names[0]), nil
	}
}

// IsLocal reports whether a type can be read without a network connection.
func (r *Registry) IsLocal(t *Type) bool { return r.Sources.IsLocal(t.EntityType) }
