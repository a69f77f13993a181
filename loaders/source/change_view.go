package source

import (
	"cmp"
	"fmt"
	"strings"
	"toolctl/definitions/jsonvalue"
)

// ChangeView is a Change as people see it, with its secrets masked. Its tags are part of the history's format.
type ChangeView struct {
	Action     Action `json:"action"`
	EntityType string `json:"entity_type,omitempty"`
	ID         string `json:"id,omitempty"`
	// Redacted says that the account may not view the type, so that Label, Before and After are empty.
	Redacted bool   `json:"-"`
	Label    string `json:"label,omitempty"`
	// Before is nil for a create, and After for a delete. An update has only the fields that differ.
	Before jsonvalue.Object `json:"before,omitzero"`
	After  jsonvalue.Object `json:"after,omitzero"`

	Source    string `json:"source,omitempty"`
	Statement string `json:"statement,omitempty"`
	Affected  int64  `json:"affected,omitempty"`
}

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
	document.Add("entity_type", c.EntityType)
	document.Add("id", c.ID)
	document.Add("label", label)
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
		if count := counts[action]; count == 1 {
			parts = append(parts, "1 "+noun)
		} else if count > 1 {
			parts = append(parts, fmt.Sprintf("%d %ss", count, noun))
		}
	}
	return cmp.Or(strings.Join(parts, ", "), "no changes")
}
