package toolbelt

import (
	"context"
	"slices"

	"toolctl/definitions"
	"toolctl/loaders/source"
	"toolctl/runner/internal/entities"
	"toolctl/runner/internal/job"
	"toolctl/validation"
)

// These tools work on an entity in hand: they start one, change it, and only then write it.

func stub(ctx context.Context, c *call) (work, error) {
	bundle, err := c.newBundle(ctx)
	if err != nil {
		return nil, err
	}
	fields, err := c.readFields(ctx, bundle, entities.Partial, nil)
	if err != nil {
		return nil, err
	}
	entity := &definitions.Entity{Type: c.entityType.ID, Bundle: bundle, Fields: map[string]any{}, FieldOrder: fields.checker.Values.Names()}
	for _, field := range fields.checker.Values {
		entity.Fields[field.Name] = field.Default
	}
	for field, value := range fields.checked {
		entity = entity.With(field, value)
	}
	entity.Label = c.entityType.LabelOf("", entity.Fields)
	return done(job.Reply{Outputs: map[string]any{"created_entity": entity}, Message: "Made " + name(entity) + ", not yet saved."}), nil
}

func setField(ctx context.Context, c *call) (work, error) {
	entity, field := c.entity(), c.text("field_name")
	checker, err := c.entityType.Checker(ctx, entity.Bundle, entities.Partial)
	if err != nil {
		return nil, err
	}
	value, err := c.fieldValue(ctx, checker, "field_name", "value", stored(entity), nil)
	if err != nil {
		return nil, err
	}
	if err := checker.CheckWrite(map[string]any{field: value}, stored(entity), func(string) string { return "field_name" }); err != nil {
		return nil, err
	}
	entity = entity.With(field, value)
	if field == c.entityType.LabelField {
		entity.Label = c.entityType.LabelOf(entity.ID, entity.Fields)
	}
	return done(job.Reply{Outputs: map[string]any{"updated_entity": entity}, Message: "Set " + field + " on " + name(entity) + ", not yet saved."}), nil
}

// stored returns what the source held when the entity was loaded, and nil for a new one.
func stored(entity *definitions.Entity) map[string]any {
	if entity.IsNew() {
		return nil
	}
	return entity.AsLoaded()
}

func save(ctx context.Context, c *call) (work, error) {
	if err := c.checkWritable(ctx, "entity"); err != nil {
		return nil, err
	}
	entity := c.entity()
	if entity.IsNew() {
		if err := c.entityType.CheckBundle(ctx, "entity", entity.Bundle); err != nil {
			return nil, err
		}
	}
	fields, err := c.unsavedFields(ctx, entity)
	if err != nil {
		return nil, err
	}
	write := source.Write{Action: source.Update, ID: entity.ID, Fields: fields.checked, Expected: entity.Replaced}
	if entity.IsNew() {
		write = source.Write{Action: source.Create, Bundle: entity.Bundle, Fields: fields.checked}
	}
	return c.write(write, fields, "Saved", "saved_entity"), nil
}

// unsavedFields validates and returns the part of an entity that the source does not have yet.
func (c *call) unsavedFields(ctx context.Context, entity *definitions.Entity) (*fieldValues, error) {
	extent, current := entities.Partial, stored(entity)
	if entity.IsNew() {
		extent = entities.Whole
	}
	checker, err := c.entityType.Checker(ctx, entity.Bundle, extent)
	if err != nil {
		return nil, err
	}
	if checker.NoKey {
		return nil, c.entityType.NoKey("entity")
	}
	fields := &fieldValues{checker: checker, locate: under("entity.fields"), given: map[string]any{}}
	for field, value := range entity.Fields {
		_, wasSet := entity.Replaced[field]
		// A snapshot may be older than its type's file, and hold a field that is no longer declared.
		declared := checker.Open || checker.Values.Get(field) != nil
		if wasSet || entity.IsNew() && value != nil && declared && !slices.Contains(checker.Generated, field) {
			fields.given[field] = value
		}
	}
	if fields.given, err = c.Access.ResolveValues(ctx, c.entityType, checker, fields.given, current, fields.locate); err != nil {
		return nil, err
	}
	fields.checked, err = fields.check(ctx, current, fields.locate)
	return fields, err
}

// saveFromShell returns the call of entity_create or entity_update that writes what entity_save would.
func saveFromShell(inputs map[string]any) (id string, equivalent map[string]any) {
	entity, fields := inputs["entity"].(*definitions.Entity), map[string]any{}
	for field, value := range entity.Fields {
		if _, wasSet := entity.Replaced[field]; wasSet || entity.IsNew() && value != nil {
			fields[field] = value
		}
	}
	if entity.IsNew() {
		return prefix + "entity_create", map[string]any{"entity_type_id": entity.Type, "bundle": entity.Bundle, "fields": fields}
	}
	return prefix + "entity_update", map[string]any{"entity_type_id": entity.Type, "entity_id": entity.ID, "fields": fields}
}

// steerField turns the field_name and value given to field_set_value into the `fields` of entity_update, defined
// such that the value is printed as a pair.
func steerField(given map[string]any, target definitions.Values) definitions.Values {
	field, isText := given["field_name"].(string)
	if !isText {
		field = "FIELD"
	}
	value, isGiven := given["value"]
	if !isGiven {
		value = validation.Unknown("VALUE")
	}
	given["fields"] = map[string]any{field: value}
	member := &definitions.Value{Name: field, Type: definitions.TypeAny, Optional: true}
	if _, isText := value.(string); isText || value == nil {
		member.Type = definitions.TypeString
	}
	fields := &definitions.Value{Name: "fields", Type: definitions.TypeMap, Optional: true, Properties: definitions.Values{member}}
	return definitions.Values{target.Get("entity_type_id"), target.Get("entity_id"), fields}
}
