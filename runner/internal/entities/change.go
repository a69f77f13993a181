package entities

import (
	"cmp"
	"slices"

	"toolctl/definitions"
	"toolctl/loaders/source"
	"toolctl/validation"
)

// Change is what one write did to one entity, or else what one statement did.
type Change struct {
	Type, ID      string
	Before, After *definitions.Entity // nil for a create, and for a delete
	Given         []string            // the fields that an update or a create was given
	Values        map[string]any      // and their values, which the source may have stored in another form
	Record        *source.Record      // nil unless the run is recorded

	Statement *definitions.Query
	Affected  int64

	// Mask hides the secret inputs of the calls that made the change. It is nil if they have none.
	Mask func(string) string
}

// Action says what kind of change it is.
func (c Change) Action() source.Action {
	switch {
	case c.Statement != nil:
		return source.SQL
	case c.Before == nil:
		return source.Create
	case c.After == nil:
		return source.Delete
	}
	return source.Update
}

// Shown returns the change as it is printed, and reports whether a field of it had to be masked.
func (c Change) Shown() (shown source.Change, masked bool) {
	shown = source.Change{Action: c.Action(), EntityType: c.Type, ID: c.ID, Affected: c.Affected}
	if c.Statement != nil {
		shown.Source, shown.Statement = c.Statement.Source, c.Statement.Text
		return shown, false
	}
	shown.Label, shown.Before, shown.After = cmp.Or(c.Before, c.After).Label, c.fields(c.Before), c.fields(c.After)
	if c.Mask == nil {
		return shown, false
	}
	shown.ID, shown.Label = c.Mask(shown.ID), c.Mask(shown.Label)
	wroteSecret := slices.ContainsFunc(c.Given, func(field string) bool { return c.isSecret(c.Values[field]) })
	for _, side := range []definitions.Object{shown.Before, shown.After} {
		for i, field := range side {
			text := definitions.AsText(field.Value)
			// What the source filled in may be made from the secret, as by upper() in a generated column or a trigger.
			derived := wroteSecret && !slices.Contains(c.Given, field.Name) && field.Value != nil && text != c.ID
			if derived || c.isSecret(c.Values[field.Name]) || c.holdsSecret(c.Before, field.Name) || c.holdsSecret(c.After, field.Name) {
				side[i].Value, masked = validation.Mask, true
				if text == shown.Label {
					shown.Label = validation.Mask
				}
			}
		}
	}
	return shown, masked || shown.ID != c.ID
}

// fields returns one side of the change. For an update those are the fields that differ.
func (c Change) fields(side *definitions.Entity) definitions.Object {
	if side == nil {
		return nil
	}
	all := definitions.Ordered(side.Fields, side.FieldOrder)
	shown := all[:0]
	for _, field := range all {
		if c.Action() != source.Update || c.alters(field.Name) {
			shown = append(shown, field)
		}
	}
	return shown
}

// alters reports whether an update gave a field another value. The nulls of JSON and SQL both read as null.
func (c Change) alters(field string) bool {
	return !source.Equal(c.Before.Fields[field], c.After.Fields[field]) || c.Before.HoldsJSONNull(field) != c.After.HoldsJSONNull(field)
}

func (c Change) holdsSecret(side *definitions.Entity, field string) bool {
	return side != nil && c.isSecret(side.Fields[field])
}

func (c Change) isSecret(value any) bool {
	text := definitions.AsText(value)
	return c.Mask(text) != text
}

// Shows is false for an update that changed nothing, unless that would tell the account what it may not view.
func (a Access) Shows(change Change) bool {
	if change.Action() != source.Update || !a.MayView(change.Type) {
		return true
	}
	for field := range change.After.Fields {
		if change.alters(field) {
			return true
		}
	}
	return len(change.Before.Fields) != len(change.After.Fields)
}

// Redact returns a change as the account may see it.
func (a Access) Redact(change source.Change) source.Change {
	if change.Action == source.SQL || a.MayView(change.EntityType) {
		return change
	}
	return source.Change{Action: change.Action, EntityType: change.EntityType, ID: change.ID, Redacted: true}
}
