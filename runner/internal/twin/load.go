package twin

import (
	"cmp"
	"context"
	"strconv"

	"toolctl/definitions"
	"toolctl/definitions/jsonvalue"
	"toolctl/runner/internal/entities"
	"toolctl/validation"
)

// Load turns a twin's checked inputs into those of its original, loading each entity.
func Load(ctx context.Context, access entities.Access, original definitions.Values, given map[string]any) (map[string]any, error) {
	l := loader{access: access}
	inputs := l.members(ctx, nil, original, given)
	return inputs, l.faults.Err()
}

type loader struct {
	access entities.Access
	faults entities.Faults
}

func (l *loader) members(ctx context.Context, path validation.Path, original definitions.Values, given map[string]any) map[string]any {
	members := map[string]any{}
	for _, v := range original {
		if !v.Leaf().IsEntity() {
			if value, present := given[v.Name]; present {
				members[v.Name] = l.within(ctx, path.With(v.Name), v, value)
			}
			continue
		}
		typeInput, idInput := names(v)
		ids, present := given[idInput]
		if !present {
			continue
		}
		if items, isList := ids.([]any); isList && len(items) == 0 {
			members[v.Name] = items
		} else if ids == nil || ids == "" && v.Optional {
			members[v.Name] = nil
		} else if t := l.open(path.With(typeInput), given[typeInput]); t != nil {
			members[v.Name] = l.entities(ctx, path.With(idInput), v.Leaf(), t, ids)
		}
	}
	return members
}

func (l *loader) within(ctx context.Context, path validation.Path, v *definitions.Value, value any) any {
	if !v.Contains((*definitions.Value).IsEntity) {
		return value
	}
	switch value := value.(type) {
	case map[string]any:
		return l.members(ctx, path, v.Properties, value)
	case []any:
		items := make([]any, len(value))
		for i, item := range value {
			items[i] = l.within(ctx, path.With(strconv.Itoa(i)), v.Items, item)
		}
		return items
	}
	return value
}

func (l *loader) open(path validation.Path, typeID any) *entities.Type {
	if typeID == nil {
		l.faults.Add(validation.Violate(path.String(), "A value is required: the entity type that the ID belongs to."))
		return nil
	}
	t, err := l.access.Open(path.String(), jsonvalue.AsText(typeID), entities.View)
	l.faults.Add(err)
	return t
}

func (l *loader) entities(ctx context.Context, path validation.Path, v *definitions.Value, t *entities.Type, ids any) any {
	if l.faults.Stopped() {
		return nil
	}
	if list, isList := ids.([]any); isList {
		items := make([]any, len(list))
		for i, id := range list {
			items[i] = l.entities(ctx, path.With(strconv.Itoa(i)), v, t, id)
		}
		return items
	}
	entity, err := t.Load(ctx, path.String(), jsonvalue.AsText(ids))
	if err == nil {
		err = entities.CheckKind(path.String(), v, entity)
	}
	l.faults.Add(err)
	return entity
}

// Permit returns the denial, if any, that loading the required entities is sure to meet.
func Permit(access entities.Access, original definitions.Values, given map[string]any) (err error) {
	for _, v := range original {
		typeInput, _ := names(v)
		if v.IsEntity() && v.Required() {
			err = cmp.Or(err, access.Require(entities.View, cmp.Or(v.EntityType, jsonvalue.AsText(given[typeInput]))))
		}
	}
	return err
}
