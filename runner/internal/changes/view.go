// Package changes reads a transaction's journal for its callers: it turns each change into what people may see of it, and
// tells whether a run has done what its preview showed.
package changes

import (
	"slices"

	"toolctl/definitions/jsonvalue"
	"toolctl/loaders/source"
	"toolctl/runner/internal/entities"
	"toolctl/runner/internal/secrets"
	"toolctl/validation"
)

// View returns a change with its secrets masked, and reports whether it had any. It may be stored so. Pass it through
// Visible before anyone sees it.
func View(c source.Change) (view source.ChangeView, masked bool) {
	view = source.ChangeView{Action: c.Action, EntityType: c.Table.EntityType, ID: c.ID, Source: c.Source, Statement: c.Statement, Affected: c.Affected}
	switch c.Action {
	case source.Create:
		view.Label, view.After = c.After.Label, fields(c.After, func(string) bool { return true })
	case source.Delete:
		view.Label, view.Before = c.Before.Label, fields(c.Before, func(string) bool { return true })
	case source.Update:
		changed := c.Before.Differences(c.After)
		isChanged := func(name string) bool { return slices.Contains(changed, name) }
		view.Label, view.Before, view.After = c.Before.Label, fields(c.Before, isChanged), fields(c.After, isChanged)
	}
	if len(c.Secrets) > 0 {
		masked = mask(c, &view)
	}
	return view, masked
}

func fields(row source.Row, wanted func(name string) bool) jsonvalue.Object {
	shown := make(jsonvalue.Object, 0, len(row.Fields))
	for _, field := range row.Fields {
		if wanted(field.Name) {
			shown.Add(field.Name, field.Value())
		}
	}
	return shown
}

// mask hides both sides of each field that holds a secret on either.
func mask(c source.Change, view *source.ChangeView) (masked bool) {
	hide := secrets.Replacer(c.Secrets).Replace
	view.ID, view.Label = hide(view.ID), hide(view.Label)
	for _, side := range []jsonvalue.Object{view.Before, view.After} {
		for i, field := range side {
			text, before, after := jsonvalue.AsText(field.Value), c.Before.Field(field.Name).Text, c.After.Field(field.Name).Text
			// What the database filled in may be made from the secret, as by upper() in a generated column or a trigger.
			derived := len(c.SecretFields) > 0 && slices.Contains(c.Triggered, field.Name) && field.Value != nil && text != c.ID
			if derived || slices.Contains(c.SecretFields, field.Name) || hide(before) != before || hide(after) != after {
				side[i].Value, masked = validation.Mask, true
				if text == view.Label {
					view.Label = validation.Mask
				}
			}
		}
	}
	return masked || view.ID != c.ID
}

// Visible returns views as an account may see them, in the same slice. It leaves out a column that has been hidden since,
// and an update that changed nothing, unless that would tell the account what it may not view.
func Visible(access entities.Access, views []source.ChangeView) []source.ChangeView {
	for i, view := range views {
		if view.Action == source.SQL {
			continue
		} else if !access.MayView(view.EntityType) {
			views[i] = source.ChangeView{Action: view.Action, EntityType: view.EntityType, ID: view.ID, Redacted: true}
		} else if t, _ := access.Type(view.EntityType); t != nil {
			isHidden := func(field jsonvalue.Member) bool { return slices.Contains(t.Hidden, field.Name) }
			views[i].Before, views[i].After = slices.DeleteFunc(view.Before, isHidden), slices.DeleteFunc(view.After, isHidden)
		}
	}
	return slices.DeleteFunc(views, func(view source.ChangeView) bool {
		return view.Action == source.Update && !view.Redacted && len(view.After) == 0
	})
}

// List returns all of a journal's changes as an account may see them.
func List(access entities.Access, journal *source.Journal) (views []source.ChangeView, err error) {
	for change, err := range journal.Changes() {
		if err != nil {
			return nil, err
		}
		view, _ := View(change)
		views = append(views, view)
	}
	return Visible(access, views), nil
}
