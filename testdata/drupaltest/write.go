package drupaltest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"time"
	"toolctl/definitions/jsonvalue"

	"github.com/google/uuid"
)

// The fields that change with each save, in a bundle that has them.
const (
	changed  = "changed"
	revision = "drupal_internal__vid"
)

type submission struct {
	Type, ID      string
	Attributes    map[string]any
	Relationships map[string]struct{ Data any }
}

func (s *Server) remove(w http.ResponseWriter, r *http.Request, found *record) {
	if original := found.fields["langcode"]; original != nil && original != languageOf(r) {
		Fail(w, http.StatusMethodNotAllowed, "Deleting a resource object translation is not yet supported.")
		return
	}
	s.records = slices.DeleteFunc(s.records, func(r *record) bool { return r == found })
	w.WriteHeader(http.StatusNoContent)
}

// write patches found or, if that is nil, creates.
func (s *Server) write(w http.ResponseWriter, r *http.Request, bundle Bundle, found *record) {
	var body struct{ Data submission }
	decoder := json.NewDecoder(r.Body)
	decoder.UseNumber()
	switch {
	case r.Header.Get("Content-Type") != "application/vnd.api+json":
		Fail(w, http.StatusUnsupportedMediaType, "No route found that matches the Content-Type.")
	case decoder.Decode(&body) != nil:
		Fail(w, http.StatusBadRequest, "Syntax error")
	case found == nil:
		s.create(w, r, bundle, body.Data)
	case found.uuid != body.Data.ID:
		Fail(w, http.StatusBadRequest, "The selected entity does not match the ID in the payload.")
	default:
		s.update(w, r, found, body.Data)
	}
}

func (s *Server) create(w http.ResponseWriter, r *http.Request, bundle Bundle, data submission) {
	made := &record{Bundle: bundle, uuid: cmp.Or(data.ID, uuid.NewString()), fields: map[string]any{}, translations: map[string]map[string]any{}}
	maps.Copy(made.fields, bundle.Attributes)
	maps.Copy(made.fields, bundle.Relationships)
	switch {
	case !s.accepts(w, made, data):
	case s.find(bundle.entityType(), made.uuid) != nil:
		Fail(w, http.StatusConflict, "Conflict: Entity already exists.")
	default:
		made.fields[made.key()] = number(s.nextID(bundle.entityType()))
		s.save(made, data)
		s.records = append(s.records, made)
		reply(w, http.StatusCreated, map[string]any{"data": s.resource(made, r)})
	}
}

func (s *Server) update(w http.ResponseWriter, r *http.Request, found *record, data submission) {
	language, next := languageOf(r), *found
	next.fields = found.in(language)
	switch shown := next.fields["langcode"]; {
	case shown != nil && shown != language:
		Fail(w, http.StatusMethodNotAllowed, fmt.Sprintf(
			"The requested translation of the resource object does not exist, instead modify one of the translations that do exist: %s.", shown))
		return
	case found.draft != nil:
		Fail(w, http.StatusBadRequest, "Updating a resource object that has a working copy is not yet supported.")
		return
	case !s.accepts(w, &next, data):
		return
	}
	s.save(&next, data)
	switch {
	case found.fields["moderation_state"] == "published" && next.fields["moderation_state"] == "draft":
		next.isDraft, next.fields["status"], found.draft = true, false, &next
	case found.translations[language] != nil:
		found.translations[language] = next.fields
	default:
		*found = next
	}
	reply(w, http.StatusOK, map[string]any{"data": s.resource(&next, r)})
}

func (s *Server) nextID(sequence string) int {
	s.lastIDs[sequence]++
	return s.lastIDs[sequence]
}

// save sets what the site itself keeps. Its clock moves on a second each time.
func (s *Server) save(r *record, data submission) {
	count := s.nextID("revision")
	if _, has := r.Attributes[revision]; has {
		r.fields[revision] = number(count)
	}
	if _, has := r.Attributes[changed]; has {
		r.fields[changed] = time.Date(2025, 1, 1, 0, 0, count, 0, time.UTC).Format("2006-01-02T15:04:05-07:00")
	}
	if path, isMap := r.fields["path"].(map[string]any); isMap && data.Attributes["path"] != nil {
		s.saveAlias(r, path)
	}
}

// accepts sets the fields of a record, or answers why not.
func (s *Server) accepts(w http.ResponseWriter, r *record, data submission) bool {
	if status, detail := s.apply(r, data); status != 0 {
		Fail(w, status, detail)
		return false
	}
	problems := r.validate()
	if problems != nil {
		reply(w, http.StatusUnprocessableEntity, map[string]any{"errors": problems})
	}
	return problems == nil
}

func (s *Server) apply(r *record, data submission) (status int, detail string) {
	for name, value := range data.Attributes {
		_, isAttribute := r.Attributes[name]
		switch _, isRelationship := r.Relationships[name]; {
		case name == r.key():
			return http.StatusForbidden, "The entity ID cannot be changed."
		case isRelationship:
			return http.StatusUnprocessableEntity, "The following relationship fields were provided as attributes: [ " + name + " ]"
		case !isAttribute:
			return http.StatusUnprocessableEntity, fmt.Sprintf("The attribute %s does not exist on the %s resource type.", name, r.Type)
		case (name == changed || name == revision) && jsonvalue.AsText(value) != jsonvalue.AsText(r.fields[name]):
			return http.StatusForbidden, "The current user is not allowed to PATCH the selected field (" + name + ")."
		}
		if detail := r.cannotRead(name, value); detail != "" {
			return http.StatusUnprocessableEntity, detail
		}
		r.fields[name] = r.normalize(name, value)
	}
	for name, related := range data.Relationships {
		for _, item := range items(related.Data) {
			identifier, _ := item.(map[string]any)
			found := s.target(identifier)
			if found == nil {
				return http.StatusNotFound, fmt.Sprintf("The resource identified by `%s:%s` (given as a relationship item) could not be found.", identifier["type"], identifier["id"])
			}
			given, _ := identifier["meta"].(map[string]any)
			meta := map[string]any{}
			maps.Copy(meta, given)
			meta["drupal_internal__target_id"] = found.fields[found.key()]
			clear(identifier)
			identifier["type"], identifier["id"], identifier["meta"] = found.Type, found.uuid, meta
		}
		r.fields[name] = related.Data
		if _, isList := r.Relationships[name].([]any); isList {
			r.fields[name] = append([]any{}, items(related.Data)...)
		}
	}
	return 0, ""
}

func (r *record) validate() (problems []any) {
	add := func(pointer, detail string) {
		problems = append(problems, map[string]any{"detail": detail, "source": map[string]any{"pointer": "/data/attributes/" + pointer}})
	}
	for _, name := range r.Required {
		if r.fields[name] == nil {
			add(name, name+": This value should not be null.")
		}
	}
	if title, _ := r.fields["title"].(string); len(title) > 255 {
		add("title/value", "title.0.value: Title: may not be longer than 255 characters.")
	}
	if body, _ := r.fields["body"].(map[string]any); !slices.Contains([]any{nil, "plain_text", "basic_html", "full_html"}, body["format"]) {
		add("body/format", "body.0.format: The value you selected is not a valid choice.")
	}
	return problems
}
