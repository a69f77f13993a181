package history

import (
	"cmp"
	"errors"
	"maps"
	"slices"

	"toolctl/loaders/source"
)

// record is as much of a source.Change as it takes to undo it. Which side is missing tells the action.
type record struct {
	Table  *source.Table `json:"table,omitempty"` // only where it is not that of the record before
	ID     string        `json:"id"`
	Before source.Stored `json:"before,omitzero"`
	After  source.Stored `json:"after,omitzero"`
	Digest string        `json:"digest,omitempty"`
	// Sealed is the sealedValues that are missing from those three.
	Sealed string `json:"sealed,omitempty"`

	Triggered   []string `json:"triggered,omitempty"`
	Interleaved []string `json:"interleaved,omitempty"`
	Indirect    bool     `json:"indirect,omitempty"`
	Builtin     bool     `json:"builtin,omitempty"`
	Moved       bool     `json:"moved,omitempty"`
	Bundle      string   `json:"bundle,omitempty"`
	UUID        string   `json:"uuid,omitempty"`

	// These two are of format 1.
	Type   string `json:"type,omitempty"`
	Hidden string `json:"hidden,omitempty"`
}

type sealedValues struct {
	Before source.Stored `json:"before,omitempty"`
	After  source.Stored `json:"after,omitempty"`
	Digest string        `json:"digest,omitempty"`
	Secret []string      `json:"secret,omitempty"` // the fields that hold a secret input
}

// Entry is a change on its way to the history.
type Entry struct {
	source.Change
	View source.ChangeView
	// Masked names the fields that the view masks as secret.
	Masked []string
}

// newRecord keeps only the key of a row that a trigger inserted, and a digest that shows whether it has been edited.
func newRecord(e Entry) (r record, sealed sealedValues) {
	r = record{ID: e.View.ID, Before: e.Before.Stored, After: e.After.Stored, Interleaved: e.Interleaved, Indirect: e.Indirect, Builtin: e.Builtin, Moved: e.Moved}
	if r.Before == nil && e.Action != source.Create {
		r.Before = source.Stored{}
	}
	if r.After == nil && e.Action != source.Delete {
		r.After = source.Stored{}
	}
	switch {
	case e.IsTriggerInsert():
		r.After, r.Digest = source.Stored{}, r.After.Digest()
		for _, name := range e.Table.Key {
			r.After[name] = e.After.Stored[name]
		}
	case e.Action == source.Update && !e.Indirect:
		r.Triggered = e.Triggered
	case e.Action == source.Delete && e.Before.UUID != "": // it was in the store
		r.UUID, r.Bundle = e.Before.UUID, e.Before.Bundle
	}
	if private := slices.Concat(e.Table.Hidden, e.Masked); private != nil {
		r.Before, sealed.Before = setAside(r.Before, private)
		r.After, sealed.After = setAside(r.After, private)
		sealed.Secret = e.Masked
	}
	return r, sealed
}

func setAside(stored source.Stored, fields []string) (rest, aside source.Stored) {
	rest, aside = maps.Clone(stored), source.Stored{}
	for _, name := range fields {
		if stored[name] != "" {
			aside[name] = stored[name]
			delete(rest, name)
		}
	}
	return rest, aside
}

func (s sealedValues) hasValues() bool { return len(s.Before)+len(s.After) > 0 }

// NeedsKey reports whether the change can be undone only with sealed values.
func (e Entry) NeedsKey() bool {
	if e.Table == nil || e.ThroughView || len(e.Table.Hidden)+len(e.Masked) == 0 {
		return false
	}
	_, sealed := newRecord(e)
	return sealed.hasValues()
}

// recordReader reads the records of one part, in order.
type recordReader struct {
	run   *Run
	key   *Key
	table *source.Table
}

func (r *recordReader) change(stored record) (source.Change, error) {
	r.table = cmp.Or(stored.Table, r.table)
	change := source.Change{
		Action: source.Update, Table: r.table, ID: stored.ID, Triggered: stored.Triggered, Interleaved: stored.Interleaved,
		Indirect: stored.Indirect, Builtin: stored.Builtin, Moved: stored.Moved,
		Before: source.Row{Stored: stored.Before, Bundle: stored.Bundle, UUID: stored.UUID}, After: source.Row{Stored: stored.After, Digest: stored.Digest},
	}
	if stored.Before == nil {
		change.Action = source.Create
	} else if stored.After == nil {
		change.Action = source.Delete
	}
	if r.run.IsFormat1() {
		r.upgrade(stored, &change)
		return change, nil
	} else if r.table == nil {
		return change, damaged(errors.New("a record names no table"))
	}
	if stored.Sealed != "" {
		sealed, opened := r.key.open(stored.Sealed)
		if !opened && r.run.SealedWith != "" {
			return change, &source.Irreversible{Run: r.run.ID, Reason: cmp.Or(r.key.WhyNot(r.run.SealedWith), "a sealed value of its record is damaged")}
		} else if !opened { // it holds only a digest
			sealed.Digest = source.Unknown
		}
		maps.Copy(change.Before.Stored, sealed.Before)
		maps.Copy(change.After.Stored, sealed.After)
		change.After.Digest, change.SecretFields = sealed.Digest, sealed.Secret
	}
	if change.Key = r.table.KeyOf(change.After.Stored); change.Action == source.Delete {
		change.Key = r.table.KeyOf(change.Before.Stored)
	}
	return change, nil
}
