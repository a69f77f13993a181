package entities

import (
	"context"
	"errors"
	"strings"

	"github.com/google/uuid"

	"toolctl/definitions"
	"toolctl/definitions/jsonvalue"
	"toolctl/loaders/source"
	"toolctl/validation"
)

// Load returns the entity that has this ID or, if none has, the one that it names as <field>:<value>.
func (t *Type) Load(ctx context.Context, path, id string) (*definitions.Entity, error) {
	entity, err := t.LoadByID(ctx, id)
	if errors.Is(err, source.ErrNotFound) {
		entity, err = t.lookUp(ctx, path, id)
	}
	if errors.Is(err, source.ErrNoKey) {
		return nil, t.NoKey(path)
	}
	return entity, err
}

func (t *Type) lookUp(ctx context.Context, path, id string) (*definitions.Entity, error) {
	for _, field := range t.Lookup {
		text, named := strings.CutPrefix(id, field+":")
		if !named {
			continue
		}
		if lookupOf(ctx) != nil {
			return nil, errors.ErrUnsupported
		}
		checker, err := t.QueryChecker(ctx, "", []string{field})
		if err != nil {
			return nil, err
		}
		condition := source.Condition{Field: field, Operator: source.In, Value: PossibleValues(checker.Definition.Member(field).Leaf(), text)}
		switch found, err := source.List(ctx, t.Repository, source.Query{Where: []source.Condition{condition}, NeedsID: true, Limit: 2}); {
		case err != nil:
			return nil, err
		case len(found) == 0:
			return nil, notFound(path, "No %s has the %s %s.", t.ID, field, validation.Brief(text))
		case len(found) > 1:
			return nil, validation.Violate(path, "More than one %s has the %s %s. Give an ID.", t.ID, field, validation.Brief(text))
		default:
			return found[0], nil
		}
	}
	if strings.Contains(id, ":") && t.Lookup != nil {
		return nil, notFound(path, "No %s has the ID %s. The fields under `lookup` are %s.", t.ID, validation.Brief(id), strings.Join(t.Lookup, ", "))
	}
	if t.Lookup != nil && strings.Trim(id, "0123456789") != "" && uuid.Validate(id) != nil {
		return nil, notFound(path, "No %s has the ID %s. To find one by its %s, put %[3]s: in front.", t.ID, validation.Brief(id), t.Lookup[0])
	}
	return nil, t.NotFound(path, id)
}

// PossibleValues returns the values that text may stand for in a field.
func PossibleValues(field *definitions.Value, text string) []any {
	values := []any{text}
	if value, err := jsonvalue.Parse([]byte(text)); err == nil && value != nil && field.Type == definitions.TypeAny {
		values = append(values, value)
	} else if value := validation.Coerce(field, text); value != nil {
		values[0] = value
	}
	return values
}

// NotFound returns the violation for an ID that matches nothing.
func (t *Type) NotFound(path, id string) error {
	return notFound(path, "No %s has the ID %s.", t.ID, validation.Brief(id))
}

func notFound(path, format string, args ...any) error {
	violations := validation.Violate(path, format, args...)
	violations[0].Cause = source.ErrNotFound
	return violations
}

// NoKey returns the violation for loading or writing an entity of a type that has no IDs.
func (t *Type) NoKey(path string) error {
	violations := validation.Violate(path, "The type %s has no IDs. %s", t.ID, source.ErrNoKey)
	violations[0].Cause = source.ErrNoKey
	return violations
}
