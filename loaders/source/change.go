package source

import (
	"encoding/json"
	"maps"
	"slices"

	"toolctl/definitions"
	"toolctl/definitions/jsonvalue"
)

// Change is one row before and after a write, or else one statement. It is plain data, so that a Journal can spill it.
type Change struct {
	Action        Action
	Table         Table
	ID            string
	Before, After Row // empty for a create, and for a delete
	// Triggered names the fields that the database set by itself. An undo neither compares nor restores them.
	Triggered []string

	Source, Statement string
	Affected          int64

	// Secrets are those of the call that made the change, and SecretFields the fields that it gave one.
	Secrets, SecretFields []string
	// Handle is the one that the saved entity arrived by.
	Handle string
}

// Table says where a row is. A cascade or a trigger can reach a table that has no entity type.
type Table struct {
	Place
	EntityType string
}

// Place is where the entities of a type are kept. Its JSON is part of the history's format.
type Place struct {
	Database string `json:"database"`        // its address, with no account
	Table    string `json:"table,omitempty"` // with the columns of the key
}

// Row is the image of a row at one moment.
type Row struct {
	ID, Label, Bundle, UUID string
	Fields                  []Field // as they read, in order
	Stored                  Stored  // what an undo needs: for an update, only the fields that it set to another value
	Hidden                  string  // a digest of the hidden columns, which shows whether one has been set since
}

// Field is a value of a Row.
type Field struct {
	Name string
	// Text is the string itself if IsText, and otherwise JSON. It is empty for the null of SQL.
	Text   string
	IsText bool
}

// NewRow returns the image of an entity, which is empty for nil.
func NewRow(entity *definitions.Entity) Row {
	if entity == nil {
		return Row{}
	}
	row := Row{ID: entity.ID, Label: entity.Label, Bundle: entity.Bundle, UUID: entity.UUID, Fields: make([]Field, len(entity.Fields))}
	for i, member := range jsonvalue.Ordered(entity.Fields, entity.FieldOrder) {
		_, isText := member.Value.(string)
		row.Fields[i] = Field{member.Name, jsonvalue.AsText(member.Value), isText}
		if member.Value == nil && entity.HoldsJSONNull(member.Name) {
			row.Fields[i].Text = "null"
		}
	}
	return row
}

// Value returns the field as a JSON value.
func (f Field) Value() any {
	switch {
	case f.IsText:
		return f.Text
	case f.Text == "":
		return nil
	case f.Text[0] <= '9':
		return json.Number(f.Text)
	}
	value, _ := jsonvalue.ParseStored([]byte(f.Text)) // NewRow wrote it
	return value
}

// Field returns a null for a field that the row lacks.
func (r Row) Field(name string) Field {
	if i := slices.IndexFunc(r.Fields, func(field Field) bool { return field.Name == name }); i >= 0 {
		return r.Fields[i]
	}
	return Field{Name: name}
}

// Differences names the fields that do not read the same in both rows. The nulls of JSON and SQL differ.
func (r Row) Differences(other Row) (names []string) {
	for _, pair := range [][2]Row{{r, other}, {other, r}} {
		for i, a := range pair[0].Fields {
			if i < len(pair[1].Fields) && a == pair[1].Fields[i] || slices.Contains(names, a.Name) {
				continue
			}
			if b := pair[1].Field(a.Name); a.Value() == nil && a != b || !jsonvalue.Equal(a.Value(), b.Value()) {
				names = append(names, a.Name)
			}
		}
	}
	return names
}

// Conflicts returns the fields in which a row is no longer as a create or an update left it.
func (c Change) Conflicts(current Stored) []string {
	return slices.DeleteFunc(c.After.Stored.Differences(current), func(field string) bool {
		_, set := c.After.Stored[field]
		return !set && (c.Action == Update || current[field] == "") || slices.Contains(c.Triggered, field)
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
