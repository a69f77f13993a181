package validation

import (
	"toolctl/definitions"
	"toolctl/definitions/jsonvalue"
)

// Mask stands for a secret wherever toolctl would print one.
const Mask = "***"

// Masked returns a checked value with Mask in place of each secret.
func Masked(definition *definitions.Value, value any) any {
	return Rewrite(definition, value, func(_ Path, definition *definitions.Value, value any) any {
		if definition.Secret && value != nil {
			return Mask
		}
		return value
	})
}

// Secrets returns the text of every secret in a checked value, so that it can be kept out of messages.
func Secrets(definition *definitions.Value, value any) []string {
	if !definition.Contains((*definitions.Value).IsSecret) {
		return nil
	}
	var secrets []string
	var collect func(value any)
	collect = func(value any) {
		switch value := value.(type) {
		case []any:
			for _, item := range value {
				collect(item)
			}
		case map[string]any:
			for _, member := range value {
				collect(member)
			}
		case nil, bool, *definitions.Entity:
		default:
			secrets = append(secrets, jsonvalue.AsText(value))
		}
	}
	Rewrite(definition, value, func(_ Path, definition *definitions.Value, value any) any {
		if !definition.Secret {
			return value
		}
		collect(value)
		return nil
	})
	return secrets
}
