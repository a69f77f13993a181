package entities

import (
	"context"
	"errors"
	"maps"

	"toolctl/definitions"
	"toolctl/definitions/jsonvalue"
	"toolctl/loaders/source"
)

// Lookup is the entity that a line of a batch asks for, so that the batch can find it along with those of other lines. The first
// request sets the Key, and finds nothing until the batch has set Found. Any other request gets errors.ErrUnsupported.
type Lookup struct {
	Type  *Type // nil until it is asked for
	Key   source.Key
	Found source.Locked
	// OnlyKey ends the line's checks at that request, with errors.ErrUnsupported too.
	OnlyKey bool
}

type lookupKey struct{}

// WithLookup returns a context in which the lookup answers for the database.
func WithLookup(ctx context.Context, lookup *Lookup) context.Context {
	return context.WithValue(ctx, lookupKey{}, lookup)
}

func lookupOf(ctx context.Context) *Lookup {
	lookup, _ := ctx.Value(lookupKey{}).(*Lookup)
	return lookup
}

func (l *Lookup) find(t *Type, key source.Key) (*definitions.Entity, error) {
	if l.Type == nil {
		l.Type, l.Key = t, key
	}
	if l.OnlyKey || l.Type != t || l.Key.ID != key.ID || !maps.EqualFunc(l.Key.Values, key.Values, jsonvalue.Equal) {
		return nil, errors.ErrUnsupported
	}
	return l.Found.Entity, nil
}

// LoadByID is Repository.Load.
func (t *Type) LoadByID(ctx context.Context, id string) (*definitions.Entity, error) {
	lookup := lookupOf(ctx)
	if lookup == nil {
		return t.Repository.Load(ctx, id)
	}
	entity, err := lookup.find(t, source.Key{ID: id})
	if entity == nil && err == nil {
		err = source.ErrNotFound
	}
	return entity, err
}

// FindTwo returns the first entities whose fields equal these values, which is enough to tell whether one does alone.
func (t *Type) FindTwo(ctx context.Context, values map[string]any) ([]*definitions.Entity, error) {
	lookup := lookupOf(ctx)
	if lookup == nil {
		return source.List(ctx, t.Repository, source.Query{Filter: values, NeedsID: true, Limit: 2})
	}
	entity, err := lookup.find(t, source.Key{Values: values})
	if entity == nil {
		return nil, err
	}
	return []*definitions.Entity{entity}, nil
}
