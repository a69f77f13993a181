package runner

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"toolctl/definitions"
	"toolctl/definitions/jsonvalue"
	"toolctl/definitions/plural"
	"toolctl/loaders"
	"toolctl/loaders/source"
	"toolctl/runner/handler"
	"toolctl/runner/internal/batch"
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
	shared := &call{Request: c.Request, project: c.project, tool: c.tool, access: c.access, given: c.given, shared: c.shared}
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
	if c.prunes = b.Import.Prune; c.prunes && c.Chunks != nil {
		return Refuse(InvalidOption, "--prune does not go with --chunk. Import in chunks first, and then again with --prune alone.")
	} else if c.prunes {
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
		outcome.Err = r.importer.Note(outcome.Line.Number, entity, action)
		if r.call.Chunks != nil && action == "created" && entity.UUID != "" && r.call.given["key"] == nil {
			outcome.Err = handler.Fail(handler.Input, "The store would give this row an ID of its own, so a second run would create it again. With --chunk, name a key with --key.")
		}
		if outcome.Err != nil {
			outcome.Result = nil
		}
	}
	return true
}

// nextChunk is called after a chunk's transaction, if more are to come, and reports whether to go on.
func (r *batchRun) nextChunk(ctx context.Context) bool {
	if r.Preview {
		return false
	}
	before := r.kept
	if r.kept = r.importer.ImportCounts; r.kept.Created+r.kept.Updated > before.Created+before.Updated {
		r.call.Chunks.pause(ctx)
	}
	return true
}

// describeImport returns its closing line, and its error with what that has left done.
func (r *batchRun) describeImport(result BatchResult, lines int, err error) (string, error) {
	if err != nil && r.kept != (batch.ImportCounts{}) { // a trigger may have written even for a row that is unchanged
		if errors.Is(err, ErrLinesFailed) && !source.MayHaveWritten(err) {
			err.(*handler.Failure).Message = plural.Count(result.Failed, "line") + " failed, so this chunk was not imported."
		}
		err = failAfterChunks(err, r.kept.String()+".")
		return err.Error(), err
	}
	message := result.ImportMessage(result.Imported, r.Preview, err)
	if r.Preview && r.call.Chunks != nil && err == nil {
		message = r.call.Chunks.describeFirst(message, lines, lines)
	}
	return message, err
}

// finishImport is the work that follows the lines. It writes at most so many rows, and reports whether more are left.
func (r *batchRun) finishImport(ctx context.Context, most int) (more bool, err error) {
	more = r.importer.RunPostponed(most, func(line *batchLine) (entity *definitions.Entity, _ error) {
		if err := loaders.Transact(ctx, loaders.TxOptions{}, func(ctx context.Context) error {
			line.Run(ctx, true)
			return line.Err()
		}); err != nil {
			line.Fail(ctx, err)
		} else {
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
		return false, err
	case r.result.Failed > 0:
		return false, handler.Fail(handler.Input, "%w", ErrLinesFailed)
	case !r.Import.Prune:
		return more, nil
	}
	return false, r.prune(ctx)
}

func (r *batchRun) prune(ctx context.Context) error {
	if r.result.Succeeded == 0 {
		return Refuse(InvalidOption, "The file has no rows, so --prune would delete every one. Check the file; to empty the table, use `delete --all`.")
	}
	c := r.call
	t, err := c.access.Open(c.tool.Permission.Subject(c.given))
	if err != nil {
		return err
	}
	query := source.Query{Bundle: jsonvalue.AsText(c.given[toolbelt.BundleInput])}
	ctx = c.withLockWait(ctx)
	others, err := t.StartMany(ctx, entities.Many{Query: query, Write: source.Write{Action: source.Delete}, Except: r.importer.Has})
	if err != nil {
		return err
	}
	defer others.Close()
	r.importer.Deleted = others.Left()
	if err = others.Write(ctx, others.Left()); err == nil {
		err = others.Verify(ctx)
	}
	if err != nil || r.importer.Deleted == 0 {
		return err
	}
	left, err := t.Repository.Count(ctx, source.Query{})
	if err == nil && left < r.result.Succeeded {
		return handler.Fail(handler.Input, "Through a cascade or a trigger, --prune would also delete rows that the file has. Add the rows that they refer to.")
	}
	return err
}

// checkKeys reads the lines of an import in chunks once before any runs, and returns how many there are. It reports those that
// cannot be read, and those that nothing would keep from being created twice.
func (r *batchRun) checkKeys(ctx context.Context) (count int, err error) {
	r.findsAll.Store(true)
	defer r.findsAll.Store(false)
	for line, err := range r.lines(ctx, true) {
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return 0, err
		}
		if count++; line.outcome.Line.Err == nil && line.guess.lookup.Type == nil { // the fields may not have been known yet
			r.prepare(ctx, line, false)
		}
		switch g := line.guess; {
		case line.outcome.Line.Err != nil:
			line.outcome.Err = line.outcome.Line.Err
		case g.lookup.Type != nil:
			continue
		default:
			line.outcome.Err = cmp.Or[error](g.call.classify(ctx, g.err), handler.Fail(handler.Input,
				"The row has no key, so a second run would create it again. With --chunk, give each row its ID, or name other fields with --key."))
		}
		r.count(line.outcome)
		if err := r.reportFirst(len(r.outcomes)); err != nil {
			return 0, err
		}
	}
	if r.result.Failed > 0 {
		r.result.Succeeded = count - r.result.Failed
		return 0, handler.Fail(handler.Input, "%w", ErrLinesFailed)
	}
	return count, nil
}
