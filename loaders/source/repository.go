// Package source is the interface between toolctl and the places where entities are kept.
//
// A [Repository] reads and writes the entities of one type. It reports a write twice: it returns the entity to its caller,
// and it adds a [Change] to the [Journal] of the transaction. The transaction adds the rows of statements, cascades and
// triggers. Whatever needs to know what a run wrote reads that journal, so no handler has to tell.
// A [ChangeView] is what people see of a change. The errors say what has become of a write that failed.
//
// It is shared between toolctl's folders, and is no part of the Go API.
package source

import (
	"context"
	"slices"
	"strings"

	"toolctl/definitions"
	"toolctl/definitions/jsonvalue"
)

// Repository reads and writes the entities of one type. It connects on first use and is safe for concurrent use.
// Field values are JSON values, and those passed in have been checked against Fields.
//
// Besides the errors of this package, any method may return a *definitions.Error, when the entity type's file
// does not fit what the source holds.
type Repository interface {
	// Bundles returns at least one bundle: a type that has none has one of its own name.
	Bundles(ctx context.Context) ([]definitions.Bundle, error)
	// Fields describes the entities of one bundle or, for "", what the entities of any bundle may hold.
	Fields(ctx context.Context, bundle string) (Fields, error)
	// Load returns ErrNotFound unless id is exactly an entity's ID.
	Load(ctx context.Context, id string) (*definitions.Entity, error)
	// Scan passes the entities that match to each, in order, until that returns an error.
	Scan(ctx context.Context, query Query, each func(*definitions.Entity) error) error
	// Count returns how many entities match, whatever the page.
	Count(ctx context.Context, query Query) (int, error)
	// Aggregate passes a row for each group of the matches to each, in ascending order: the values that it is grouped by, its
	// count, and its measures.
	Aggregate(ctx context.Context, query Query, aggregation Aggregation, each func(row []any) error) error
	// Write returns the two entities of a Written. It adds the change to the transaction's Journal, if that keeps one.
	Write(ctx context.Context, write Write) (before, after *definitions.Entity, err error)
}

// BulkWriter is a Repository whose database matches and writes entities in sets. Call it within a transaction, and roll that
// back on an error.
type BulkWriter interface {
	// Match adds the entities that match a query to matches, for an update or a delete.
	Match(ctx context.Context, query Query, action Action, matches *Matches) error
	// Lock returns the entity of each of the first keys, at least one, if there is one that matches the query. Nobody else can
	// change those until the transaction ends. Of several keys, the error does not say which was at fault.
	Lock(ctx context.Context, query Query, keys []Key) ([]Locked, error)
	// WriteAll does what a Write would for each of the first writes, at least one. They have one action, and no two are for
	// one entity. Of several, the error does not say which was at fault, and may be errors.ErrUnsupported.
	WriteAll(ctx context.Context, writes []Write) ([]Written, error)
}

// Key finds one entity: by its ID or, unless they are nil, by the values of some fields.
type Key struct {
	ID     string
	Values map[string]any
}

// Locked is an entity as it was read under a lock, or none.
type Locked struct {
	Entity *definitions.Entity
	Row    []any // as its repository read it
}

// Written is what a Write has done. Before is the entity as it was under the write's lock, and After as the source now has it.
type Written struct {
	Before, After *definitions.Entity // nil for a create, and for a delete
}

// Changed reports whether it is an update after which some field reads otherwise. The nulls of JSON and SQL differ.
func (w Written) Changed() bool {
	if w.Before == nil || w.After == nil || w.Before == w.After {
		return false
	}
	for _, side := range []*definitions.Entity{w.After, w.Before} {
		for name := range side.Fields {
			if !jsonvalue.Equal(w.Before.Fields[name], w.After.Fields[name]) || w.Before.HoldsJSONNull(name) != w.After.HoldsJSONNull(name) {
				return true
			}
		}
	}
	return false
}

// Describer is a Repository of a table, whose catalog says more than Fields needs.
type Describer interface {
	Describe(ctx context.Context) (TableDetails, error)
}

