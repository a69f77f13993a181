package handles

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/google/uuid"

	"toolctl/definitions"
	"toolctl/definitions/jsonvalue"
	"toolctl/loaders/source"
	"toolctl/validation"
)

// Call is what a call that has ended means for its handles.
type Call struct {
	UID     int
	Given   []*definitions.Entity // among its inputs
	Saved   []source.Change       // what it and its steps committed by a handle, even if it failed: saving that again must not make a second entity
	Outputs *definitions.Value
	Mask    func(string) string // hides its secrets
}

// Publish stores a snapshot for each handle that the call saved or returns. It returns the outputs with a handle in
// place of each content entity, and a line that says what each holds. With an error, nothing was stored.
func (m *Manager) Publish(ctx context.Context, call Call, outputs map[string]any) (published map[string]any, hints []string, err error) {
	saved := map[string]*definitions.Entity{}
	for _, change := range call.Saved {
		row := change.After
		entity := &definitions.Entity{Type: change.Table.EntityType, Bundle: row.Bundle, ID: row.ID, UUID: row.UUID, Label: row.Label, Fields: map[string]any{}}
		for _, field := range row.Fields {
			entity.Fields[field.Name], entity.FieldOrder = field.Value(), append(entity.FieldOrder, field.Name)
		}
		saved[change.Handle] = entity
	}
	handles, returned := assign(call.Given, validation.Entities(call.Outputs, outputs), saved)
	maps.Copy(saved, returned)
	if len(saved) > 0 {
		err = m.Registry.Sources.KeepHandles(ctx, call.UID, saved, m.TTL)
	}
	published = validation.ReplaceEntities(call.Outputs, outputs, func(entity *definitions.Entity) any {
		if entity.Config {
			return entity.Record().Map()
		}
		handle := handles[entity]
		if returned[handle] != nil {
			hints = append(hints, hint(handle, returned[handle], call.Mask))
			delete(returned, handle)
		}
		return handle
	}).(map[string]any)
	return published, hints, err
}

// assign gives a content entity the handle that it arrived by, if any. Where a tool returns two states of one
// entity, the later output keeps that handle.
func assign(given, returned []*definitions.Entity, saved map[string]*definitions.Entity) (handles map[*definitions.Entity]string, snapshots map[string]*definitions.Entity) {
	arrived := map[string]*definitions.Entity{} // by handle, and by type and ID
	for _, entity := range given {
		if entity.Handle != "" {
			arrived[entity.Handle], arrived[entity.Type+" "+cmp.Or(entity.ID, entity.Handle)] = entity, entity
		}
	}
	handles, snapshots = map[*definitions.Entity]string{}, map[string]*definitions.Entity{}
	for _, entity := range slices.Backward(returned) {
		if entity.Config || handles[entity] != "" {
			continue
		}
		handle, state := "", entity
		if input := cmp.Or(arrived[entity.Handle], arrived[entity.Type+" "+entity.ID]); input != nil {
			handle, state = input.Handle, mergeSnapshot(entity, input, saved[input.Handle])
		}
		if other := snapshots[handle]; handle == "" || other != nil && !jsonvalue.Equal(other.Fields, state.Fields) {
			handle = validation.HandlePrefix + uuid.NewString()
		}
		handles[entity], snapshots[handle] = handle, cmp.Or(snapshots[handle], state)
	}
	return handles, snapshots
}

// mergeSnapshot picks a handle's new state: a save wins over what came before it; otherwise unsaved edits are
// applied again to an entity that was loaded afresh.
func mergeSnapshot(returned, input, saved *definitions.Entity) *definitions.Entity {
	switch {
	case returned.Handle != "" && saved != nil && (returned.IsNew() || !jsonvalue.Equal(returned.AsLoaded(), saved.Fields)):
		return saved
	case returned.Handle != "" || saved != nil:
		return returned
	}
	for field, was := range input.Replaced {
		if !jsonvalue.Equal(returned.Fields[field], input.Fields[field]) {
			returned = returned.With(field, input.Fields[field])
			returned.Replaced[field], returned.Label = was, input.Label
		}
	}
	return returned
}

func hint(handle string, entity *definitions.Entity, mask func(string) string) string {
	state := "ID " + entity.ID
	if entity.IsNew() {
		state = "new, unsaved"
	} else if len(entity.Replaced) > 0 {
		state += ", with unsaved changes"
	}
	return fmt.Sprintf("%s holds the %s entity %s (bundle %s, %s).", handle, entity.Type, jsonvalue.Encode(mask(entity.Label)), entity.Bundle, state)
}
