package entities

import (
	"context"
	"slices"

	"toolctl/definitions"
	"toolctl/loaders/source"
	"toolctl/runner/internal/account"
)

// Write changes an entity. What an atomic run has had under its own lock cannot have gone stale.
func (t *Type) Write(ctx context.Context, write source.Write) (before, after *definitions.Entity, err error) {
	if LocksOf(ctx).heldUnderLock(entityKey{t.ID, write.ID}, write.Expected) {
		write.Expected = nil
	}
	return t.Repository.Write(ctx, write)
}

// BulkWriter returns nil unless the type's source writes in sets.
func (t *Type) BulkWriter() source.BulkWriter {
	writer, _ := t.Repository.(source.BulkWriter)
	return writer
}

// VisibleEntity returns an entity that the account has written, as it may see it. Writing needs no permission to view, so
// without that it has no fields, and a label only if the write gave one.
func (a Access) VisibleEntity(t *Type, write source.Write, entity *definitions.Entity) *definitions.Entity {
	if a.MayView(t.ID) {
		return entity
	}
	redacted := *entity
	redacted.Fields, redacted.Redacted = map[string]any{}, true
	if write.Action != source.Create && !slices.Contains(write.Given, t.LabelField) {
		redacted.Label = entity.ID
	}
	return &redacted
}

// CheckVisible returns a denial for an entity that VisibleEntity has redacted.
func CheckVisible(entity *definitions.Entity) error {
	if entity.Redacted {
		return &account.Denied{Permission: View.On(entity.Type)}
	}
	return nil
}
