package source

import (
	"context"
	"slices"

	"toolctl/definitions"
)

// Prober is a Repository that finds out its fields by asking its source, so that Fields is Open and costs requests.
type Prober interface {
	// FieldsNamed is Fields for a caller that needs the types of these alone.
	FieldsNamed(ctx context.Context, bundle string, names []string) (Fields, error)
	// HasField is false only if the bundle or, for "", every bundle is known to lack the field.
	HasField(ctx context.Context, bundle, name string) (bool, error)
}

// Resolver is a Repository whose fields refer to other entities in a form that people do not type.
type Resolver interface {
	// Resolve returns the values of a write with each reference in the form in which it reads. Stored is nil for a new
	// entity. It changes nothing, so a dry run can call it. The path of a violation is the field's name.
	Resolve(ctx context.Context, bundle string, values, stored map[string]any, lookup Lookup) (map[string]any, error)
	// ResolveCondition returns an eq, ne or in on a reference with each lookup in the form that a Query takes, and any
	// other condition as it is. Bundle is "" for all. The path of a violation is the field's name.
	ResolveCondition(ctx context.Context, bundle string, condition Condition, lookup Lookup) (Condition, error)
	// ReferredResource returns the resource that a field refers to, or "" if it is no reference.
	ReferredResource(ctx context.Context, field string) (string, error)
}

// Lookup finds the entity of a resource that text names as <field>:<value>. It returns nil if there is no such lookup,
// and reports no match, or several, as a violation at path.
type Lookup func(ctx context.Context, path, resource, text string) (*definitions.Entity, error)

// Notes collects what a person should know of a call that succeeded, in whole sentences. A nil *Notes drops them.
type Notes []string

// Add appends a note that it does not have yet.
func (n *Notes) Add(note string) {
	if n != nil && !slices.Contains(*n, note) {
		*n = append(*n, note)
	}
}
