package source

import (
	"cmp"
	"strings"

	"toolctl/definitions/jsonvalue"
	"toolctl/definitions/plural"
)

// ChangeView is a Change as people see it, with its secrets masked. Its tags are part of the history's format.
type ChangeView struct {
	Action     Action `json:"action"`
	EntityType string `json:"entity_type,omitempty"`
	ID         string `json:"id,omitempty"`
	Table      string `json:"table,omitempty"`
	// Indirect, Triggered, Moved and Replaced are as in a Change.
	Indirect  bool     `json:"indirect,omitempty"`
	Triggered []string `json:"triggered,omitempty"`
	Moved     bool     `json:"moved,omitempty"`
	Replaced  bool     `json:"replaced,omitempty"`
	// Redacted says that the account may not view the type, so that Label, Before and After are empty.
	Redacted bool   `json:"-"`
	Label    string `json:"label,omitempty"`
	// Before is nil for a create, and After for a delete. An update has only the fields that differ, and a row that a
	// trigger inserted has neither.
	Before jsonvalue.Object `json:"before,omitzero"`
	After  jsonvalue.Object `json:"after,omitzero"`

	Source    string `json:"source,omitempty"` // for a statement, and for a table that has no type
	Statement string `json:"statement,omitempty"`
	Affected  int64  `json:"affected,omitempty"`
}

// Title is the entity type, or else the table.
func (c ChangeView) Title() string { return cmp.Or(c.EntityType, c.Table) }

// MarshalJSON writes the change as `toolctl run --preview --json` prints it.
func (c ChangeView) MarshalJSON() ([]byte, error) {
	document := jsonvalue.Object{{Name: "action", Value: c.Action}}
	if c.Action == SQL {
		document.Add("source", c.Source)
		document.Add("affected", c.Affected)
		return document.MarshalJSON()
	}
	var label, before, after any
	if !c.Redacted {
		label = c.Label
	}
	if c.Before != nil {
		before = c.Before
	}
	if c.After != nil {
		after = c.After
	}
	document.Add("entity_type", jsonvalue.NullIfEmpty(c.EntityType))
	document.Add("id", c.ID)
	document.Add("label", label)
	document.AddText("table", c.Table)
	if c.Indirect {
		document.Add("indirect", true)
	}
	document.Add("before", before)
	document.Add("after", after)
	return document.MarshalJSON()
}

// ChangeCounts counts changes by their action.
type ChangeCounts map[Action]int

// Add counts more changes.
func (counts ChangeCounts) Add(changes []ChangeView) {
	for _, change := range changes {
		counts[change.Action]++
	}
}

// Merge adds other counts.
func (counts ChangeCounts) Merge(other ChangeCounts) {
	for action, count := range other {
		counts[action] += count
	}
}

// Total counts them all.
func (counts ChangeCounts) Total() (total int) {
	for _, count := range counts {
		total += count
	}
	return total
}

// String says what there is, as in "2 updates, 1 statement".
func (counts ChangeCounts) String() string {
	var parts []string
	for _, action := range []Action{Create, Update, Delete, SQL} {
		noun := string(action)
		if action == SQL {
			noun = "statement"
		}
		if counts[action] > 0 {
			parts = append(parts, plural.Count(counts[action], noun))
		}
	}
	return cmp.Or(strings.Join(parts, ", "), "no changes")
}
