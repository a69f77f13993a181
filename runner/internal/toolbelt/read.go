package toolbelt

import (
	"context"
	"maps"
	"slices"
	"strconv"

	"github.com/google/uuid"

	"toolctl/definitions"
	"toolctl/definitions/suggest"
	"toolctl/loaders/source"
	"toolctl/runner/internal/entities"
	"toolctl/runner/internal/job"
	"toolctl/validation"
)

func loadByID(ctx context.Context, c *call) (work, error) {
	entity, err := c.entityType.Load(ctx, "entity_id", c.text("entity_id"))
	if err != nil {
		return nil, err
	}
	reply := report("Loaded", "loaded_entity", entity)
	reply.Outputs["field_values"], reply.Columns = selected(entity, nil), job.Columns{"field_values": entity.FieldOrder}
	if c.names("with") != nil {
		reply.Outputs["related"], err = c.related(ctx, entity, reply.Columns)
	}
	return done(reply), err
}

func readValues(_ context.Context, c *call) (work, error) {
	entity := c.entity()
	names, _ := c.Inputs["fields"].([]any)
	var faults entities.Faults
	for i, name := range names {
		if _, has := entity.Fields[name.(string)]; !has {
			faults.Add(validation.Violate("fields."+strconv.Itoa(i), "There is no field %s. %s",
				validation.Brief(name), suggest.Sentence(name.(string), slices.Sorted(maps.Keys(entity.Fields)))))
		}
	}
	return done(job.Reply{
		Outputs: map[string]any{"field_values": selected(entity, names)}, Columns: job.Columns{"field_values": entity.FieldOrder},
		Message: "Read " + name(entity) + ".",
	}), faults.Err()
}

// selected returns those of the named fields that the entity has or, with nil, all of its fields.
func selected(entity *definitions.Entity, names []any) map[string]any {
	fields := map[string]any{}
	for field, value := range entity.Fields {
		if names == nil || slices.Contains(names, any(field)) {
			fields[field] = value
		}
	}
	return fields
}

// startQuery returns a query for the bundle given, if any, and the checker for the fields that it will test or sort by.
func (c *call) startQuery(ctx context.Context, fields ...string) (source.Query, *entities.FieldChecker, error) {
	bundle, err := c.optionalBundle(ctx)
	if err != nil {
		return source.Query{}, nil, err
	}
	checker, err := c.entityType.QueryChecker(ctx, bundle, fields)
	return source.Query{Bundle: bundle}, checker, err
}

func loadByProperty(ctx context.Context, c *call) (work, error) {
	field := c.text("property_name")
	query, checker, err := c.startQuery(ctx, field)
	if err != nil {
		return nil, err
	}
	if checker.NoKey {
		return nil, c.entityType.NoKey("entity_type_id")
	}
	value, err := c.fieldValue(ctx, checker, "property_name", "property_value", nil, func(value any) (any, error) {
		return c.Access.ResolveCondition(ctx, c.entityType, checker, "property_value", source.Condition{Field: field, Operator: source.Equals, Value: value})
	})
	if err != nil {
		return nil, err
	}
	if items, isList := value.([]any); isList && len(items) == 1 {
		value = items[0] // which matches every list that holds it
	}
	query.Filter, query.Limit, query.NeedsID = map[string]any{field: value}, c.count("limit"), true

	return func(ctx context.Context) (job.Reply, error) {
		query.Notes = new(source.Notes)
		// All that an agent gets of an entity is its handle.
		all, err := c.collect(ctx, query, func(*definitions.Entity) int { return len(validation.HandlePrefix + uuid.Nil.String()) })
		loaded := make([]any, len(all))
		for i, entity := range all {
			loaded[i] = entity
		}
		return job.Reply{Outputs: map[string]any{"entities": loaded}, Message: withNotes(found(len(loaded), "entity"), *query.Notes)}, err
	}, nil
}

// collect returns the entities that match. It stops once the sizes that they will have in the result pass the call's limit.
func (c *call) collect(ctx context.Context, query source.Query, size func(*definitions.Entity) int) (all []*definitions.Entity, err error) {
	room, last := c.NewRoom(), 0
	err = c.entityType.Repository.Scan(ctx, query, func(entity *definitions.Entity) error {
		err := room.Take(last) // this one may only tell that more follow, so it is not counted yet
		if c.MaxResult > 0 {
			last = size(entity)
		}
		all = append(all, entity)
		return err
	})
	return all, err
}

// fieldValue checks one input as the value of the field that another input names, unless that field holds it now.
// Resolve, unless it is nil, gets the value before the check.
func (c *call) fieldValue(ctx context.Context, checker *entities.FieldChecker, nameInput, valueInput string, current map[string]any, resolve func(any) (any, error)) (any, error) {
	field := c.text(nameInput)
	if err := checker.CheckPath(ctx, nameInput, field); err != nil {
		return nil, err
	}
	value, err := reread(c.Arguments, valueInput, checker.Definition.Member(field))
	if err == nil && resolve != nil {
		value, err = resolve(value)
	}
	if err != nil {
		return nil, err
	}
	if checker.IsUnchanged(field, value, current) {
		c.Inputs[valueInput] = current[field]
		return current[field], nil
	}
	checked, err := checker.Check(map[string]any{field: value}, func(string) string { return valueInput })
	c.Inputs[valueInput] = checked[field]
	return checked[field], err
}
