package history

import (
	"cmp"
	"encoding/json"
	"strings"

	"toolctl/loaders/source"
)

// Format 1 recorded only what the built-in tools wrote, by entity type and ID, and after the commit.

// IsFormat1 reports whether the run's records are of that format. Its changes then have a Table with no more than a type
// and a name, no Key, and for a create the Digest of its hidden columns.
func (r *Run) IsFormat1() bool { return r.Format == 0 }

// readDetails gives those of format 1 the members that have taken the place of its own.
func (r *Run) readDetails(text []byte) error {
	if err := json.Unmarshal(text, &r.Details); err != nil || !r.IsFormat1() {
		return err
	}
	var old struct {
		Undoes int64 `json:"undoes"`
	}
	err := json.Unmarshal(text, &old)
	if old.Undoes != 0 {
		r.Undid = []int64{old.Undoes}
	}
	for _, writes := range r.Written {
		if writes.Database != "" {
			r.Databases = union(r.Databases, []source.Database{{Address: writes.Database}})
		}
	}
	return err
}

// Format1Key returns the table and the key columns of a type's writes.
func (w *Writes) Format1Key() (table string, key []string) {
	open := strings.LastIndexByte(w.Table, '(')
	if open < 0 {
		return w.Table, nil
	}
	return w.Table[:open], strings.Split(strings.TrimSuffix(w.Table[open+1:], ")"), ", ")
}

// upgrade fills in a change of format 1, which named a field that the database set and kept none of its values.
func (r *recordReader) upgrade(stored record, change *source.Change) {
	if r.table == nil || r.table.EntityType != stored.Type {
		r.table = &source.Table{EntityType: stored.Type}
		r.table.Qualified, _ = cmp.Or(r.run.Written[stored.Type], &Writes{}).Format1Key()
	}
	change.Table, change.Builtin, change.After.Digest = r.table, true, stored.Hidden
	for _, field := range stored.Triggered {
		change.After.Stored[field] = source.Unknown
	}
}
