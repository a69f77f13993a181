package source

import (
	"slices"
	"strings"

	"toolctl/definitions/jsonvalue"
)

// Change returns the change that a write made by setting these fields, and reports whether it goes in a journal.
func (w Write) Change(table *Table, set map[string]any, before, after Row) (change Change, journaled bool) {
	row := after
	if w.Action == Delete {
		row = before
	}
	change = Change{
		Action: w.Action, Table: table, ID: row.ID, Key: table.KeyOf(row.Stored), Before: before, After: after, Builtin: true,
		KeepIfUnchanged: w.Blind, Secrets: w.Secrets, Handle: w.Handle,
	}
	var changed []string
	if w.Action == Update {
		changed = append(before.Differences(after), change.Changed()...)
	} else {
		for _, field := range after.Fields {
			changed = append(changed, field.Name)
		}
	}
	for _, name := range changed {
		if _, isSet := set[name]; !isSet && !slices.Contains(change.Triggered, name) {
			change.Triggered = append(change.Triggered, name)
		}
	}
	for name, value := range w.Fields { // as they were given, since the source may store a secret in another form
		if HoldsSecret(value, w.Secrets) {
			change.SecretFields = append(change.SecretFields, name)
		}
	}
	return change, w.Action != Update || changed != nil || w.Blind || w.Handle != ""
}

// HoldsSecret reports whether any of the secrets is in a JSON value.
func HoldsSecret(value any, secrets []string) bool {
	return slices.ContainsFunc(secrets, func(secret string) bool { return strings.Contains(jsonvalue.AsText(value), secret) })
}
