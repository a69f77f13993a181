package source

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"toolctl/definitions"
)

// Reverser is a Repository that fills in the Record of a Write, and can take the write back.
type Reverser interface {
	// Reverse takes back writes that were made at a place, in the order given. Call it within a transaction, and roll that
	// back on an error. Later work that stands in the way is a *Rejected, which does not say for which record.
	Reverse(ctx context.Context, place Place, records []*Record) ([]Reversal, error)
}

// Reversal is the write that took another back.
type Reversal struct {
	Before, After *definitions.Entity
	Record        *Record
}

// Record is what it takes to reverse one write. Its JSON is part of the history's format.
type Record struct {
	Type string `json:"type"`
	ID   string `json:"id"`
	// Before is nil for a create, and After for a delete. An update has only the fields that it set to another value.
	Before Stored `json:"before,omitzero"`
	After  Stored `json:"after,omitzero"`
	// Triggered are fields that the database changes by itself. They are neither compared nor restored.
	Triggered []string `json:"triggered,omitempty"`
	// Hidden is, for a create, a digest of the hidden columns. It shows whether one has been set since.
	Hidden string `json:"hidden,omitempty"`
	// Bundle and UUID are those of an entity that was deleted from the store.
	Bundle string `json:"bundle,omitempty"`
	UUID   string `json:"uuid,omitempty"`

	Place Place `json:"-"`
	// Irreversible says why the write cannot be taken back, as the end of a sentence, or is empty.
	Irreversible string `json:"-"`
}

// Action says what kind of write it was.
func (r *Record) Action() Action {
	switch {
	case r.Before == nil:
		return Create
	case r.After == nil:
		return Delete
	}
	return Update
}

// SetUpdate fills in the record of an update that set some fields of an entity.
func (r *Record) SetUpdate(before, after Stored, set []string) {
	r.Before, r.After = Stored{}, Stored{}
	for _, field := range before.Differences(after) {
		if slices.Contains(set, field) {
			r.Before[field], r.After[field] = before[field], after[field]
		} else {
			r.Triggered = append(r.Triggered, field)
		}
	}
}

// Conflicts returns the fields in which an entity is no longer as a create or an update left it.
func (r *Record) Conflicts(current Stored) []string {
	return slices.DeleteFunc(r.After.Differences(current), func(field string) bool {
		_, set := r.After[field]
		return !set && (r.Action() == Update || current[field] == "") || slices.Contains(r.Triggered, field)
	})
}

// Stored holds fields exactly as their source does, each as text that only that source reads. Empty text is no value.
type Stored map[string]string

// Differences returns, in order, the fields that are not the same in both.
func (s Stored) Differences(other Stored) []string {
	if maps.Equal(s, other) {
		return nil
	}
	fields := slices.AppendSeq(slices.Collect(maps.Keys(s)), maps.Keys(other))
	slices.Sort(fields)
	return slices.DeleteFunc(slices.Compact(fields), func(field string) bool { return s[field] == other[field] })
}

// Place is where the entities of a type are kept.
type Place struct {
	Database string `json:"database"`        // its address, with no account
	Table    string `json:"table,omitempty"` // with the columns of the key
}

// Irreversible means that a write cannot be taken back exactly.
type Irreversible struct {
	Run    int64  // the one that made it
	Reason string // the end of a sentence
}

func (e *Irreversible) Error() string {
	return fmt.Sprintf("Run %d cannot be undone: %s.", e.Run, e.Reason)
}
