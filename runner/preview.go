package runner

import (
	"toolctl/definitions"
	"toolctl/loaders/source"
	"toolctl/runner/internal/effects"
	"toolctl/validation"
)

// Change is one write of an entity, or one statement.
type Change = source.Change

// ChangeCounts counts changes by their action.
type ChangeCounts = source.ChangeCounts

// Preview is what a call or a batch would change.
type Preview struct {
	Changes []Change // in order; a batch has them in the result of each line
	// Tables counts the rows written in a SQLite or PostgreSQL source, by cascades and triggers too. Elsewhere it is nil.
	Tables source.TableCounts

	effects *effects.List
}

func (p *Preview) report(report *definitions.Object) {
	report.Add("changes", append([]Change{}, p.Changes...))
	if p.Tables != nil {
		report.Add("tables", p.Tables)
	}
}

func (c *call) previewMessage() string {
	counts := ChangeCounts{}
	counts.Add(c.shownChanges())
	if c.inBatch { // only the batch's own rollback, still to come, can tell that
		return "Preview: " + counts.String() + "."
	}
	return "Preview: " + counts.String() + ". Nothing was saved."
}

// withoutHiddenLabels names by its ID each entity that the account may not view. A real write reports the label, but
// a preview must not be a way to read.
func (c *call) withoutHiddenLabels(outputs map[string]any) map[string]any {
	return validation.ReplaceEntities(c.tool.OutputMap, outputs, func(entity *definitions.Entity) any {
		shown := *entity
		if shown.Redacted {
			shown.Label = shown.ID
		}
		return &shown
	}).(map[string]any)
}

// shownChanges returns the call's changes as its account may see them.
func (c *call) shownChanges() (changes []Change) {
	for _, change := range c.log.listChanges() {
		if c.access.Shows(change) {
			shown, _ := change.Shown()
			changes = append(changes, c.access.Redact(shown))
		}
	}
	return changes
}
