package toolbelt

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"

	"toolctl/definitions"
	"toolctl/definitions/jsonvalue"
	"toolctl/loaders/source"
	"toolctl/runner/handler"
	"toolctl/runner/internal/entities"
	"toolctl/runner/internal/job"
	"toolctl/runner/internal/revision"
	"toolctl/validation"
)

const upserted = "saved_entity"

// Upserted reads the outputs of entity_upsert. The action is created, updated or unchanged.
func Upserted(outputs map[string]any) (entity *definitions.Entity, action string) {
	entity, _ = outputs[upserted].(*definitions.Entity)
	return entity, jsonvalue.AsText(outputs["action"])
}

func upsert(ctx context.Context, c *call) (work, error) {
	if err := c.checkWritable(ctx, TypeInput); err != nil {
		return nil, err
	}
	bundle, err := c.optionalBundle(ctx)
	if err != nil {
		return nil, err
	}
	checker, err := c.checker(ctx, bundle, entities.Partial)
	if err != nil {
		return nil, err
	} else if checker.NoKey {
		return nil, c.entityType.NoKey(TypeInput)
	}
	current, err := c.findToUpsert(ctx, checker)
	var run work
	switch {
	case err != nil:
	case current == nil:
		c.prepareCopy(checker)
		if run, err = c.createAs(ctx, upserted); err != nil && c.key != nil { // a key that is not valid finds nothing
			_, keyErr := checker.Check(c.key, under(FieldsInput))
			err = cmp.Or(keyErr, err)
		}
	case bundle != "" && bundle != current.Bundle:
		err = validation.Violate(BundleInput, "The entity that it finds, %s, is of the bundle %s, which cannot be changed.", name(current), current.Bundle)
	default:
		run, err = c.updateAs(ctx, current, upserted)
	}
	if err != nil {
		return nil, err
	}
	report := c.single.Reply
	c.single.Reply = func(written source.Written) job.Reply {
		reply := report(written)
		switch {
		case written.Before == nil:
			reply.Outputs["action"] = "created"
		case reply.Updates.Unchanged > 0:
			reply.Outputs["action"] = "unchanged"
		default:
			reply.Outputs["action"] = "updated"
		}
		return reply
	}
	return run, nil
}

// findToUpsert returns nil if the entity is to be made.
func (c *call) findToUpsert(ctx context.Context, checker *entities.FieldChecker) (*definitions.Entity, error) {
	key := c.names("key")
	for i, field := range key {
		if err := checker.CheckName(ctx, "key."+strconv.Itoa(i), field); err != nil {
			return nil, err
		}
	}
	if key != nil { // which would otherwise test a guess at any field
		if err := c.Access.Require(entities.View, c.entityType.ID); err != nil {
			return nil, err
		}
	}
	for _, argument := range c.Arguments {
		if row, isRow := argument.(revision.Row); isRow && row.Revision.ID != "" {
			return c.findExported(ctx, checker, row.Revision, key)
		}
	}
	switch {
	case key != nil:
	case c.text(IDInput) != "":
		return c.loadIfAny(ctx, c.text(IDInput))
	case checker.Key != "":
		key = []string{checker.Key}
	case checker.CompositeKey != nil:
		key = checker.CompositeKey
	default:
		return nil, nil
	}
	return c.findByKey(ctx, checker, key)
}

func (c *call) loadIfAny(ctx context.Context, id string) (*definitions.Entity, error) {
	entity, err := c.entityType.LoadByID(ctx, id)
	if errors.Is(err, source.ErrNotFound) {
		return nil, nil
	}
	return entity, err
}

// findExported goes by the ID that a row was exported for, as a spreadsheet may have changed the cells of its key.
func (c *call) findExported(ctx context.Context, checker *entities.FieldChecker, exported revision.Revision, key []string) (*definitions.Entity, error) {
	const wayOut = " To write the file as it is, as for a copy to another database, add --column _rev=."
	entity, err := c.loadIfAny(ctx, exported.ID)
	if err != nil {
		return nil, err
	} else if entity == nil {
		return nil, handler.Fail(handler.Input, "The row was exported for %s %s, which has been deleted since."+wayOut, c.entityType.ID, exported.ID)
	}
	for _, field := range key {
		if exported.Remembers(field) && !exported.Exported(field, cellOf(checker, field, entity.Fields[field])) && !c.hasCell(field, cellOf(checker, field, entity.Fields[field])) {
			return nil, handler.Fail(handler.Input, "The row was exported for %s, which now has another %s."+wayOut, name(entity), field)
		}
	}
	return entity, nil
}

