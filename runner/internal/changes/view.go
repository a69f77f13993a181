// Package changes reads a transaction's journal for its callers: it turns each change into what people may see of it, and
// tells whether a run has done what its preview showed.
package changes

import (
	"iter"
	"slices"

	"toolctl/definitions/jsonvalue"
	"toolctl/loaders/history"
	"toolctl/loaders/source"
	"toolctl/runner/internal/entities"
	"toolctl/runner/internal/secrets"
	"toolctl/validation"
)

// Entries yields each change with its view, whose secrets are masked. It may be stored so. Pass it through Visible before
// anyone sees it.
func Entries(changes iter.Seq2[source.Change, error]) iter.Seq2[history.Entry, error] {
	return source.Map(source.Filter(changes, func(change source.Change) bool { return change.Action != "" }), new(masker).entry)
}

// masker keeps what it made of the last secrets, as all the captured rows of a transaction share theirs.
type masker struct {
	secrets []string
	hide    func(string) string
}

func (m *masker) entry(c source.Change) history.Entry {
	e := history.Entry{Change: c, View: source.ChangeView{Action: c.Action, ID: c.ID, Source: c.Source, Statement: c.Statement, Affected: c.Affected}}
	if c.Table == nil {
		return e
	}
	view := &e.View
	view.EntityType, view.Table, view.Indirect, view.Moved, view.Replaced = c.Table.EntityType, c.Table.Name, c.Indirect, c.Moved, c.Replaced
	if view.EntityType == "" {
		view.Source = c.Table.Source
	}
	switch {
	case c.IsTriggerInsert():
		view.Label = c.ID
	case c.Action == source.Create:
		view.Label, view.After = c.After.Label, fields(c.After, func(string) bool { return true })
	case c.Action == source.Delete:
		view.Label, view.Before = c.Before.Label, fields(c.Before, func(string) bool { return true })
	case c.Action == source.Update:
		changed := c.Before.Differences(c.After)
		isChanged := func(name string) bool { return slices.Contains(changed, name) }
		view.Label, view.Before, view.After = c.Before.Label, fields(c.Before, isChanged), fields(c.After, isChanged)
		if !c.Indirect {
			view.Triggered = c.Triggered
		}
	}
	if len(c.Secrets)+len(c.SecretFields) > 0 {
		e.Masked = m.mask(c, view)
	}
	for _, name := range c.Table.Hidden {
		if c.Action == source.Update && c.Before.Stored[name] != c.After.Stored[name] {
			view.Before.Add(name, validation.Mask)
			view.After.Add(name, validation.Mask)
		}
	}
	return e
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

// mask hides both sides of each field that holds a secret on either, and names those fields.
func (m *masker) mask(c source.Change, view *source.ChangeView) (masked []string) {
	if m.hide == nil || len(m.secrets) != len(c.Secrets) || len(c.Secrets) > 0 && &m.secrets[0] != &c.Secrets[0] {
		m.secrets, m.hide = c.Secrets, secrets.Replacer(c.Secrets).Replace
	}
	view.ID, view.Label = m.hide(view.ID), m.hide(view.Label)
	for _, field := range slices.Concat(c.Before.Fields, c.After.Fields) {
		// What the database filled in may be made from the secret, as by upper() in a generated column or a trigger.
		derived := len(c.SecretFields) > 0 && slices.Contains(c.Triggered, field.Name) && field.Value() != nil && field.Text != c.ID
		if (derived || slices.Contains(c.SecretFields, field.Name) || m.hide(field.Text) != field.Text) && !slices.Contains(masked, field.Name) {
			masked = append(masked, field.Name)
		}
	}
	for _, name := range masked {
		texts := []string{c.Before.Field(name).Text, c.After.Field(name).Text}
		if slices.Contains(texts, view.Label) {
			view.Label = validation.Mask
		}
		if slices.Contains(c.Table.Key, name) && view.ID == c.ID && c.Secrets == nil { // an undo knows only which fields held a secret
			view.ID, view.Label = validation.Mask, validation.Mask
		}
	}
	for _, side := range []jsonvalue.Object{view.Before, view.After} {
		for i, field := range side {
			if slices.Contains(masked, field.Name) {
				side[i].Value = validation.Mask
			}
		}
	}
	return masked
}

// viewPermission is what it takes to see the values of a row. Those of a table with no type are for whoever may query its source.
func viewPermission(entityType, source string) string {
	if entityType == "" {
		return entities.Query.On(source)
	}
	return entities.View.On(entityType)
}

func mayView(access entities.Access, view source.ChangeView) bool {
	return access.Account.May(viewPermission(view.EntityType, view.Source))
}

// Visible returns views as an account may see them, in the same slice. It leaves out a column that has been hidden since,
// and an update that changed nothing, unless that would tell the account what it may not view.
func Visible(access entities.Access, views []source.ChangeView) []source.ChangeView {
	for i, view := range views {
		if view.Action == source.SQL {
			continue
		} else if !mayView(access, view) {
			views[i] = source.ChangeView{
				Action: view.Action, EntityType: view.EntityType, ID: view.ID, Table: view.Table, Indirect: view.Indirect, Moved: view.Moved, Redacted: true,
			}
		} else if t, _ := access.Type(view.EntityType); t != nil {
			isHidden := func(field jsonvalue.Member) bool {
				return slices.Contains(t.Hidden, field.Name) && field.Value != validation.Mask
			}
			views[i].Before, views[i].After = slices.DeleteFunc(view.Before, isHidden), slices.DeleteFunc(view.After, isHidden)
		}
	}
	return slices.DeleteFunc(views, func(view source.ChangeView) bool {
		return view.Action == source.Update && !view.Redacted && len(view.After) == 0
	})
}
