package database

import (
	"regexp"
	"slices"
	"strings"

	"toolctl/definitions"
	"toolctl/definitions/sqltext"
	"toolctl/validation"
)

// withoutHiddenValue masks the value that a server quotes when it refuses a tool's statement, if that may be a hidden column's.
// A duplicate may be in any column of a key, whichever the statement names.
func (c *Conn) withoutHiddenValue(message string) string {
	if !c.inToolStatement || c.pool.config.EntityTypes == nil {
		return message
	}
	types, _ := c.pool.config.EntityTypes()
	words := sqltext.Words(c.toolStatement, c.pool.traits.Kind)
	mayBeQuoted := func(column string) bool {
		return strings.HasPrefix(message, "Duplicate entry") || slices.Contains(words, strings.ToUpper(column))
	}
	if !slices.ContainsFunc(types, func(t *definitions.EntityType) bool {
		return t.Source == c.pool.config.Name && slices.ContainsFunc(t.Hidden, mayBeQuoted)
	}) {
		return message
	}
	return regexp.MustCompile(`(?s)(entry|value|:) ('.*?'|".*?")( for (key|column|function) | is out of range|$)`).ReplaceAllString(message, "$1 "+validation.Mask+"$3")
}
