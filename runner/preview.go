package runner

import (
	"cmp"

	"toolctl/definitions"
	"toolctl/loaders/source"
	"toolctl/runner/internal/effects"
	"toolctl/runner/internal/entities"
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

// isShown leaves out an update that changed nothing, unless that would tell the account what it may not view.
func (c *call) isShown(change entities.Change) bool {
	return change.Action() != source.Update || !c.mayView(change) || !source.Equal(change.Before.Fields, change.After.Fields)
}

func (c *call) mayView(change entities.Change) bool {
	return c.access.Account.May(entities.View.On(change.Type))
}

// shownChanges returns the call's changes as its account may see them.
func (c *call) shownChanges() (changes []Change) {
	for _, change := range c.log.listChanges() {
		shown := Change{Action: change.Action(), EntityType: change.Type, ID: change.ID, Affected: change.Affected}
		switch {
		case !c.isShown(change):
			continue
		case change.Statement != nil:
			shown.Source, shown.Statement = change.Statement.Source, change.Statement.Text
		case !c.mayView(change):
			shown.Redacted = true
		default:
			shown.Label = c.mask(cmp.Or(change.Before, change.After).Label)
			shown.Before, shown.After = c.shownFields(change, change.Before), c.shownFields(change, change.After)
		}
		changes = append(changes, shown)
	}
	return changes
}

// shownFields returns one side of a change. Both sides of a field that now holds a secret input are masked.
func (c *call) shownFields(change entities.Change, side *definitions.Entity) definitions.Object {
	if side == nil {
		return nil
	}
	shown := definitions.Object{}
	for _, field := range definitions.Ordered(side.Fields, side.FieldOrder) {
		if change.Action() == source.Update && source.Equal(change.Before.Fields[field.Name], change.After.Fields[field.Name]) {
			continue
		}
		if text := definitions.AsText(cmp.Or(change.After, side).Fields[field.Name]); c.mask(text) != text {
			field.Value = validation.Mask
		}
		shown = append(shown, field)
	}
	return shown
}
