package changes

import (
	"iter"
	"unicode/utf8"

	"toolctl/definitions/jsonvalue"
	"toolctl/loaders/history"
	"toolctl/loaders/source"
	"toolctl/runner/internal/account"
	"toolctl/runner/internal/entities"
)

// A plan holds its changes only as people see them. So a run is compared with it in that form too, and whatever makes the
// comparison lenient comes from the run's tables, never from the file.

// FromViews returns what a run is held to by the changes of a plan.
func FromViews(views iter.Seq2[source.ChangeView, error]) iter.Seq2[source.Change, error] {
	tables, unseen := map[[2]string]*source.Table{}, tablesWithUnseen{}
	return source.Map(views, func(view source.ChangeView) source.Change {
		names := [2]string{view.EntityType, view.Table}
		if tables[names] == nil {
			tables[names] = &source.Table{EntityType: view.EntityType, Name: view.Table}
		}
		return unseen.fromView(view, tables[names])
	})
}

// asViewed returns the changes of a run as a plan of it would hold them, whoever runs it.
func asViewed(registry *entities.Registry, journal *source.Journal) iter.Seq2[source.Change, error] {
	admin, unseen := entities.Access{Registry: registry, Account: &account.Account{UID: account.Admin}}, tablesWithUnseen{}
	return source.Map(visibleEntries(admin, journal), func(entry history.Entry) source.Change {
		change := unseen.fromView(entry.View, entry.Table)
		change.Triggered = entry.Triggered
		return change
	})
}

// tablesWithUnseen has a copy of a table for each set of fields that markUnseen has found in its changes, for those to share.
type tablesWithUnseen map[unseenFields]*source.Table

type unseenFields struct {
	table *source.Table
	names string
}

func (t tablesWithUnseen) fromView(view source.ChangeView, table *source.Table) source.Change {
	change := source.Change{
		Action: view.Action, ID: asWritten(view.ID), Indirect: view.Indirect, Triggered: view.Triggered, Moved: view.Moved,
		Source: view.Source, Statement: asWritten(view.Statement), Affected: view.Affected,
	}
	if view.Action == source.SQL {
		return change
	}
	change.Table, change.Before, change.After = table, rowOf(view.Before), rowOf(view.After)
	change.Before.Label = asWritten(view.Label)
	if view.Action == source.Update {
		t.markUnseen(&change)
	}
	return change
}

func rowOf(values jsonvalue.Object) (row source.Row) {
	row.Fields = make([]source.Field, len(values))
	for i, value := range values {
		row.Fields[i] = source.NewField(value.Name, value.Value, false)
		row.Fields[i].Text = asWritten(row.Fields[i].Text)
	}
	return row
}

// markUnseen keeps the fact that a field changes, where both its sides read alike, as masks do. It stands as a hidden one would.
func (t tablesWithUnseen) markUnseen(change *source.Change) {
	var before, after []source.Field
	var unseen []string
	for _, field := range change.After.Fields {
		if was := change.Before.Field(field.Name); was != field {
			before, after = append(before, was), append(after, field)
		} else {
			unseen = append(unseen, field.Name)
		}
	}
	if change.Before.Fields, change.After.Fields = before, after; unseen == nil {
		return
	}
	key := unseenFields{change.Table, source.JoinKey(unseen)}
	if t[key] == nil {
		t[key] = new(*change.Table)
		t[key].Hidden = unseen
	}
	change.Table, change.Before.Stored, change.After.Stored = t[key], source.Stored{}, source.Stored{}
	for _, name := range unseen {
		change.Before.Stored[name], change.After.Stored[name] = " old", " new"
	}
}

// asWritten replaces each byte that is not UTF-8, as JSON does.
func asWritten(text string) string {
	if utf8.ValidString(text) {
		return text
	}
	return string([]rune(text))
}
