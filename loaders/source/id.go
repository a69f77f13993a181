package source

import (
	"slices"
	"strings"
	"toolctl/definitions/jsonvalue"
)

// FormatID returns the ID of a row whose key has these values, or "" if any is null. A single value needs no escapes.
func FormatID(values []any) string {
	if slices.Contains(values, nil) {
		return ""
	}
	if len(values) == 1 {
		return jsonvalue.AsText(values[0])
	}
	parts := make([]string, len(values))
	for i, value := range values {
		parts[i] = EscapeIDPart(jsonvalue.AsText(value))
	}
	return strings.Join(parts, ",")
}

// EscapeIDPart formats one value of a key that has several.
func EscapeIDPart(part string) string {
	return strings.ReplaceAll(strings.ReplaceAll(part, "%", "%25"), ",", "%2C")
}
