package drupal

import (
	"cmp"
	"maps"
	"slices"

	"toolctl/definitions"
	"toolctl/definitions/jsonvalue"
	"toolctl/validation"
)

// passwordField is the field of a user that can be written and never read. It takes text, or a map of the new
// password as value and the present one as existing.
const passwordField = definitions.DrupalPassword

func (e *endpoint) isPassword(path string) bool {
	return e.resource == definitions.DrupalUser && fieldOf(path) == passwordField
}

func passwordDefinition() *definitions.Value {
	return &definitions.Value{Name: passwordField, Type: definitions.TypeAny, Label: "Password", Optional: true, Secret: true}
}

// passwordAsText undoes the reading of a pair as JSON, as PHP would turn true into 1 and round a long number.
func passwordAsText(value any) any {
	switch value := value.(type) {
	case nil:
		return nil
	case map[string]any:
		texts := maps.Clone(value)
		for property, part := range value {
			texts[property] = passwordAsText(part)
		}
		return texts
	}
	return jsonvalue.AsText(value)
}

// maskPasswords keeps those among the values out of this call's messages, should the site repeat them.
func (e *endpoint) maskPasswords(values map[string]any) {
	if !e.isPassword(passwordField) {
		return
	}
	own := *e.client // which other calls share
	own.secrets = slices.Concat(own.secrets, validation.Secrets(passwordDefinition(), values[passwordField]))
	own.secrets = slices.DeleteFunc(own.secrets, func(secret string) bool { return secret == "" })
	slices.SortStableFunc(own.secrets, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	e.client = &own
}
