package drupaltest

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
)

// record is one revision of an entity.
type record struct {
	Bundle
	uuid         string
	fields       map[string]any            // in its original language
	translations map[string]map[string]any // by language, the fields that differ
	draft        *record                   // a later revision that is not published
	isDraft      bool
}

func (b Bundle) key() string { return "drupal_internal__" + b.Key }

func (b Bundle) entityType() string {
	entityType, _, _ := strings.Cut(b.Type, "--")
	return entityType
}

func (r *record) visibleTo(request *http.Request) bool {
	if r.Type == aliasType {
		return userOf(request) == Editor
	}
	return r.fields["status"] != false || mayWrite(request)
}

// in returns the fields of a translation, or the original ones if there is none.
func (r *record) in(language string) map[string]any {
	fields := maps.Clone(r.fields)
	maps.Copy(fields, r.translations[language])
	return fields
}

// Translate adds a translation to an entity.
func (s *Server) Translate(entityType string, id int, language string, fields map[string]any) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for _, r := range s.records {
		if r.entityType() == entityType && r.fields[r.key()] == number(id) {
			r.translations[language] = map[string]any{"langcode": language}
			maps.Copy(r.translations[language], fields)
		}
	}
}

func number(n int) json.Number { return json.Number(fmt.Sprint(n)) }

func (s *Server) find(entityType, uuid string) *record {
	for _, r := range s.records {
		if r.entityType() == entityType && r.uuid == uuid {
			return r
		}
	}
	return nil
}

// target returns the entity that a resource identifier names, or nil.
func (s *Server) target(identifier any) *record {
	members, _ := identifier.(map[string]any)
	entityType, _, _ := strings.Cut(fmt.Sprint(members["type"]), "--")
	return s.find(entityType, fmt.Sprint(members["id"]))
}

// resource shows a record in the request's language, with the fields that it asks for. It ignores an unknown name.
func (s *Server) resource(r *record, request *http.Request) map[string]any {
	attributes, relationships := map[string]any{}, map[string]any{}
	sparse, isSparse := request.URL.Query()["fields["+r.Type+"]"]
	for name, value := range r.in(languageOf(request)) {
		switch _, related := r.Relationships[name]; {
		case slices.Contains(r.Unreadable, name), isSparse && !slices.Contains(strings.Split(sparse[0], ","), name):
		case related:
			relationships[name] = map[string]any{"data": s.markMissing(value)}
		default:
			attributes[name] = value
		}
	}
	links := map[string]any{"working-copy": link("?resourceVersion=rel%3Aworking-copy")} // whether or not there is a draft
	if r.isDraft {
		links["latest-version"] = link("?resourceVersion=rel%3Alatest-version")
	}
	return map[string]any{"type": r.Type, "id": r.uuid, "links": links, "attributes": attributes, "relationships": relationships}
}

// markMissing shows a reference to a deleted entity, which Drupal does not clean up.
func (s *Server) markMissing(value any) any {
	switch value := value.(type) {
	case []any:
		shown := make([]any, len(value))
		for i, item := range value {
			shown[i] = s.markMissing(item)
		}
		return shown
	case map[string]any:
		if s.target(value) == nil {
			return map[string]any{"type": value["type"], "id": "missing", "meta": map[string]any{"links": map[string]any{"help": link("#missing")}}}
		}
	}
	return value
}
