package runner

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"toolctl/definitions"
	"toolctl/definitions/jsonvalue"
	"toolctl/loaders/source"
	"toolctl/runner/handler"
	"toolctl/runner/internal/entities"
	"toolctl/runner/internal/toolbelt"
	"toolctl/validation"
)

// Import makes a batch of tool_belt:entity_upsert one change to one type. It is one transaction, in which a child may come before
// its parent, and no two lines may be for one entity. Its changes are in the Preview of the whole, and not in those of its lines.
type Import struct {
	// Prune deletes the entities that no line is for, and so needs to be confirmed.
	Prune bool
}

// admitImport makes the checks that its lines would each repeat, and those of Prune.
func (c *call) admitImport(ctx context.Context, b Batch) error {
	if c.tool.ID != toolbelt.UpsertID {
		return Refuse(InvalidOption, "An import is a batch of %s.", toolbelt.UpsertID)
	}
	t, err := c.access.Open(c.tool.Permission.Subject(c.given))
	if err != nil {
		return err
	}
	if reason := c.tool.Writes(c.given).NotAtomic; reason != "" {
		refusal := Refuse(InvalidOption, "An import is one transaction, and %s.", reason)
		refusal.Hint = "To write each line by itself, use `" + cmp.Or(c.Program, "toolctl") + " run entity_upsert " + t.ID + " --batch=FILE`."
		return refusal
	}
	shared := &call{Request: c.Request, project: c.project, tool: c.tool, access: c.access, given: c.given}
	err = shared.prepare(ctx)
	violations, invalid := errors.AsType[validation.Violations](err)
	isForLines := func(v validation.Violation) bool {
		return strings.HasPrefix(v.Path, toolbelt.FieldsInput) || v.Path == toolbelt.BundleInput && c.given[v.Path] == nil
	}
	if invalid {
		err = slices.DeleteFunc(violations, isForLines).Err()
	}
	if err != nil {
		return err
	}
	if c.prunes = b.Import.Prune; c.prunes {
		return cmp.Or(c.access.Require(entities.Delete, t.ID), c.access.Require(entities.View, t.ID))
	}
	return nil
}

// settleImport decides what has become of a line that has run. It reports false for one that must wait for its parent.
func (r *batchRun) settleImport(line *batchLine, mayWait bool) (settled bool) {
	outcome := &line.outcome
	if mayWait && r.importer.Postpone(line, outcome.Err) {
		outcome.Err = nil
		return false
	}
	if outcome.Err == nil && !r.DryRun {
		entity, action := toolbelt.Upserted(outcome.Result.Outputs)
		if outcome.Err = r.importer.Note(outcome.Line.Number, entity, action); outcome.Err != nil {
			outcome.Result = nil
		}
	}
	return true
}

// finishImport is the last work of its transaction.
func (r *batchRun) finishImport(ctx context.Context) (err error) {
	r.importer.RunPostponed(func(line *batchLine) (entity *definitions.Entity, _ error) {
		if line.Run(ctx, true); line.Err() == nil {
			entity, _ = toolbelt.Upserted(line.outcome.Result.Outputs)
		}
		return entity, line.Err()
	}, func(line *batchLine) {
		r.settleImport(line, false)
		r.count(line.outcome)
		err = cmp.Or(err, r.reportFirst(len(r.outcomes)))
	})
	switch {
	case err != nil:
		return err
	case r.result.Failed > 0:
		return handler.Fail(handler.Input, "%w", ErrLinesFailed)
	case !r.Import.Prune:
		return nil
	case r.result.Succeeded == 0:
		return Refuse(InvalidOption, "The file has no rows, so --prune would delete every one. Check the file; to empty the table, use `delete --all`.")
	}
	c := r.call
	t, err := c.access.Open(c.tool.Permission.Subject(c.given))
	if err != nil {
		return err
	}
	query := source.Query{Bundle: jsonvalue.AsText(c.given[toolbelt.BundleInput])}
	r.importer.Deleted, _, err = t.WriteMany(c.withLockWait(ctx), entities.Many{Query: query, Write: source.Write{Action: source.Delete}, Except: r.importer.Has})
	if err != nil || r.importer.Deleted == 0 {
		return err
	}
	left, err := t.Repository.Count(ctx, source.Query{})
	if err == nil && left < r.result.Succeeded {
		return handler.Fail(handler.Input, "Through a cascade or a trigger, --prune would also delete rows that the file has. Add the rows that they refer to.")
	}
	return err
}