// TableDetails may name hidden columns.
type TableDetails struct {
	Defaults   map[string]string // by column, as SQL
	Unique     [][]string
	References []Reference // its own foreign keys, each with the table that it leads to
	Referrers  []Reference // the foreign keys that lead to it, each with the table that has it
}

// Reference is a foreign key: some Fields hold the values of Targets.
type Reference struct {
	Table           string // as in Fields
	Fields, Targets []string
}

// CellReader is a Repository whose database has its own ways to write a value.
type CellReader interface {
	// ReadCell reads the text of a cell if it is in such a form, as \xdead and NaN are. The value may be a
	// jsonvalue.Native. It goes by the fields as they were last seen, and asks the database nothing.
	ReadCell(field, text string) (value any, ok bool)
	// Holds reports whether a value is the stored one in another form, as a time in another zone is.
	Holds(ctx context.Context, field string, value, stored any) (bool, error)
}

// Action is a kind of write.
type Action string

// The actions.
const (
	Create Action = "create"
	Update Action = "update"
	Delete Action = "delete"
	SQL    Action = "sql" // a tool's own statement, which no Write takes
)

// ActionOf returns that of INSERT, UPDATE or DELETE.
func ActionOf(verb string) Action {
	if verb == "INSERT" {
		return Create
	}
	return Action(strings.ToLower(verb))
}

// Inverse returns the action that takes this one back.
func (a Action) Inverse() Action {
	switch a {
	case Create:
		return Delete
	case Delete:
		return Create
	}
	return a
}

// Write is one change to one entity.
type Write struct {
	Action Action
	Bundle string         // for Create
	ID     string         // for Update and Delete
	Fields map[string]any // the only fields to set; an Update leaves alone those that already read so
	// Locked, unless it is empty, is what BulkWriter.Lock has just found, and what Fields were chosen for. It saves a read.
	Locked Locked
	// Needs, unless it is nil, names the only fields that its caller reads, and that an Update sets. All of a set have the same.
	Needs []string
	// Expected are values that the entity must still hold, or the error is a *Stale.
	Expected map[string]any
	// Patch, unless it is nil, computes the fields of an Update from the values that are stored.
	Patch func(stored map[string]any) (map[string]any, error)
	// KeyOrder, unless it is nil, gives the order for the keys in a field, where the source keeps one.
	KeyOrder func(field string, stored jsonvalue.KeyOrder) jsonvalue.KeyOrder
	// Blind says that the writer may not view the entity. An Update then goes in the journal even if it changes nothing,
	// and in a preview it sets all that is Given, so that neither tells what was stored.
	Blind bool
	// Given names the fields that the caller gave, even those that it left out of Fields as unchanged.
	Given []string
	// Notes, unless it is nil, receives what the source has to say of the write.
	Notes *Notes
	// Secrets and Handle are passed on to its Change. With a Handle, it too goes in the journal if it changes nothing.
	Secrets []string
	Handle  string
}

// Fields describes what an entity holds.
type Fields struct {
	Values    definitions.Values
	Open      bool     // there may be more fields than Values; the source judges those itself
	Generated []string // fields that only the source writes
	Lists     []string // fields of type any that may hold a list
	// JSON names the fields that hold JSON. A condition's Field may lead into one with dots, as in settings.theme.
	JSON []string

	Key          string   // the field that is the ID, if any: it may be given on create, and never changed
	CompositeKey []string // the fields that make up the ID, where there are several
	NoKey        bool     // the entities have no IDs, so they can only be listed

	Table       string            // for the rows of a table, its name with any schema
	ForeignKeys map[string]Column // by field, what it refers to in the same source
}

// IsKey reports whether a field is the ID, or part of it.
func (f Fields) IsKey(name string) bool {
	return name == f.Key || slices.Contains(f.CompositeKey, name)
}

// Column is a column of a table, which is named as in Fields.
type Column struct {
	Table, Name string
}