func (c *call) hasCell(field string, wanted validation.Cell) bool {
	cell, given := c.cell(field)
	return given && cell.Text == wanted.Text
}

func (c *call) cell(field string) (cell validation.Cell, given bool) {
	for _, argument := range c.Arguments {
		if cell, isCell := argument.(validation.Cell); isCell && len(cell.Path) == 2 && cell.Path[1] == field && cell.Path[0] == FieldsInput {
			return cell, true
		}
	}
	return cell, false
}

func (c *call) findByKey(ctx context.Context, checker *entities.FieldChecker, key []string) (*definitions.Entity, error) {
	given, err := c.rereadFields(FieldsInput, checker)
	if err != nil {
		return nil, err
	}
	values := map[string]any{}
	c.ownFields = assembledFields{checker.Bundle, given}
	for _, field := range key {
		values[field] = validation.Coerce(checker.Definition.Member(field), given[field])
		if reader, able := c.entityType.Repository.(source.CellReader); able {
			cell, _ := c.cell(field)
			value, isOwnForm := reader.ReadCell(field, cell.Text)
			if base64, isBinary := value.(string); isOwnForm && isBinary {
				values[field] = base64
			}
		}
		if values[field] == nil && checker.IsKey(field) { // the database will assign it, or say that it cannot
			return nil, nil
		} else if values[field] == nil {
			return nil, validation.Violate(FieldsInput+"."+field, "A value is required, as this field is the key that finds the entity.")
		}
	}
	if c.key = values; checker.Table == "" || checker.JSON != nil { // a column's own comparison takes any value
		if values, err = checker.Check(values, under(FieldsInput)); err != nil {
			return nil, err
		}
	}
	switch found, err := c.entityType.FindTwo(ctx, values); {
	case err != nil || len(found) == 0:
		return nil, err
	case len(found) > 1:
		return nil, validation.Violate("key", "Both %s and %s have this %s. Choose a key that tells them apart.", name(found[0]), name(found[1]), strings.Join(key, " and "))
	default:
		return found[0], nil
	}
}

// prepareCopy makes the arguments those of a create. An empty cell then leaves a field to its default, unless the row is an
// export's, and the ID is kept where the source takes one.
func (c *call) prepareCopy(checker *entities.FieldChecker) {
	id := c.text(IDInput)
	isBlank := func(argument validation.Argument) bool {
		cell, _ := argument.(validation.Cell)
		return cell.Blank
	}
	if c.copies = true; id == "" && slices.ContainsFunc(c.Arguments, isBlank) {
		c.Arguments, c.ownFields = slices.DeleteFunc(slices.Clone(c.Arguments), isBlank), assembledFields{}
	}
	fields, _ := c.Inputs[FieldsInput].(map[string]any)
	if cell, _ := c.cell(checker.Key); id != "" && c.Inputs["key"] == nil && checker.Key != "" && !checker.Open && fields[checker.Key] == nil && cell.Text == "" {
		c.Arguments = append(slices.Clip(c.Arguments), validation.Cell{Path: validation.Path{FieldsInput, checker.Key}, Text: id})
		c.Inputs[FieldsInput] = map[string]any{}
	}
}

// finishCopy does for the JSON of an exported entity what readRow does for cells.
func (c *call) finishCopy(f *fieldValues) {
	for field, value := range f.given {
		if _, isCell := c.cell(field); isCell {
			continue
		}
		if f.row.reader != nil && value != nil && !f.checker.HoldsJSON(field) {
			if native, isOwnForm := f.row.reader.ReadCell(field, jsonvalue.AsText(value)); isOwnForm {
				f.given[field] = native
				continue
			}
		}
		if value == nil && f.checker.IsKey(field) || c.text(IDInput) != "" && slices.Contains(f.checker.Generated, field) {
			delete(f.given, field)
		}
	}
}
