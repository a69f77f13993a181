package source

import "toolctl/definitions"

// Introspection asks for entity types for the tables of a database.
type Introspection struct {
	Source   string
	Tables   []string // none for all
	Writable bool
	Existing []*definitions.EntityType // their IDs are taken, and their tables need no other type
}

// SkippedTable is a table that got no type.
type SkippedTable struct {
	Table  string `json:"table"`
	Reason string `json:"reason"`
}
