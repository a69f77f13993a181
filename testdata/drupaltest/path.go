package drupaltest

import (
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
	"toolctl/definitions/jsonvalue"
)

// faultIn returns the answer to a path that cannot be filtered or sorted by, or a status of 0.
func (s *Server) faultIn(b Bundle, path string) (status int, detail string) {
	invalid := func(part, fault string) (int, string) {
		return http.StatusBadRequest, fmt.Sprintf("Invalid nested filtering. The field `%s`, given in the path `%s`%s.", part, path, fault)
	}
	name, rest, deeper := strings.Cut(path, ".")
	next, _, _ := strings.Cut(rest, ".")
	specifiers := b.Properties[name]
	_, related := b.Relationships[name]
	if related {
		specifiers = []string{"id", "meta.drupal_internal__target_id"}
	}
	switch {
	case !b.has(name):
		return invalid(name, ", does not exist")
	case !deeper && specifiers != nil:
		return invalid(name, " is incomplete, it must end with one of the following specifiers: `"+strings.Join(specifiers, "`, `")+"`")
	case slices.Contains(b.Computed, name):
		return http.StatusInternalServerError, "'" + name + "' not found"
	case related && next != "meta" && !s.anyBundleHas(b.Targets[name], next):
		return invalid(next, ", does not exist")
	}
	return 0, ""
}

func (b Bundle) has(name string) bool {
	_, isAttribute := b.Attributes[name]
	_, isRelationship := b.Relationships[name]
	return isAttribute || isRelationship || name == "id" || name == b.key() || name == b.Key
}

func (s *Server) anyBundleHas(entityType, name string) bool {
	for _, b := range s.bundles {
		if b.entityType() == entityType && b.has(name) {
			return true
		}
	}
	return false
}

// stored returns the values at a path, in every translation, as a database that ignores case would have them.
func (s *Server) stored(r *record, path string) (stored []string) {
	if path == "id" {
		return []string{r.uuid}
	}
	values := []any{r.fields}
	for _, translation := range r.translations {
		values = append(values, translation)
	}
	for name := range strings.SplitSeq(path, ".") {
		var deeper []any
		for _, value := range values {
			members, _ := value.(map[string]any)
			if _, has := members[name]; !has && members["type"] != nil && s.target(members) != nil {
				members = s.target(members).fields
			}
			deeper = append(deeper, items(members[name])...)
		}
		values = deeper
	}
	for _, value := range values {
		text := jsonvalue.AsText(value)
		switch moment, err := time.Parse(time.RFC3339, text); {
		case value == true:
			text = "1"
		case value == false:
			text = "0"
		case err == nil && path == "created":
			text = strconv.FormatInt(moment.Unix(), 10)
		case err == nil:
			text = moment.UTC().Format("2006-01-02T15:04:05.999")
		}
		stored = append(stored, strings.ToLower(text))
	}
	return stored
}
