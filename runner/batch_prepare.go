package runner

import (
	"context"
	"errors"
	"maps"

	"toolctl/definitions"
	"toolctl/runner/internal/catalog"
	"toolctl/runner/internal/entities"
	"toolctl/runner/internal/placeholders"
	"toolctl/runner/internal/toolbelt"
)

// The lines of a built-in write go to the database in sets. Each is first prepared as if no entity had its key, which shows what
// that key is. One statement then locks the entities that the keys do find, and their lines are prepared again.

// guess is a line that has been prepared with a Lookup.
type guess struct {
	lookup  entities.Lookup
	call    *call
	err     error
	isRight bool // it was prepared with what the lookup has found
}

// sharedChecks is the outcome of the checks for all lines whose cells give only fields. Those are the handler's to check, so the rest is checked once.
type sharedChecks struct {
	access entities.Access
	given  map[string]any
	inputs map[string]any // checked, with no fields
	writes catalog.Writes
}

// guessAhead also finds out whether the line shares a commit.
func (r *batchRun) guessAhead(ctx context.Context, line *batchLine) {
	given := r.call.given
	if line.outcome.Line.Err == nil {
		line.guess = &guess{lookup: entities.Lookup{OnlyKey: r.findsAll.Load()}}
		if m := r.prepare(ctx, line, true); m != nil {
			line.writes = m.writes
			return
		} else if line.guess.call.given != nil {
			given = line.guess.call.given
		}
	}
	line.writes = r.call.tool.Writes(given)
}

// prepare is that of a call, for a line with a guess. It returns the shared checks, if it went by those. Only the full checks word an error.
func (r *batchRun) prepare(ctx context.Context, line *batchLine, ahead bool) *sharedChecks {
	g, c := line.guess, line.newCall(true)
	ctx, g.call, g.isRight, c.job.Ahead = entities.WithLookup(ctx, &g.lookup), c, true, ahead
	m, onlyFields := r.shared.Load(), line.givesOnlyFields()
	if m != nil && onlyFields {
		c.access, c.given, c.checked = m.access, m.given, maps.Clone(m.inputs)
		c.scope = placeholders.Scope{"inputs": c.checked}
		if g.err = c.prepareHandler(ctx); g.err == nil || ahead {
			return m
		}
		c = line.newCall(true)
		g.call = c
	}
	if g.err = c.admit(); g.err == nil && r.writesInSets() && c.tool.Writes(c.given).NotAtomic == "" {
		g.err = c.prepare(ctx)
	} else if g.err == nil {
		g.err = errors.ErrUnsupported
	}
	if m == nil && onlyFields && g.err == nil && !c.tool.IsTwin() && !c.inputsWithSecrets().Contains((*definitions.Value).IsSecret) {
		checked, _ := c.tool.Checker(c.Invoker.Name, false, false).Check(c.given)
		m := &sharedChecks{c.access, c.given, checked.(map[string]any), c.tool.Writes(c.given)}
		m.inputs[toolbelt.FieldsInput] = map[string]any{}
		r.shared.Store(m)
	}
	return nil
}

func (l *batchLine) givesOnlyFields() bool {
	return toolbelt.GivesOnlyFields(l.arguments[len(l.batch.Arguments):])
}

func (l *batchLine) hasEntity() bool { return l.guess.lookup.Found.Entity != nil }

// needsLookup is false for a valid create whose key is its ID, which the repository refuses if that is taken.
func (l *batchLine) needsLookup() bool {
	if l.guess == nil || l.guess.err != nil {
		return true
	}
	checker := l.guess.call.prepared.Write.Checker
	return len(l.guess.lookup.Key.Values) != 1 || checker.Key == "" || l.guess.lookup.Key.Values[checker.Key] == nil
}
