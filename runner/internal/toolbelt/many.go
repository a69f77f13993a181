package toolbelt

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"toolctl/definitions"
	"toolctl/definitions/jsonvalue"
	"toolctl/definitions/plural"
	"toolctl/loaders/source"
	"toolctl/runner/internal/entities"
	"toolctl/runner/internal/job"
	"toolctl/validation"
)

// These tools write every entity that matches.

// ConditionInputs returns the inputs that narrow what a tool writes, if it is one of these.
func ConditionInputs(id string) []string {
	if id != prefix+"entity_update_many" && id != prefix+"entity_delete_many" {
		return nil
	}
	return []string{"filter", "where", BundleInput}
}

func updateMany(ctx context.Context, c *call) (work, error) {
	many, err := c.readMatching(ctx)
	if err != nil {
		return nil, err
	}
	fields, err := c.readSharedFields(ctx, many.Query)
	if err != nil {
		return nil, err
	}
	many.Write = source.Write{Action: source.Update, Fields: fields.checked, KeyOrder: fields.keyOrder, Secrets: c.Secrets()}
	many.Write.Needs = slices.Sorted(maps.Keys(fields.given))
	return c.writeMany(many, fields), nil
}

func deleteMany(ctx context.Context, c *call) (work, error) {
	many, err := c.readMatching(ctx)
	many.Write = source.Write{Action: source.Delete, Secrets: c.Secrets()}
	return c.writeMany(many, nil), err
}

// manyWrite is job.Chunks. Its fields are nil for a delete.
type manyWrite struct {
	*entities.ManyWrite
	call   *call
	fields *fieldValues
}

func (c *call) writeMany(many entities.Many, fields *fieldValues) work {
	start := func(ctx context.Context, inChunks bool) (w manyWrite, err error) {
		many, w := many, manyWrite{call: c, fields: fields}
		if many.InChunks = inChunks; fields != nil && fields.dependsOnStored() {
			many.Write.Patch = fields.patch(ctx)
		}
		if inChunks && fields != nil { // so that the same command does only what is left
			many.Except = func(entity *definitions.Entity) bool { return fields.areHeld(many.Write, entity.Fields) }
		}
		w.ManyWrite, err = c.entityType.StartMany(ctx, many)
		return w, c.locateCondition(err)
	}
	c.inChunks = func(ctx context.Context) (job.Chunks, error) { return start(ctx, true) }
	return func(ctx context.Context) (job.Reply, error) {
		w, err := start(ctx, false)
		if err != nil {
			return job.Reply{}, err
		}
		defer w.Close()
		if _, err := w.Write(ctx, w.Left()); err != nil {
			return job.Reply{}, err
		}
		return w.Reply(), w.Verify(ctx)
	}
}

func (w manyWrite) Write(ctx context.Context, count int) (changed bool, err error) {
	before := w.Changed
	err = w.ManyWrite.Write(ctx, count)
	return w.Changed > before, w.fields.relocate(err)
}

func (w manyWrite) Reply() job.Reply {
	if w.fields == nil {
		return job.Reply{Outputs: map[string]any{"deleted": number(w.Matched)}, Message: "Deleted " + w.call.rows(w.Matched) + "."}
	}
	message := "Changed " + w.call.rows(w.Changed) + "."
	if w.Changed < w.Matched {
		message += fmt.Sprintf(" %d more matched, and had those values already.", w.Matched-w.Changed)
	}
	return job.Reply{Outputs: map[string]any{"matched": number(w.Matched), "changed": number(w.Changed)}, Message: message}
}

// areHeld reports whether an update is sure to leave an entity as it is.
func (f *fieldValues) areHeld(write source.Write, stored map[string]any) bool {
	values, err := write.Fields, error(nil)
	if write.Patch != nil {
		values, err = write.Patch(stored)
	}
	for name, value := range values {
		given, held := jsonvalue.AsText(value), jsonvalue.AsText(stored[name])
		isPadded := f.checker.Table != "" && f.checker.Definition.Member(name).Type == definitions.TypeDecimal && given != "" && len(held) > len(given) &&
			jsonvalue.Equal(json.Number(given), json.Number(held)) // as a column holds 2 as 2.00
		if !isPadded && !jsonvalue.Equal(value, stored[name]) {
			return false
		}
	}
	return err == nil
}

