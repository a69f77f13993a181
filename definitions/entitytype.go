package definitions

import "toolctl/definitions/jsonvalue"

// EntityType says what the entities of one type hold and where they are kept: in files if Files is set, in a
// source if Source is, and otherwise in the project's store.
type EntityType struct {
	ID          string
	Label       string
	Description string
	LabelField  string
	Lookup      []string // the fields by which <field>:<value> finds an entity
	Writable    bool

	// In the store.
	Fields  Values
	Bundles []Bundle // empty if the type declares none

	// In a source: Table for a database, Resource for a Drupal site.
	Source   string
	Table    string
	IDFields []string // the columns of `id_field`
	Resource string
	Hidden   []string
	// TextFormat is, on a Drupal site, the format for formatted text that has none.
	TextFormat string

	// In files: a pattern with one *, relative to the root.
	Files string

	// Keys says where each top-level key's value stands, for faults that only the source can reveal.
	Keys map[string]Position
}

// Bundle is a kind of entity within a type, with the fields that it adds to the type's.
type Bundle struct {
	ID     string
	Label  string
	Fields Values
}

// The resource of a Drupal site's users, and their field that can be written and never read.
const (
	DrupalUser     = "user"
	DrupalPassword = "pass"
)

// IsConfig reports whether the type holds config entities rather than content.
func (t *EntityType) IsConfig() bool { return t.Files != "" }

// InStore reports whether the type's entities are kept in the project's store.
func (t *EntityType) InStore() bool { return t.Source == "" && t.Files == "" }

// LabelOf returns the label of an entity that has this ID and these fields.
func (t *EntityType) LabelOf(id string, fields map[string]any) string {
	if value := fields[t.LabelField]; value != nil {
		return jsonvalue.AsText(value)
	}
	return id
}
