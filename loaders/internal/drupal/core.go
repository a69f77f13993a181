package drupal

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// internalPrefix starts the names of the fields that hold Drupal's own IDs.
const internalPrefix = "drupal_internal__"

// coreType lists the base fields of one of Drupal's own content types, which every bundle has even while it is empty.
type coreType struct {
	key, text, boolean, integer, timestamp, relationship string
}

func core(resource string) coreType {
	switch resource {
	case "node":
		return coreType{"nid", "title revision_log", "status promote sticky", "", "created changed revision_timestamp", "uid revision_uid node_type"}
	case "taxonomy_term":
		return coreType{"tid", "name revision_log_message", "status", "weight", "changed revision_created", "parent vid revision_user"}
	case "user":
		return coreType{"uid", "name display_name mail timezone", "status", "", "created changed access login", "roles"}
	case "comment":
		return coreType{"cid", "subject name homepage entity_type field_name", "status", "", "created changed", "uid pid entity_id"}
	case "media":
		return coreType{"mid", "name revision_log_message", "status", "", "created changed revision_created", "uid thumbnail"}
	case "file":
		return coreType{"fid", "filename filemime", "status", "filesize", "created changed", "uid"}
	case "block_content":
		return coreType{"id", "info revision_log", "status reusable", "", "changed revision_created", ""}
	case "menu_link_content":
		return coreType{"id", "title description menu_name parent", "enabled expanded", "weight", "changed revision_created", ""}
	case "path_alias":
		return coreType{"id", "path alias", "status", "", "", ""}
	case "shortcut":
		return coreType{"id", "title", "", "weight", "", ""}
	}
	return coreType{}
}

// coreShape is empty for a type that is not one of Drupal's own content types.
func coreShape(resource string) shape {
	t, s := core(resource), shape{}
	if t.key == "" {
		return s
	}
	s[internalPrefix+t.key], s["langcode"] = integer, text
	for k, names := range map[kind]string{text: t.text, boolean: t.boolean, integer: t.integer, timestamp: t.timestamp, reference: t.relationship} {
		for name := range strings.FieldsSeq(names) {
			s[name] = k
		}
	}
	return s
}

// keyAmong returns the name of the field that holds Drupal's own ID.
func keyAmong[V any](resource string, fields map[string]V) string {
	if key := core(resource).key; key != "" {
		return internalPrefix + key
	}
	const usual, revision = internalPrefix + "id", internalPrefix + "vid"
	key := ""
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		// vid is a vocabulary's ID, and a revision's beside any other key.
		if strings.HasPrefix(name, internalPrefix) && !strings.Contains(name, "revision") && (key == "" || key == revision || name == usual) {
			key = name
		}
	}
	return cmp.Or(key, usual)
}
