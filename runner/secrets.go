package runner

import (
	"toolctl/definitions"
	"toolctl/runner/internal/entities"
	"toolctl/runner/internal/secrets"
	"toolctl/validation"
)

// inputsWithSecrets returns the definitions by which the call's inputs are masked. A built-in tool's depend on the
// entity type, whose password field is a secret.
func (c *call) inputsWithSecrets() definitions.Values {
	if mark := c.tool.Handler.MarkSecrets; mark != nil {
		return mark(c.project.catalog.Registry, c.tool.Inputs, c.given)
	}
	return c.tool.Inputs
}

// masked returns inputs with a mask in place of each secret.
func (c *call) masked(inputs map[string]any) map[string]any {
	return validation.Masked(c.inputsWithSecrets().AsMap(), inputs).(map[string]any)
}

// mask hides each of the call's secrets in text that came from the tool or a source.
func (c *call) mask(text string) string { return secrets.Mask(text, c.inputsWithSecrets(), c.checked) }

// withMask makes changes hide the secrets of this call, and of those that it is a step of.
func (c *call) withMask(changes []entities.Change) []entities.Change {
	if len(changes) > 0 && c.hasSecrets() {
		for i := range changes {
			changes[i].Mask = c.maskAll
		}
	}
	return changes
}

func (c *call) hasSecrets() bool {
	return c.inputsWithSecrets().Contains((*definitions.Value).IsSecret) || c.parent != nil && c.parent.hasSecrets()
}

func (c *call) maskAll(text string) string {
	for outer := c; outer != nil; outer = outer.parent {
		text = outer.mask(text)
	}
	return text
}
