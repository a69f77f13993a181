package source

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"maps"
	"slices"

	"toolctl/definitions"
	"toolctl/definitions/jsonvalue"
)

// Change is one row before and after a write, or else one statement. It is plain data, so that a Journal can spill it.
type Change struct {
	Action Action
	Table  *Table // nil for a statement
	ID     string
	// Key is the row's key exactly as it is stored, since two IDs may read alike. Without it, the ID tells rows apart.
	Key           string
	Before, After Row // empty for a create, and for a delete

	// Indirect says that a cascade or a trigger wrote the row.
	Indirect bool
	// Triggered names the fields of a direct write that the database set by itself.
	Triggered []string
	// Builtin says that a built-in tool wrote the row as an entity, which takes the permission of its type.
	Builtin bool
	// Moved says that this create or delete is one half of a change of the row's key.
	Moved bool
	// Replaced says that this update is a delete, and then a create with the same key.
	Replaced bool
	// ThroughView says that the rows behind this entity have changes of their own, so that this one is only shown.
	ThroughView bool
	// SinceBegin says that Before is the row as the transaction found it, so that this stands for its earlier changes too.
	SinceBegin bool
	// Interleaved names the fields that something else wrote, between two changes that Net has merged.
	Interleaved []string
	// KeepIfUnchanged is Write.Blind.
	KeepIfUnchanged bool

	Source, Statement string
	Affected          int64
	AdHoc             bool // as in a Statement

	// Secrets are those of the call that made the change, and SecretFields the fields that it gave one.
	Secrets, SecretFields []string
	// Handle is the one that the saved entity arrived by.
	Handle string

	// Run is the first run that made a recorded change. Unconfirmed says that toolctl may have died before its commit.
	Run         int64
	Unconfirmed bool
}

// Size is roughly how many bytes its stored values take.
func (c Change) Size() (size int) {
	for _, stored := range []Stored{c.Before.Stored, c.After.Stored} {
		for _, text := range stored {
			size += 64 + len(text)
		}
	}
	return size
}

// IsTriggerInsert reports whether a trigger inserted the row. Most such rows are a log, which may hold any column's value.
func (c Change) IsTriggerInsert() bool { return c.Action == Create && c.Indirect && !c.Moved }

// SetsHidden reports whether it gives a hidden column a value.
func (c Change) SetsHidden() bool {
	return c.Table != nil && c.Action != Delete && slices.ContainsFunc(c.Table.Hidden, func(name string) bool { return c.Before.Stored[name] != c.After.Stored[name] })
}

// IsTriggered reports whether only triggers and cascades wrote a field.
func (c Change) IsTriggered(field string) bool {
	return c.Indirect || slices.Contains(c.Triggered, field)
}

// Changed names, in order, the fields whose stored value is not the same after an update.
func (c Change) Changed() []string { return c.Before.Stored.Differences(c.After.Stored) }

// IsEmpty reports whether it is an update that has left the row as it was.
func (c Change) IsEmpty() bool {
	return c.Action == Update && maps.Equal(c.Before.Stored, c.After.Stored) && c.Before.Differences(c.After) == nil
}

// Row is the image of a row at one moment.
type Row struct {
	ID, Label, Bundle, UUID string
	// Fields are as they read, in order, and without hidden columns. Stored is what an undo needs, with hidden columns. For an
	// update, either may leave out what has not changed.
	Fields []Field
	Stored Stored
	// Digest stands for values that were not recorded. It shows whether they have changed since.
	Digest string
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
		row.Fields[i] = NewField(member.Name, member.Value, member.Value == nil && entity.HoldsJSONNull(member.Name))
	}
	return row
}

// NewField takes a JSON value, and whether a null is that of JSON and not of SQL.
func NewField(name string, value any, isJSONNull bool) Field {
	if isJSONNull {
		return Field{Name: name, Text: "null"}
	}
	_, isText := value.(string)
	return Field{name, jsonvalue.AsText(value), isText}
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

// Stored holds fields exactly as their source does, each as text that only that source reads. Empty text is no value.
type Stored map[string]string

// Unknown stands in a Stored for a value that was written and not recorded.
const Unknown = "?"

// Digest returns a short text that differs for any other values.
func (s Stored) Digest() string {
	hash := sha256.New()
	for _, name := range slices.Sorted(maps.Keys(s)) {
		if s[name] != "" { // so that a new column makes no difference
			hash.Write([]byte(JoinKey([]string{name, s[name]})))
		}
	}
	return base64.RawStdEncoding.EncodeToString(hash.Sum(nil)[:8])
}

// Differences returns, in order, the fields that are not the same in both.
func (s Stored) Differences(other Stored) []string {
	var fields []string
	for field, value := range s {
		if other[field] != value {
			fields = append(fields, field)
		}
	}
	for field, value := range other {
		if _, inBoth := s[field]; !inBoth && value != "" {
			fields = append(fields, field)
		}
	}
	slices.Sort(fields)
	return fields
}
