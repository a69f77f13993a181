package drupal

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/http"
	"slices"

	"github.com/google/uuid"

	"toolctl/definitions"
	"toolctl/loaders/internal/compare"
	"toolctl/loaders/internal/database"
	"toolctl/loaders/source"
)

// Write reads an entity just before it is changed, which is the nearest that JSON:API has to a lock.
func (repo *repository) Write(ctx context.Context, write source.Write) (before, after *definitions.Entity, err error) {
	if database.IsAtomic(ctx) {
		return nil, nil, &source.NotAtomic{Reason: "a write to Drupal cannot be rolled back"}
	}
	e, err := repo.open(ctx)
	if err != nil {
		return nil, nil, err
	}
	defer func() {
		if journal := database.JournalOf(ctx); journal != nil && err == nil {
			change, journaled := write.Change(&source.Table{EntityType: cmp.Or(after, before).Type}, write.Fields, source.NewRow(before), source.NewRow(after))
			if journaled {
				journal.Add(change)
			}
			if journaled || len(write.Fields) > 0 { // a password does not show
				journal.AddGap(source.Gap{Reason: "it wrote to Drupal"})
			}
		}
	}()
	if write.Action == source.Create {
		after, err = e.create(ctx, write)
		return nil, after, err
	}
	current, err := e.find(ctx, write.ID)
	if err != nil {
		return nil, nil, err
	}
	if _, exists := e.collections[current.bundle()]; !exists {
		return nil, nil, e.unavailable("the site's index lacks the bundle of this %s.", e.resource)
	}
	before = e.entity(current)
	fields, err := compare.FieldsToSet(write, before.Fields)
	if err != nil {
		return nil, nil, err
	}
	if write.Action == source.Delete {
		return before, nil, e.delete(ctx, current, write)
	}
	after, err = e.update(ctx, current, fields, write)
	return before, after, err
}

func (e *endpoint) create(ctx context.Context, write source.Write) (*definitions.Entity, error) {
	e.maskPasswords(write.Fields)
	bundle := write.Bundle
	if _, exists := e.collections[bundle]; !exists {
		return nil, e.unavailable("the site's resource '%s' has no bundle '%s'.", e.resource, bundle)
	}
	blank := resource{Type: e.resource + typeSeparator + bundle, ID: uuid.NewString()}
	data, err := e.payload(ctx, blank, write.Fields)
	if err != nil {
		return nil, err
	}
	body, err := data.encode()
	if err != nil {
		return nil, err
	}
	a, err := e.send(ctx, http.MethodPost, e.collections[bundle], body)
	switch {
	case err != nil:
		return nil, err
	case a.status == http.StatusCreated && len(a.Data) == 1:
		return e.saved(a.Data[0], write.Fields, write.Notes), nil
	case a.repeated:
		// What the site objects to may be the entity that an earlier attempt made.
		if made, err := e.find(ctx, blank.ID); err == nil {
			return e.saved(made, write.Fields, write.Notes), nil
		}
		return nil, e.unknownOutcome(fmt.Errorf("the site failed, and then refused a second attempt (%s)", e.describe(a)))
	case a.missingEntity():
		return nil, e.refusal(a, "create this "+e.resource)
	}
	return nil, e.writeRefusal(a, "create this "+e.resource, data)
}

func (e *endpoint) update(ctx context.Context, current resource, fields map[string]any, write source.Write) (*definitions.Entity, error) {
	e.maskPasswords(fields)
	data, err := e.payload(ctx, current, fields)
	if err != nil {
		return nil, err
	}
	if len(data.fields()) == 0 { // an empty PATCH would still make a revision
		switch hasDraft, err := e.hasDraft(ctx, current); {
		case err != nil:
			return nil, err
		case !hasDraft:
			return e.entity(current), nil
		case !slices.Contains(write.Given, moderationState):
			write.Notes.Add("The published revision already has these values, and a draft stands beside it. " + draftAdvice)
			return e.entity(current), nil
		}
		// The state is the published revision's, but is meant for the draft. Only the site can say whether that works.
		data.Attributes[moderationState] = current.Attributes[moderationState]
	}
	body, err := data.encode()
	if err != nil {
		return nil, err
	}
	a, err := e.change(ctx, http.MethodPatch, current, body, write)
	if err != nil {
		return nil, err
	}
	if a.status != http.StatusOK || len(a.Data) != 1 {
		return nil, e.writeRefusal(a, "update this "+e.resource, data)
	}
	return e.saved(a.Data[0], fields, write.Notes), nil
}

// change sends an update or a delete. After a wait to retry, it reads the entity again, and refuses if a field that
// the write sets or expects is no longer as it was.
func (e *endpoint) change(ctx context.Context, method string, current resource, body []byte, write source.Write) (*answer, error) {
	watched := current.fields()
	maps.DeleteFunc(watched, func(name string, _ any) bool {
		_, isSet := write.Fields[name]
		_, isExpected := write.Expected[name]
		return !isSet && !isExpected && !slices.Contains(write.Given, name)
	})
	return e.sendWhile(ctx, method, e.individual(current.bundle(), current.ID), body, func() error {
		latest, err := e.find(ctx, e.entity(current).ID)
		if err == nil {
			_, err = compare.FieldsToSet(source.Write{Expected: watched}, latest.fields())
		}
		return err
	})
}

func (e *endpoint) saved(r resource, fields map[string]any, notes *source.Notes) *definitions.Entity {
	explainWrite(notes, fields, r)
	return e.entity(r)
}

func (e *endpoint) delete(ctx context.Context, current resource, write source.Write) error {
	a, err := e.change(ctx, http.MethodDelete, current, nil, write)
	if err != nil || a.status == http.StatusNoContent {
		return err
	}
	return e.writeRefusal(a, "delete this "+e.resource, resource{})
}
