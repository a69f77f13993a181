package drupal

import (
	"context"
	"regexp"
	"slices"

	"toolctl/definitions/jsonvalue"
	"toolctl/loaders/internal/compare"
	"toolctl/validation"
)

// checkAttribute refuses what the site would accept, and then lose or show wrongly.
func (e *endpoint) checkAttribute(ctx context.Context, f field, attribute any, values, stored map[string]any) (err error) {
	for _, item := range compare.Items(attribute) {
		switch f.kind {
		case urlAlias:
			err = e.checkAlias(ctx, f, item, values, stored)
		case formatted:
			err = e.checkFormat(f, item)
		default:
			err = f.checkMainProperty(item)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// checkFormat refuses new markup that has no text format. Other text looks the same without one.
func (e *endpoint) checkFormat(f field, item any) error {
	isNewMarkup := func(property string) bool {
		written := textAt(item, property)
		wasSo := func(held any) bool { return textAt(held, property) == written && textAt(held, "format") == "" }
		return regexp.MustCompile(`</?[a-zA-Z][a-zA-Z0-9-]*(\s[^<>]*)?/?>|&#?\w+;`).MatchString(written) && !slices.ContainsFunc(f.held, wasSo)
	}
	if textAt(item, "format") != "" || !isNewMarkup("value") && !isNewMarkup("summary") {
		return nil
	}
	return validation.Violate(f.name, "This HTML has no text format, so Drupal would show it escaped. Give a format beside the value, "+
		"such as basic_html or plain_text, or set `text_format` in the file of the type %s.", e.entityType.ID)
}

// checkMainProperty refuses an item that Drupal would take for empty, and drop.
func (f field) checkMainProperty(item any) error {
	if f.main != "" && lacksMainProperty(item) {
		return validation.Violate(f.name, "Drupal would drop a value that has no %s. Give that property too.", f.main)
	}
	return nil
}

// checkUnreadJSON refuses JSON that has come as text only because the field's type is not known.
func (f field) checkUnreadJSON(value any) error {
	if written, _ := value.(string); f.listed || !isJSONStructure(written) {
		return nil
	}
	return validation.Violate(f.name, "No entity shows this field yet, so this JSON would be stored as text. "+
		"Give the value with --input. If text is meant, set it once the bundle has content.")
}

// isJSONStructure reports whether text is a JSON map, a list or null.
func isJSONStructure(written string) bool {
	parsed, err := jsonvalue.Parse([]byte(written))
	_, isMap := parsed.(map[string]any)
	return err == nil && (isMap || isList(parsed) || parsed == nil)
}
