package toolbelt

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"toolctl/definitions"
	"toolctl/loaders/source"
	"toolctl/runner/handler"
	"toolctl/runner/internal/entities"
	"toolctl/runner/internal/job"
	"toolctl/validation"
)

func create(ctx context.Context, c *call) (work, error) { return c.createAs(ctx, "created_entity") }

func (c *call) createAs(ctx context.Context, output string) (work, error) {
	bundle, err := c.newBundle(ctx)
	if err != nil {
		return nil, err
	}
	fields, err := c.readFields(ctx, bundle, entities.Whole, nil)
	if err != nil {
		return nil, err
	}
	return c.write(source.Write{Action: source.Create, Bundle: bundle, Fields: fields.checked}, fields, "Created", output), nil
}

func update(ctx context.Context, c *call) (work, error) {
	if err := c.checkWritable(ctx, "entity_type_id"); err != nil {
		return nil, err
	}
	current, err := c.entityType.Load(ctx, "entity_id", c.text("entity_id"))
	if err != nil {
		return nil, err
	}
	return c.updateAs(ctx, current, "updated_entity")
}

func (c *call) updateAs(ctx context.Context, current *definitions.Entity, output string) (work, error) {
	fields, err := c.readFields(ctx, current.Bundle, entities.Partial, current)
	if err != nil {
		return nil, err
	}
	write := source.Write{Action: source.Update, ID: current.ID, Fields: fields.checked}
	return c.write(write, fields, "Updated", output), nil
}

func remove(ctx context.Context, c *call) (work, error) {
	entity := c.entity()
	if entity.IsNew() {
		return nil, validation.Violate("entity", "The entity has never been saved, so there is nothing to delete.")
	}
	write := source.Write{Action: source.Delete, ID: entity.ID, Expected: entity.AsLoaded()}
	return c.write(write, nil, "Deleted", "deleted_entity_info"), c.checkWritable(ctx, "entity")
}

// write returns the work of every built-in tool that writes. Fields are nil for a delete.
func (c *call) write(write source.Write, fields *fieldValues, verb, output string) work {
	given, _ := c.Inputs["entity"].(*definitions.Entity)
	var names []string
	if fields != nil {
		write.KeyOrder = fields.keyOrder
	}
	if fields != nil && (write.Action == source.Update || fields.checker.Open) {
		names = slices.AppendSeq(make([]string, 0, len(fields.given)), maps.Keys(fields.given))
		slices.Sort(names)
	}
	write.Given, write.Notes, write.Secrets = names, new(source.Notes), c.Secrets()
	write.Blind = c.Access.IsBlind(c.entityType.ID)
	if given != nil && write.Action != source.Delete {
		write.Handle = given.Handle
	}
	single := &job.EntityWrite{Type: c.entityType}
	single.Make = func(ctx context.Context) source.Write {
		write := write
		if write.Action == source.Update && given == nil && fields.dependsOnStored() { // another writer may come before the row is locked
			write.Patch = fields.patch(ctx)
		}
		return write
	}
	single.Reply = func(written source.Written) job.Reply {
		before, after := written.Before, written.After
		if after != nil {
			after.Handle = write.Handle
		}
		reply := report(verb, output, c.Access.VisibleEntity(c.entityType, write, cmp.Or(after, before)))
		switch write.Action {
		case source.Update:
			c.reportUpdate(&reply, written, fields)
		case source.Delete:
			reply.Outputs[output] = metadata(before)
		}
		reply.Message, reply.Notes = withNotes(reply.Message, *write.Notes), *write.Notes
		return reply
	}
	if c.single = single; fields != nil {
		single.Checker = fields.checker
	}
	return func(ctx context.Context) (job.Reply, error) {
		before, after, err := c.entityType.Write(ctx, single.Make(ctx))
		switch {
		case err == source.ErrNotFound && given == nil:
			return job.Reply{}, c.entityType.NotFound("entity_id", write.ID)
		case err == source.ErrNotFound:
			failure := handler.Fail(handler.Input, "The entity no longer exists: %s was deleted after it was loaded.", name(given))
			failure.Cause = err
			return job.Reply{}, failure
		case err != nil:
			return job.Reply{}, fields.relocate(err)
		}
		return single.Reply(source.Written{Before: before, After: after}), nil
	}
}

// reportUpdate says whether anything changed, unless that would tell the account what it may not view.
func (c *call) reportUpdate(reply *job.Reply, written source.Written, fields *fieldValues) {
	before, after := written.Before, written.After
	mayView := c.Access.MayView(c.entityType.ID)
	setsUnseen := fields.checker.Open && len(fields.checked) > 0 // such as a Drupal user's password
	switch {
	case len(fields.given)+len(fields.row.Unedited) == 0 && c.Inputs["entity"] == nil:
		reply.Message, reply.Updates.Unchanged = "Nothing changed in "+name(after)+": no field was given.", 1
	case !mayView:
	case written.Changed() || setsUnseen:
		reply.Updates.Changed = 1
	default:
		reply.Message, reply.Updates.Unchanged = "Nothing changed in "+name(after)+".", 1
	}
	if reply.Updates.CellsLeftAlone = fields.countLeftAlone(before); reply.Updates.CellsLeftAlone > 0 {
		reply.Message += " " + reply.Updates.LeftAlone()
	}
}

func (c *call) checkWritable(ctx context.Context, path string) error {
	t := c.entityType
	switch {
	case t.Writable:
		return nil
	case t.IsConfig():
		return validation.Violate(path, "The type %s is read-only, as all config entities are.", t.ID)
	case t.Table != "":
		if fields, _ := t.Repository.Fields(ctx, ""); fields.NoKey { // then `writable` alone would not help
			return t.NoKey(path)
		}
	}
	return validation.Violate(path, "The type %s is read-only. To change that, set `writable: true` in %s.",
		t.ID, cmp.Or(t.Keys["writable"].File, t.Keys["source"].File))
}

// newBundle returns the bundle of an entity that is about to be made.
func (c *call) newBundle(ctx context.Context) (string, error) {
	if err := c.checkWritable(ctx, "entity_type_id"); err != nil {
		return "", err
	}
	if bundle, err := c.optionalBundle(ctx); bundle != "" {
		return bundle, err
	}
	ids, err := c.entityType.BundleIDs(ctx)
	if err != nil {
		return "", err
	}
	if len(ids) != 1 {
		return "", validation.Violate("bundle", "A value is required for the type %s: one of %s.", c.entityType.ID, strings.Join(ids, ", "))
	}
	return ids[0], nil
}
