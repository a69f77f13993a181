package definitions

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"toolctl/definitions/suggest"
)

func entityTypeKeys() []string {
	return []string{"label", "description", "label_field", "lookup", "fields", "bundles", "source", "table", "id_field", "resource", "text_format", "hidden", "writable", "files"}
}

func (p *Project) parseEntityType(id, file string, text []byte) (*EntityType, error) {
	r := newReader(file, text)
	s := r.section(r.parse(text, maxDefinitionBytes), "An entity type", entityTypeKeys())
	t := &EntityType{
		ID: id, Label: cmp.Or(s.text("label"), DefaultLabel(id)), Description: s.text("description"),
		LabelField: s.text("label_field"), Lookup: s.texts("lookup"), Keys: s.positions(),
	}
	switch {
	case s.has("files"):
		s.readFilesType(t)
	case s.has("source"):
		s.readSourceType(t, p.Settings)
	default:
		s.readStoreType(t)
	}
	for _, name := range t.Lookup {
		if slices.Contains(t.Hidden, name) {
			s.fail(s.values["lookup"], "'%s' is hidden, so it cannot be looked up.", name)
		}
	}
	return t, r.err()
}

func (s section) readStoreType(t *EntityType) {
	if slices.Contains(s.suggested, "source") {
		return
	}
	s.forbid("is for a type that has a 'source'", "table", "id_field", "resource", "text_format", "hidden", "writable")
	t.Writable = true
	t.Fields = s.namedValues("fields", asField)
	names := t.Fields.Names()
	for key, node := range s.entries(s.values["bundles"], "'bundles'") {
		if !isIDPart(key.Value) {
			s.fail(key, "'%s' is not a valid bundle name. A name %s.", key.Value, IDRule)
		}
		own := s.section(node, "A bundle", []string{"label", "fields"})
		bundle := Bundle{ID: key.Value, Label: cmp.Or(own.text("label"), DefaultLabel(key.Value)), Fields: own.namedValues("fields", asField)}
		for _, field := range bundle.Fields {
			if t.Fields.Get(field.Name) != nil {
				s.failAt(field.At.Name, "Every bundle has the field '%s' already. Remove it here, or from the type's own fields.", field.Name)
			}
			names = append(names, field.Name)
		}
		t.Bundles = append(t.Bundles, bundle)
	}
	if slices.Contains(names, "_metadata") {
		s.fail(s.node, "No field may be named _metadata, which lists of entities use. Rename it.")
	}
	s.checkDeclared("lookup", names, t.Lookup...)
	s.checkDeclared("label_field", names, t.LabelField)
}

func (s section) checkDeclared(key string, declared []string, names ...string) {
	for _, name := range names {
		if name != "" && !slices.Contains(declared, name) {
			s.fail(s.values[key], "No field '%s' is declared under 'fields'. %s", name, suggest.Sentence(name, declared))
		}
	}
}

func (s section) readSourceType(t *EntityType, settings *Settings) {
	s.forbid("does not apply to a type that has a 'source', which supplies them", "fields", "bundles")
	t.Source = s.sourceName(settings)
	t.Hidden = s.texts("hidden")
	t.Writable = s.flag("writable", false)
	// Where a variable holds the URL, only the keys tell what kind of source it is.
	source, known := settings.Sources[t.Source]
	if kind := KindOf(source.URL); kind == Drupal || kind == "" && !s.has("table") {
		if known {
			s.forbid("is for a database, and this source is a Drupal site", "table", "id_field")
		}
		t.Resource, t.TextFormat = cmp.Or(s.text("resource"), t.ID), s.text("text_format")
	} else {
		s.forbid("is for a Drupal site, and this source is a database", "resource", "text_format")
		s.need("table", "customers")
		t.Table = s.text("table")
		s.readIDField(t)
	}
	if slices.Contains(t.Hidden, t.LabelField) {
		s.fail(s.values["label_field"], "'%s' is hidden, so it cannot be the label_field.", t.LabelField)
	}
}

// readIDField takes one column, or a list of them.
func (s section) readIDField(t *EntityType) {
	node := s.values["id_field"]
	names := s.texts("id_field")
	for i, name := range names {
		if slices.Contains(t.Hidden, name) {
			s.fail(node, "'%s' is hidden, so it cannot be the id_field.", name)
		} else if slices.Contains(names[:i], name) {
			s.fail(node, "'%s' stands twice in id_field. Remove one.", name)
		}
	}
	t.IDFields = names
}

func (s section) readFilesType(t *EntityType) {
	s.forbid("does not apply to config entities, which are read from 'files'", "source", "table", "id_field", "resource", "text_format", "fields", "bundles")
	if s.flag("writable", false) {
		s.fail(s.values["writable"], "Config entities are read-only. Remove 'writable'.")
	}
	t.Files, t.Hidden = s.text("files"), s.texts("hidden")
	if strings.Count(t.Files, "*") != 1 || !strings.Contains(path.Base(t.Files), "*") {
		s.fail(s.values["files"], "'files' must have one * in the file's name, where the ID is, as in config/node.type.*.yml.")
	}
}

func (s section) sourceName(settings *Settings) string {
	name := s.text("source")
	if _, known := settings.Sources[name]; known {
		return name
	}
	advice := suggest.Sentence(name, slices.Sorted(maps.Keys(settings.Sources)))
	for _, environment := range slices.Sorted(maps.Keys(settings.Environments)) {
		if _, known := settings.Environments[environment].Sources[name]; known {
			advice = "The environment '" + environment + "' has it: pass --env=" + environment + "."
			break
		}
	}
	s.fail(s.values["source"], "Unknown source '%s': it is not under 'sources' in %s. %s", name, SettingsFile, advice)
	return name
}

func (t *EntityType) bundleIDs() []string {
	if len(t.Bundles) == 0 {
		return []string{t.ID}
	}
	ids := make([]string, len(t.Bundles))
	for i, bundle := range t.Bundles {
		ids[i] = bundle.ID
	}
	return ids
}
