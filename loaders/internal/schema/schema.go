// Package schema describes the tables of a database as plain data. Each dialect fills it in from its catalog.
package schema

import (
	"slices"

	"toolctl/definitions"
)

// TableName is the name of a table or view.
type TableName struct {
	Schema string // empty where the database has none
	Name   string
}

// Qualified returns the name after any schema.
func (n TableName) Qualified() string {
	if n.Schema == "" {
		return n.Name
	}
	return n.Schema + "." + n.Name
}

// Table is a table or view. Nothing changes it once it has been read.
type Table struct {
	TableName
	Columns       []*Column           // in the table's order
	PrimaryKey    []string            // in the key's order
	UniqueIndexes map[string][]string // by index name, for those on whole columns and all rows
	ForeignKeys   []*ForeignKey
	RowID         *Column // the number that the database keeps for each row beside its columns, if any
	InsertRules   bool    // rules may rewrite an INSERT, which then cannot return its row
	Version       string  // changes whenever the table is altered
}

// Column is one column of a Table.
type Column struct {
	Name          string
	Type          definitions.Type
	Native        string // the database's own name for the type or, in an array, for that of its items
	Array         bool
	JSON          bool
	KeepsKeyOrder bool     // its JSON stays as it was written
	Binary        bool     // it reads as base64
	MaxLength     int      // 0 for no limit
	Choices       []string // an enum's values

	Charset, Collation string

	Nullable      bool
	HasDefault    bool // the database fills it in when it is left out
	AutoIncrement bool
	Generated     bool // only the database writes it, though an AutoIncrement one can be restored
	Indexed       bool // an index starts with it; set only where the dialect needs to know
}

// ForeignKey says that some columns hold the values of others.
type ForeignKey struct {
	Name          string
	Columns       []string
	Target        TableName
	TargetColumns []string
	Cascades      bool // a delete of the target goes on to these rows; set only where the database's errors name no table
}

// Column returns the column of that name, or nil.
func (t *Table) Column(name string) *Column {
	if i := slices.IndexFunc(t.Columns, func(c *Column) bool { return c.Name == name }); i >= 0 {
		return t.Columns[i]
	}
	return nil
}

// AddColumn appends a column that has this place in the primary key, counting from 1, or 0 if it is not part of it.
func (t *Table) AddColumn(column *Column, keyPosition int) {
	t.Columns = append(t.Columns, column)
	if keyPosition > 0 {
		t.PrimaryKey = append(t.PrimaryKey, make([]string, max(keyPosition-len(t.PrimaryKey), 0))...)
		t.PrimaryKey[keyPosition-1] = column.Name
	}
}

// AddKeys takes a catalog's rows for unique indexes and foreign keys, in the order of each one's columns. A row is
// the key's name and a column, then the schema, table and column that it refers to, which are empty for an index.
func (t *Table) AddKeys(rows [][]string) {
	t.UniqueIndexes = map[string][]string{}
	for _, row := range rows {
		name, column, target := row[0], row[1], TableName{row[2], row[3]}
		if target.Name == "" {
			t.UniqueIndexes[name] = append(t.UniqueIndexes[name], column)
			continue
		}
		i := slices.IndexFunc(t.ForeignKeys, func(key *ForeignKey) bool { return key.Name == name })
		if i < 0 {
			i, t.ForeignKeys = len(t.ForeignKeys), append(t.ForeignKeys, &ForeignKey{Name: name, Target: target})
		}
		key := t.ForeignKeys[i]
		key.Columns, key.TargetColumns = append(key.Columns, column), append(key.TargetColumns, row[4])
	}
}

// Caveats are what may keep a write to a table from being reversed.
type Caveats struct {
	Partial        bool // its rows may hold more than it shows: it is a view, or other tables inherit from it
	Replaces       bool // a write may silently replace another row
	NoTransactions bool
	Unreadable     bool // the account may not read every column
}

// Cascade is a foreign key by which a write to its target goes on to the rows of another table, or sets them to null.
type Cascade struct {
	ForeignKey
	Table              TableName
	OnDelete, OnUpdate bool
	Readable           bool // the account sees every row of Table
}
