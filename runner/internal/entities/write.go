package entities

import (
	"cmp"
	"context"
	"errors"

	"toolctl/definitions"
	"toolctl/loaders/source"
	"toolctl/runner/internal/account"
)

// Change is what one write did to one entity, or else what one statement did.
type Change struct {
	Type, ID      string
	Before, After *definitions.Entity // nil for a create, and for a delete
	Given         []string            // the fields that an update or a create was given

	Statement *definitions.Query
	Affected  int64
}

// Action says what kind of change it is.
func (c Change) Action() source.Action {
	switch {
	case c.Statement != nil:
		return source.SQL
	case c.Before == nil:
		return source.Create
	case c.After == nil:
		return source.Delete
	}
	return source.Update
}

// Write is the one way in which a call changes an entity.
type Write struct {
	source.Write
	Type *Type
	Form *Form   // for a create, what its fields were checked against
	made *Change // if CreateAll has done it
}

// Do makes the change, unless that has been done.
func (w *Write) Do(ctx context.Context) (Change, error) {
	if w.made != nil {
		return *w.made, nil
	}
	before, after, err := w.Type.Repository.Write(ctx, w.Write)
	if err != nil {
		return Change{}, err
	}
	return Change{Type: w.Type.ID, ID: cmp.Or(after, before).ID, Before: before, After: after}, nil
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
		all[i] = write.Write
	}
	created, err := creator.CreateAll(ctx, all)
	if err != nil {
		return err
	}
	for i, entity := range created {
		writes[i].made = &Change{Type: t.ID, ID: entity.ID, After: entity}
	}
	return nil
}

// Report returns the entity of a change as the account that made it may see it. Writing needs no permission to
// view, so without that it has no fields.
func (a Access) Report(change Change) *definitions.Entity {
	entity := cmp.Or(change.After, change.Before)
	if a.Account.May(View.On(change.Type)) {
		return entity
	}
	redacted := *entity
	redacted.Fields, redacted.Redacted = map[string]any{}, true
	return &redacted
}

// CheckVisible returns a denial for an entity that Report has redacted.
func CheckVisible(entity *definitions.Entity) error {
	if entity.Redacted {
		return &account.Denied{Permission: View.On(entity.Type)}
	}
	return nil
}
