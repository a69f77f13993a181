package drupal

import (
	"bytes"
	"encoding/json"
	"maps"
	"strings"
)

// typeSeparator stands between the entity type and the bundle in a resource's type.
const typeSeparator = "--"

// document is the body of a JSON:API response.
type document struct {
	Data   resources
	Errors []problem
	Links  map[string]link
	Meta   struct {
		Links   struct{ Me *link }
		Omitted *struct{} // set if the page leaves out what the user may not see
	}
}

type link struct{ Href string }

type problem struct {
	Detail string
	Source struct{ Pointer string }
}

type resource struct {
	Type          string                  `json:"type"`
	ID            string                  `json:"id"`
	Attributes    map[string]any          `json:"attributes,omitempty"`
	Relationships map[string]relationship `json:"relationships,omitempty"`
	Links         map[string]link         `json:"links,omitempty"`
}

type relationship struct {
	Data any `json:"data"`
}

// resources are a document's data, be that one resource or a list. They are nil if it has none.
type resources []resource

func (rs *resources) UnmarshalJSON(text []byte) error {
	if bytes.HasPrefix(text, []byte("{")) {
		*rs = make(resources, 1)
		return decode(text, &(*rs)[0])
	}
	return decode(text, (*[]resource)(rs))
}

func decode[T any](text []byte, into *T) error {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	return decoder.Decode(into)
}

func parseDocument(text []byte) (parsed document) {
	if decode(text, &parsed) != nil {
		return document{}
	}
	return parsed
}

// encode returns the body of a request that writes the resource.
func (r resource) encode() ([]byte, error) { return json.Marshal(map[string]resource{"data": r}) }

func (r resource) bundle() string {
	_, bundle, _ := strings.Cut(r.Type, typeSeparator)
	return bundle
}

func (r resource) fields() map[string]any {
	fields := map[string]any{}
	maps.Copy(fields, r.Attributes)
	for name, related := range r.Relationships {
		fields[name] = related.Data
	}
	return fields
}

func isList(value any) bool {
	_, ok := value.([]any)
	return ok
}

// fieldOf returns the field that a path starts with.
func fieldOf(path string) string {
	name, _, _ := strings.Cut(path, ".")
	return name
}

// targetUUID returns the ID in a resource identifier, and "" for any other value.
func targetUUID(value any) string {
	members, _ := value.(map[string]any)
	id, _ := members["id"].(string)
	if resourceType, _ := members["type"].(string); strings.Contains(resourceType, typeSeparator) {
		return id
	}
	return ""
}

// formattedText returns the properties of a value that has a text format, and nil for any other.
func formattedText(value any) map[string]any {
	members, _ := value.(map[string]any)
	_, hasValue := members["value"]
	if _, hasFormat := members["format"]; hasValue && hasFormat {
		return members
	}
	return nil
}
