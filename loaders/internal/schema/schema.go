// Package schema describes the tables of a database as plain data. Each dialect fills it in from its catalog.
package schema

import (
	"maps"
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
	Listed        string              // its name, with its schema only if it is not found without
	Columns       []*Column           // in the table's order
	PrimaryKey    []string            // in the key's order
	UniqueIndexes map[string][]string // by index name, for those on whole columns and all rows
	ForeignKeys   []*ForeignKey
	RowID         *Column // the number that the database keeps for each row beside its columns, if any
	InsertRules   bool    // rules may rewrite an INSERT, which then cannot return its row
	Inherited     bool    // other tables inherit from it, and so show their rows in it
	Partition     bool    // its rows are among those of a partitioned table
	Version       string  // changes whenever the table is altered
}

// Column is one column of a Table.
type Column struct {
	Name          string
	Type          definitions.Type
	Native        string // the database's own name for the type or, in an array, for that of its items
	Cast          string // its type as a cast names it; set only where the dialect needs to know
	Array         bool
	JSON          bool
	KeepsKeyOrder bool     // its JSON stays as it was written
	Binary        bool     // it reads as base64
	MaxLength     int      // 0 for no limit
	Choices       []string // an enum's values

	Charset, Collation string

	Nullable      bool
	HasDefault    bool   // the database fills it in when it is left out
	Default       string // as SQL; set only where the catalog shows that at no cost
	AutoIncrement bool
	Virtual       bool // it is computed each time that it is read
	Generated     bool // only the database writes it, though an AutoIncrement one can be restored
	Indexed       bool // an index starts with it; set only where the dialect needs to know
}

// IsText reports whether the column holds free text.
func (c *Column) IsText() bool {
	return (c.Type == definitions.TypeString || c.Type == definitions.TypeText) && !c.Binary && c.Choices == nil
}

// ForeignKey says that some columns hold the values of others.
type ForeignKey struct {
	Name          string
	Columns       []string
	Target        TableName
	TargetColumns []string
	Cascades      bool // a delete of the target goes on to these rows; set only where the database's errors name no table
}

// KeysTo returns the foreign keys by which it refers to a table, which may be itself.
func (t *Table) KeysTo(target TableName) []*ForeignKey {
	return slices.DeleteFunc(slices.Clone(t.ForeignKeys), func(key *ForeignKey) bool { return key.Target != target })
}

// RefersToItself reports whether a row may have a parent among the others.
func (t *Table) RefersToItself() bool { return len(t.KeysTo(t.TableName)) > 0 }

// Column returns the column of that name, or nil.
func (t *Table) Column(name string) *Column {
	if i := slices.IndexFunc(t.Columns, func(c *Column) bool { return c.Name == name }); i >= 0 {
		return t.Columns[i]
	}
	return nil
}

// UniqueKey returns the columns of the shortest unique index that can stand in for a primary key, or nil.
func (t *Table) UniqueKey(without []string) (key []string) {
	for _, index := range slices.Sorted(maps.Keys(t.UniqueIndexes)) {
		columns := t.UniqueIndexes[index]
		unfit := slices.ContainsFunc(columns, func(name string) bool {
			return slices.Contains(without, name) || t.Column(name) == nil || t.Column(name).Nullable
		})
		if !unfit && (key == nil || len(columns) < len(key)) {
			key = columns
		}
	}
	return key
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
	Opaque         bool // its rows are kept by other code: it is a virtual or a foreign table
	NoTransactions bool
	Unreadable     bool // the account may not read every column
}

// Referrer is a foreign key as its target sees it.
type Referrer struct {
	ForeignKey
	Table TableName // the one that has it
	// OnDelete and OnUpdate say that such a write to the target goes on to these rows, and Deletes that it deletes them.
	OnDelete, OnUpdate, Deletes bool
	Readable                    bool // the account may read Table
}

// Carries reports whether a delete of the target, or else an update of these columns, goes on to the rows that refer to it.
func (r *Referrer) Carries(isDelete bool, columns []string) bool {
	isTarget := func(name string) bool { return slices.Contains(r.TargetColumns, name) }
	return isDelete && r.OnDelete || !isDelete && r.OnUpdate && slices.ContainsFunc(columns, isTarget)
}
