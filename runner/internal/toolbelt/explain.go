package toolbelt

import (
	"context"
	"fmt"
	"slices"

	"toolctl/definitions/plural"
	"toolctl/loaders/source"
	"toolctl/runner/internal/entities"
	"toolctl/runner/internal/job"
	"toolctl/validation"
)

func listTypes(_ context.Context, c *call) (work, error) {
	return func(ctx context.Context) (job.Reply, error) {
		types := map[string]any{}
		var problems string // one broken type must not hide the others
		for _, id := range c.Access.Allowed(entities.View) {
			t, err := c.Access.Type(id)
			if err == nil {
				types[id], err = describeType(ctx, t)
			}
			if err != nil {
				problems += fmt.Sprintf(" The type %s cannot be used: %v", id, err)
			}
		}
		if c.Root == "" {
			problems = " " + entities.NoProject
		}
		return job.Reply{
			Outputs: map[string]any{"entity_types": types},
			Message: found(len(types), "entity type") + problems,
		}, ctx.Err()
	}, nil
}

func describeType(ctx context.Context, t *entities.Type) (map[string]any, error) {
	declared, err := t.Repository.Bundles(ctx)
	bundles := map[string]any{}
	for _, bundle := range declared {
		bundles[bundle.ID] = map[string]any{"id": bundle.ID, "label": bundle.Label}
	}
	kind := "content"
	if t.IsConfig() {
		kind = "config"
	}
	return map[string]any{"id": t.ID, "label": t.Label, "kind": kind, "writable": t.Writable, "bundles": bundles}, err
}

func describeFields(ctx context.Context, c *call) (work, error) {
	bundle, err := c.optionalBundle(ctx)
	if err != nil {
		return nil, err
	}
	fields, err := c.Access.Fields(ctx, c.entityType, bundle)
	if err != nil {
		return nil, err
	}
	if bundle == "" && len(c.entityType.Bundles) > 1 {
		fields.Values = c.entityType.Fields
	}
	details, err := c.entityType.Details(ctx)
	if err != nil {
		return nil, err
	}
	described := map[string]any{}
	for _, field := range fields.Values {
		definition := map[string]any{
			"type": field.TypeName(), "label": field.Label, "required": !field.Optional && !field.Omissible,
			"value_schema": validation.Unordered(validation.Schema(field, validation.View{})),
		}
		if field.ForeignKey != "" {
			definition["references"] = field.ForeignKey
		}
		c.describeColumn(ctx, definition, field.Name, fields, details)
		described[field.Name] = definition
	}
	outputs := map[string]any{"field_definitions": described}
	if details.Referrers != nil {
		outputs["referenced_by"], err = c.referencedBy(ctx)
	}
	return done(job.Reply{
		Outputs: outputs, Columns: job.Columns{"field_definitions": fields.Values.Names()}, Message: found(len(described), "field"),
	}), err
}

// describeColumn adds to a field's definition what its table says of it.
func (c *call) describeColumn(ctx context.Context, definition map[string]any, name string, fields source.Fields, details source.TableDetails) {
	switch {
	case fields.IsKey(name):
		definition["key"] = true
	case slices.ContainsFunc(details.Unique, func(columns []string) bool { return slices.Equal(columns, []string{name}) }):
		definition["unique"] = true
	}
	if slices.Contains(fields.Generated, name) {
		definition["generated"] = true
	} else if sql := details.Defaults[name]; sql != "" {
		definition["default_sql"] = sql
	}
	for _, key := range details.References {
		if i := slices.Index(key.Fields, name); i >= 0 && definition["references"] == nil {
			if t := c.Access.TypeOn(ctx, c.entityType, key.Table); t != nil && !slices.Contains(t.Hidden, key.Targets[i]) {
				definition["references_field"] = t.ID + "." + key.Targets[i]
			}
		}
	}
}

func (c *call) referencedBy(ctx context.Context) ([]any, error) {
	referrers, err := c.Access.Referrers(ctx, c.entityType, func(string) bool { return true })
	keys := []any{}
	for _, referrer := range referrers {
		var fields []any
		for _, field := range referrer.Fields {
			fields = append(fields, field)
		}
		keys = append(keys, map[string]any{"entity_type": referrer.Type.ID, "fields": fields})
	}
	return keys, err
}

func found(count int, noun string) string { return "Found " + plural.Count(count, noun) + "." }
