package definitions

import (
	"maps"
	"toolctl/definitions/jsonvalue"
)

// Entity is a snapshot of one record. Treat it as read-only: With makes a changed copy.
type Entity struct {
	Type   string
	Bundle string
	ID     string // empty until it is saved, and for a listed row that has no key
	UUID   string // empty where the source has none
	Label  string
	Config bool           // a config entity rather than content
	Fields map[string]any // JSON values; an unset field is nil
	// FieldOrder is the order in which the source has the fields, if it has one.
	FieldOrder []string

	// JSONText has the stored text of each field that holds JSON in a column that keeps the order of its keys, or that
	// holds the null of JSON.
	JSONText map[string]string

	// Replaced holds, for each field set since the load or last save, the value that the source had.
	Replaced map[string]any
	// Handle is the handle that this entity, or the one it was made from, arrived by.
	Handle string
	// Redacted says that Fields is empty, because the account wrote the entity but may not view it.
	Redacted bool
}

// IsNew reports whether the entity has never been saved.
func (e *Entity) IsNew() bool { return e.ID == "" }

// IsUnsaved reports whether the entity is new, or has fields that were set since it was loaded.
func (e *Entity) IsUnsaved() bool { return e.IsNew() || len(e.Replaced) > 0 }

// HoldsJSONNull reports whether a field that reads as null is the null of JSON in its column, rather than that of SQL.
func (e *Entity) HoldsJSONNull(field string) bool {
	return e.JSONText[field] != "" && e.Fields[field] == nil
}

// With returns a copy that has the field set and unsaved.
func (e *Entity) With(field string, value any) *Entity {
	changed := *e
	changed.Fields = overlay(e.Fields, map[string]any{field: value})
	changed.Replaced = overlay(map[string]any{field: e.Fields[field]}, e.Replaced)
	return &changed
}

// AsLoaded returns the fields as the source had them at the load or last save.
func (e *Entity) AsLoaded() map[string]any { return overlay(e.Fields, e.Replaced) }

// Reference returns what names the entity without showing its fields.
func (e *Entity) Reference() jsonvalue.Object {
	return jsonvalue.Object{
		{Name: "entity_type", Value: e.Type}, {Name: "id", Value: jsonvalue.NullIfEmpty(e.ID)},
		{Name: "uuid", Value: jsonvalue.NullIfEmpty(e.UUID)}, {Name: "label", Value: e.Label},
	}
}

// Record returns the entity as a program gets it: the reference, the bundle and the fields.
func (e *Entity) Record() jsonvalue.Object {
	return append(e.Reference(), jsonvalue.Member{Name: "bundle", Value: e.Bundle}, jsonvalue.Member{Name: "fields", Value: overlay(e.Fields, nil)})
}

// MarshalJSON writes the entity's Record, with its fields in order.
func (e *Entity) MarshalJSON() ([]byte, error) {
	record := e.Record()
	record[len(record)-1].Value = jsonvalue.Ordered(e.Fields, e.FieldOrder)
	return record.MarshalJSON()
}

func overlay(under, over map[string]any) map[string]any {
	both := make(map[string]any, len(under)+len(over))
	maps.Copy(both, under)
	maps.Copy(both, over)
	return both
}

// JSON writes an entity, a result or any other JSON value on one line.
func JSON(value any) string { return jsonvalue.Encode(value) }
