package definitions

import (
	"strings"
)

// BuiltinProvider is the provider of the built-in tools, which no project may use.
const BuiltinProvider = "tool_belt"

// Provider returns the first part of a tool's ID, or "project" if it has only one.
func Provider(id string) string {
	if provider, _, found := strings.Cut(id, ":"); found {
		return provider
	}
	return "project"
}

// IsTableField reports whether text has the form table.field.
func IsTableField(text string) bool {
	dot := strings.LastIndexByte(text, '.')
	return dot > 0 && dot < len(text)-1
}

// IsToolID reports whether id is a valid tool ID.
func IsToolID(id string) bool {
	for part := range strings.SplitSeq(id, ":") {
		if !isIDPart(part) {
			return false
		}
	}
	return true
}

// IDRule says how each part of an ID is written.
const IDRule = "starts with a lower-case letter, followed by lower-case letters, digits, - and single _"

func isIDPart(part string) bool {
	return part != "" && 'a' <= part[0] && part[0] <= 'z' && !strings.Contains(part, "__") &&
		!strings.ContainsFunc(part, func(c rune) bool { return (c < 'a' || c > 'z') && (c < '0' || c > '9') && c != '_' && c != '-' })
}
