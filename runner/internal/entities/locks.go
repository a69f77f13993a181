package entities

import (
	"context"
	"errors"
	"slices"

	"toolctl/definitions"
	"toolctl/definitions/jsonvalue"
	"toolctl/loaders/source"
	"toolctl/validation"
)

// Locks are the entities that an atomic run has locked as soon as it had them, because a later step may delete or save
// them. Whatever changes in one from then on, as by a trigger, is the run's own doing, and so no conflict for that step.
type Locks struct {
	wanted func(*Type) bool
	loaded map[entityKey][]map[string]any // each entity's fields, whenever they were found to be current
}

type entityKey struct{ entityType, id string }

type locksKey struct{}

// WithLocks returns the context for a transaction's work, which locks the entities of the types wanted.
func WithLocks(ctx context.Context, wanted func(*Type) bool) context.Context {
	return context.WithValue(ctx, locksKey{}, &Locks{wanted, map[entityKey][]map[string]any{}})
}

// LocksOf returns nil for a context that has none.
func LocksOf(ctx context.Context) *Locks {
	locks, _ := ctx.Value(locksKey{}).(*Locks)
	return locks
}

// Lock locks the entities among some values, if the context has Locks. It passes over one that is out of date already,
// for the step that writes it to report.
func Lock(ctx context.Context, registry *Registry, declared *definitions.Value, values map[string]any) error {
	l := LocksOf(ctx)
	if l == nil {
		return nil
	}
	for _, entity := range validation.Entities(declared, values) {
		key, fields := entityKey{entity.Type, entity.ID}, entity.AsLoaded()
		t, err := registry.Type(entity.Type)
		if err != nil || entity.IsNew() || entity.Redacted || !t.Writable || !l.wanted(t) || l.heldUnderLock(key, fields) {
			continue
		}
		_, _, err = t.Repository.Write(ctx, source.Write{Action: source.Update, ID: entity.ID, Expected: fields}) // which sets no field
		if _, stale := errors.AsType[*source.Stale](err); err == nil {
			l.loaded[key] = append(l.loaded[key], fields)
		} else if !stale && err != source.ErrNotFound {
			return err
		}
	}
	return nil
}

// heldUnderLock reports whether an entity has held these values under the run's lock.
func (l *Locks) heldUnderLock(key entityKey, expected map[string]any) bool {
	return l != nil && slices.ContainsFunc(l.loaded[key], func(fields map[string]any) bool {
		for name, value := range expected {
			if !jsonvalue.Equal(fields[name], value) {
				return false
			}
		}
		return true
	})
}