func (c *call) rows(count int) string {
	return plural.Count(count, "row") + " of " + c.entityType.ID
}

// readMatching checks the inputs that say which entities to write.
func (c *call) readMatching(ctx context.Context) (many entities.Many, err error) {
	if err := c.checkWritable(ctx, TypeInput); err != nil {
		return many, err
	} else if c.entityType.BulkWriter() == nil {
		return many, validation.Violate(TypeInput, "A Drupal site cannot test a condition as it writes, nor change many entities as one. "+
			"List the entities, and give their IDs to a batch.")
	}
	query, checker, err := c.startQuery(ctx, c.queriedFields()...)
	if err != nil {
		return many, err
	} else if checker.NoKey {
		return many, c.entityType.NoKey(TypeInput)
	}
	if err := checkNoneEmpty(c.Arguments); err != nil {
		return many, err
	}
	tested := c.queriedFields()
	if err := c.readConditions(ctx, checker, &query); err != nil {
		return many, err
	}
	if many.Query = query; c.Inputs["expect"] != nil {
		many.Expect = new(c.count("expect"))
	}
	return many, checkNarrows(query, tested, c.Inputs["all"] == true)
}

// checkNoneEmpty refuses an empty pair or cell for an input that limits the write. It would read as null, or as no limit.
func checkNoneEmpty(arguments []validation.Argument) error {
	for _, argument := range arguments {
		path, value := nameAndValue(argument)
		cell, _ := argument.(validation.Cell)
		input, _, _ := strings.Cut(path, ".")
		if (value == jsonvalue.Untyped("") && !cell.Quoted || cell.Blank) && slices.Contains([]string{"filter", "where", BundleInput, "expect"}, input) {
			return validation.Violate(path, `The value is empty, as that of an unset variable is. For null write :=null, and for empty text :='""'.`)
		}
	}
	return nil
}

// checkNarrows refuses what a list would pass over, and so would widen a write.
func checkNarrows(query source.Query, tested []string, all bool) error {
	conditions := query.Conditions()
	switch {
	case len(conditions) == 0 && !all:
		return validation.Violate("where", "Give a condition or, to take every entity, all=true.")
	case len(conditions) > 0 && all:
		return validation.Violate("all", "Give a condition or all=true, not both.")
	}
	for _, field := range tested {
		if !slices.ContainsFunc(conditions, func(c source.Condition) bool { return c.Field == field || strings.HasPrefix(c.Field, field+".") }) {
			return noOperator(field)
		}
	}
	for _, c := range conditions {
		if (c.Operator == source.Contains || c.Operator == source.StartsWith) && c.Value == "" {
			return validation.Violate("where."+c.Field+"."+string(c.Operator), "The text is empty, which every value would match. Give some.")
		}
	}
	return nil
}

// readSharedFields checks values that are for any of the entities that match.
func (c *call) readSharedFields(ctx context.Context, query source.Query) (*fieldValues, error) {
	t, sample := c.entityType, &definitions.Entity{Type: c.entityType.ID, Fields: map[string]any{}}
	given, _ := c.Inputs[FieldsInput].(map[string]any)
	if len(given) == 0 {
		return nil, validation.Violate(FieldsInput, "Give at least one field to set.")
	}
	bundle := query.Bundle
	if len(t.Bundles) == 1 {
		bundle = t.Bundles[0].ID
	}
	for _, field := range slices.Sorted(maps.Keys(given)) {
		if bundle == "" && slices.ContainsFunc(t.Bundles, func(b definitions.Bundle) bool { return b.Fields.Get(field) != nil }) {
			return nil, validation.Violate(BundleInput, "Name a bundle, as the field %s is not the same in all of them.", field)
		}
	}
	if t.InStore() && slices.ContainsFunc(slices.Collect(maps.Keys(given)), func(field string) bool { return c.givesMembers(FieldsInput, field) }) {
		query.Limit = 1 // a map may require members that are not given, which only an entity has
		found, err := source.List(ctx, t.Repository, query)
		if err != nil {
			return nil, err
		} else if len(found) > 0 {
			sample = found[0]
		}
	}
	return c.readFields(ctx, bundle, entities.Partial, sample)
}
