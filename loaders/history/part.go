package history

import (
	"crypto/sha256"
	"fmt"
	"strings"

	"toolctl/definitions/jsonvalue"
	"toolctl/loaders/source"
)

// The size at which a part is full.
const (
	changesPerPart = 1000
	bytesPerPart   = 1 << 20
)

// Part is changes that follow one another in a run. They share a row of the store, which is far quicker than one each.
type Part struct {
	Summary
	Size     int      // how many changes it has
	Changes  []byte   // a line of JSON for each, to show
	Records  []byte   // and one to reverse it
	Entities []string // see entityKey
}

// view is a source.ChangeView as it is stored, which goes by its tags and not by its MarshalJSON.
type view source.ChangeView

// record is as much of a source.Change as it takes to reverse it.
type record struct {
	Type      string        `json:"type"`
	ID        string        `json:"id"`
	Before    source.Stored `json:"before,omitzero"` // nil for a create
	After     source.Stored `json:"after,omitzero"`  // nil for a delete
	Triggered []string      `json:"triggered,omitempty"`
	Hidden    string        `json:"hidden,omitempty"`
	Bundle    string        `json:"bundle,omitempty"`
	UUID      string        `json:"uuid,omitempty"`
}

func newRecord(change source.Change) record {
	r := record{Type: change.Table.EntityType, ID: change.ID, Before: change.Before.Stored, After: change.After.Stored}
	if r.Before == nil && change.Action != source.Create { // which side is missing tells the action
		r.Before = source.Stored{}
	}
	if r.After == nil && change.Action != source.Delete {
		r.After = source.Stored{}
	}
	switch change.Action {
	case source.Create:
		r.Hidden = change.After.Hidden
	case source.Update:
		r.Triggered = change.Triggered
	case source.Delete:
		if r.UUID = change.Before.UUID; r.UUID != "" { // it was in the store
			r.Bundle = change.Before.Bundle
		}
	}
	return r
}

// change returns one that has only stored values.
func (r record) change(place source.Place) source.Change {
	change := source.Change{
		Action: source.Update, Table: source.Table{Place: place, EntityType: r.Type}, ID: r.ID, Triggered: r.Triggered,
		Before: source.Row{Stored: r.Before, Bundle: r.Bundle, UUID: r.UUID}, After: source.Row{Stored: r.After, Hidden: r.Hidden},
	}
	if r.Before == nil {
		change.Action = source.Create
	} else if r.After == nil {
		change.Action = source.Delete
	}
	return change
}

// Add appends a change and its view. Once the part is Irreversible, it keeps no stored values.
func (p *Part) Add(change source.Change, shown source.ChangeView) {
	p.Size++
	p.Changes = append(jsonvalue.Append(p.Changes, view(shown)), '\n')
	if change.Action == source.SQL {
		p.Statements++
		return
	}
	p.count(shown.EntityType, change.Table.Place, change.Action, 1)
	p.Entities = append(p.Entities, entityKey(shown.EntityType, shown.ID))
	if p.Irreversible == "" {
		p.Records = append(jsonvalue.Append(p.Records, newRecord(change)), '\n')
	}
}

// IsFull reports whether it is time to save the part.
func (p *Part) IsFull() bool { return p.Size >= changesPerPart || len(p.Changes) >= bytesPerPart }

// entityKey is what an entity is indexed by. It is a digest for an ID that an index of PostgreSQL might not hold.
func entityKey(entityType, id string) string {
	const maxLength = 256
	key := entityType + ":" + id
	if len(key) > maxLength || strings.Contains(key, "\x00") {
		return fmt.Sprintf("%x", sha256.Sum256([]byte(key)))
	}
	return strings.ToValidUTF8(key, "\uFFFD")
}

func damaged(cause error) error {
	return &source.Unavailable{Message: fmt.Sprintf("The history in the store is damaged: %v. Restore it from a backup.", cause)}
}
