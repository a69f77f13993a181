// Package schema describes the tables of a database as plain data. Each dialect fills it in from its catalog.
package schema

import "toolctl/definitions"

// Table is a table or view. Nothing changes it once it has been read.
type Table struct {
	Schema        string // empty where the database has none
	Name          string
	Columns       []*Column           // in the table's order
	PrimaryKey    []string            // in the key's order
	UniqueIndexes map[string][]string // the columns by index name, where the database's errors name only the index
	Version       string              // changes whenever the table is altered
}

// Column is one column of a Table.
type Column struct {
	Name      string
	Type      definitions.Type
	Native    string // the database's own name for the type or, in an array, for that of its items
	Array     bool
	Binary    bool // it reads as base64
	MaxLength int  // 0 for no limit

	Charset, Collation string

	Nullable      bool
	HasDefault    bool // the database fills it in when it is left out
	AutoIncrement bool
	Generated     bool // only the database writes it
}

// AddColumn appends a column that has this place in the primary key, counting from 1, or 0 if it is not part of it.
func (t *Table) AddColumn(column *Column, keyPosition int) {
	t.Columns = append(t.Columns, column)
	if keyPosition > 0 {
		t.PrimaryKey = append(t.PrimaryKey, make([]string, max(keyPosition-len(t.PrimaryKey), 0))...)
		t.PrimaryKey[keyPosition-1] = column.Name
	}
}
