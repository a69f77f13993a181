// Package setting reads the environment variables that a setting names.
package setting

import (
	"fmt"

	"toolctl/definitions"
	"toolctl/loaders/source"
)

// Expand replaces each ${VAR} in the text of a setting, and returns a *source.Unavailable if one is not set. Title says
// what the setting is for, such as "the store".
func Expand(variables definitions.Variables, text, title, key string) (string, error) {
	expanded, unset := variables.Expand(text)
	if unset != "" {
		return expanded, &source.Unavailable{Message: fmt.Sprintf("Cannot use %s: the environment variable %s is not set. Export it, name its file under `env_files`, or change %s.", title, unset, key)}
	}
	return expanded, nil
}
