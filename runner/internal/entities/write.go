package entities

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"toolctl/definitions"
	"toolctl/loaders/source"
	"toolctl/runner/internal/account"
)

// Write is the one way in which a call changes an entity.
type Write struct {
	source.Write
	Type     *Type
	Checker  *FieldChecker // for a create, what its fields were checked against
	Recorded bool          // its change needs a Record
	made     *Change       // if CreateAll has done it
}

// attempt returns the write with a record of its own, since a preview makes it a second time.
func (w *Write) attempt() source.Write {
	write := w.Write
	if w.Recorded { // a repository that can reverse the write fills this in
		write.Record = &source.Record{Irreversible: "it wrote to Drupal"}
	}
	return write
}

// Do makes the change, unless that has been done.
func (w *Write) Do(ctx context.Context) (Change, error) {
	if w.made != nil {
		return *w.made, nil
	}
	write := w.attempt()
	if LocksOf(ctx).heldUnderLock(entityKey{w.Type.ID, w.ID}, w.Expected) {
		write.Expected = nil
	}
	before, after, err := w.Type.Repository.Write(ctx, write)
	if err != nil {
		return Change{}, err
	}
	return Change{Type: w.Type.ID, ID: cmp.Or(after, before).ID, Before: before, After: after, Record: write.Record}, nil
}

// IsDone reports whether CreateAll has made the change.
func (w *Write) IsDone() bool { return w != nil && w.made != nil }

// CreateAll does at once some writes that each create an entity. With an error, roll back and leave each to Do.
func CreateAll(ctx context.Context, writes []*Write) error {
	t, all := writes[0].Type, make([]source.Write, len(writes))
	creator, able := t.Repository.(source.BulkCreator)
	for i, write := range writes {
		if !able || write.Type != t {
			return errors.ErrUnsupported
		}
		all[i] = write.attempt()
	}
	created, err := creator.CreateAll(ctx, all)
	if err != nil {
		return err
	}
	for i, entity := range created {
		writes[i].made = &Change{Type: t.ID, ID: entity.ID, After: entity, Record: all[i].Record}
	}
	return nil
}

// VisibleEntity returns the entity of a change as the account that made it may see it. Writing needs no permission to
// view, so without that it has no fields, and a label only if the write gave one.
func (a Access) VisibleEntity(t *Type, change Change) *definitions.Entity {
	entity := cmp.Or(change.After, change.Before)
	if a.MayView(change.Type) {
		return entity
	}
	redacted := *entity
	redacted.Fields, redacted.Redacted = map[string]any{}, true
	if change.Before != nil && !slices.Contains(change.Given, t.LabelField) {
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
