package store

import (
	"encoding/json"
	"fmt"
	"maps"
	"strconv"
	"strings"

	"toolctl/definitions"
	"toolctl/loaders/internal/database"
	"toolctl/loaders/source"
)

const recordColumns = "id, bundle, uuid, fields"

// record is an entity as it is stored, with any fields that are no longer declared.
type record struct {
	id           int64
	bundle, uuid string
	fields       map[string]any
}

func (r record) clone() *record {
	r.fields = maps.Clone(r.fields)
	return &r
}

func (r *repository) decode(row []any) (record, error) {
	var stored record
	stored.id, _ = strconv.ParseInt(database.DriverText(row[0]), 10, 64)
	stored.bundle, _ = row[1].(string)
	stored.uuid, _ = row[2].(string)
	text, _ := row[3].(string)
	if err := unmarshal(text, &stored.fields); err != nil || stored.fields == nil {
		return stored, &source.Unavailable{Message: fmt.Sprintf(
			"The store is damaged: the fields of %s %d are not a JSON object. Restore it from a backup.", r.entityType.ID, stored.id)}
	}
	return stored, nil
}

func (r *repository) entity(stored record) *definitions.Entity {
	id := strconv.FormatInt(stored.id, 10)
	fields, declared := map[string]any{}, r.declared(stored.bundle)
	for _, field := range declared {
		fields[field.Name] = stored.fields[field.Name]
	}
	return &definitions.Entity{
		Type: r.entityType.ID, Bundle: stored.bundle, ID: id, UUID: stored.uuid, Label: r.entityType.LabelOf(id, fields),
		Fields: fields, FieldOrder: declared.Names(),
	}
}

// unmarshal is not ParseJSON: whatever was stored must load, whatever the limits on input.
func unmarshal[T any](text string, into *T) error {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	return decoder.Decode(into)
}
