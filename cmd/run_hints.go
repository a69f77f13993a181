package cmd

import (
	"slices"
	"strings"

	"toolctl/definitions/suggest"
	"toolctl/runner"
	"toolctl/validation"
)

// withPairHint adds a hint to a refusal that a common mistake in writing pairs explains.
func withPairHint(err error, tool *runner.Tool, pairs []string) error {
	refusal, refused := err.(*runner.Refusal)
	if !refused || refusal.Hint != "" || refusal.Instead != nil {
		return err
	}
	violated := func(path string) bool {
		return slices.ContainsFunc(refusal.Violations, func(v validation.Violation) bool { return v.Path == path })
	}
	for _, pair := range pairs {
		name, value, _ := strings.Cut(pair, "=")
		if violated(name+".0") && strings.Contains(value, ",") && !strings.HasPrefix(value, "[") {
			refusal.Hint = "A comma does not separate items. Repeat the pair: " + name + "=A " + name + "=B."
		} else if parent := tool.FieldsInput(); parent != "" && violated(name) && isUnknown(tool, name) {
			refusal.Hint = "If " + name + " is a field, write " + parent + "." + name + "=VALUE."
		}
	}
	return refusal
}

// isUnknown reports whether a name is no input, nor a path in one or a misspelling of one.
func isUnknown(tool *runner.Tool, name string) bool {
	return !strings.Contains(name, ".") && suggest.Nearest(name, tool.Inputs.Names()) == nil
}
