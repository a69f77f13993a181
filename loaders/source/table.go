package source

import (
	"cmp"
	"slices"
	"strconv"
)

// Table says where a row is. All the changes to one table share it, and nothing changes it. Its JSON is part of the
// history's format.
type Table struct {
	// EntityType is empty for a table that has none, which a statement, a cascade or a trigger can still reach.
	EntityType string `json:"type,omitempty"`

	// The rest is empty for the entities of the store and of Drupal.
	Source    string   `json:"source,omitempty"`
	Name      string   `json:"name,omitempty"`      // with its schema only if it is not found without
	Qualified string   `json:"qualified,omitempty"` // always with its schema
	Key       []string `json:"key,omitempty"`       // the columns that tell its rows apart
	Hidden    []string `json:"-"`
	// Varying names the columns whose default is not a constant, and Computed those that follow from others. They are
	// set only in a run that is held to a preview.
	Varying, Computed []string `json:"-"`
}

// Title is what messages and the history's index call the table.
func (t *Table) Title() string { return cmp.Or(t.EntityType, t.Name) }

// KeyOf returns the Key of a Change to the row that holds these values.
func (t *Table) KeyOf(stored Stored) string {
	values := make([]string, len(t.Key))
	for i, name := range t.Key {
		values[i] = stored[name]
	}
	return JoinKey(values)
}

// JoinKey makes one text of stored values, which differs for any others.
func JoinKey(values []string) string {
	if len(values) == 1 {
		return values[0]
	}
	var text []byte
	for _, value := range values {
		text = append(append(strconv.AppendInt(text, int64(len(value)), 10), ':'), value...)
	}
	return string(text)
}

// RowIDColumn is the number that SQLite keeps for each row.
const RowIDColumn = "rowid"

// Keeps reports whether an update holds a column even if it has not changed. VACUUM may give a rowid to another row, so
// there it takes every column to know the row again.
func (t *Table) Keeps(column string) bool {
	return slices.Contains(t.Key, column) || len(t.Key) == 1 && t.Key[0] == RowIDColumn
}

// Database is the one that a transaction wrote to. Its JSON is part of the history's format.
type Database struct {
	Source  string `json:"source,omitempty"` // empty for the store
	Address string `json:"address"`          // with no account
	// Identity tells apart two databases that have had one address, as behind a tunnel.
	Identity string `json:"identity,omitempty"`
}
