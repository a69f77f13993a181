package toolbelt

import (
	"slices"

	"toolctl/definitions"
	"toolctl/runner/internal/entities"
)

// markSecrets makes a secret of each input that gives a Drupal user's password. The arguments that a batch's lines share
// may not name their type, and are then taken to be for such a user.
func (b builtin) markSecrets(registry *entities.Registry, inputs definitions.Values, given map[string]any) definitions.Values {
	const field = definitions.DrupalPassword
	if _, typeID, _ := b.permission().Subject(given); typeID != "" {
		if t, err := registry.Type(typeID); err != nil || t.Resource != definitions.DrupalUser {
			return inputs
		}
	}
	inputs = slices.Clone(inputs)
	for i, input := range inputs {
		marked := *input
		if input.Type == definitions.TypeMap && (input.Name == "fields" || input.Name == "base_fields") {
			marked.Properties = definitions.Values{{Name: field, Type: definitions.TypeAny, Secret: true}}
		}
		marked.Secret = input.Name == "value" && given["field_name"] == field
		inputs[i] = &marked
	}
	return inputs
}
