package server

import (
	"strings"

	"toolctl/definitions"
	"toolctl/loaders/internal/database"
)

// Column is the part of a database.Codec that servers share.
type Column struct {
	Type
	Name     string
	Quoted   string
	TextExpr string
	SortExpr string // empty for JSON and arrays, which are compared in memory
	// Is returns the condition that the column holds the value that Type.Format made this text of.
	Is func(b *database.Builder, text string) string
}

func (c *Column) Text() string    { return c.TextExpr }
func (c *Column) SortKey() string { return c.SortExpr }

func (c *Column) comparedInMemory() bool { return c.SortExpr == "" }

func (c *Column) Equals(b *database.Builder, value any) string {
	switch {
	case c.comparedInMemory():
		return b.FilterInMemory(c.Name, c.As, value)
	case value == nil:
		return c.Quoted + " IS NULL"
	}
	// A server would round a date-time to microseconds, and so match another.
	text, ok := c.Format(value)
	_, fraction, _ := strings.Cut(text, ".")
	if !ok || c.As == definitions.TypeDatetime && len(fraction) > len("999999") {
		return database.Never
	}
	return c.Is(b, text)
}

func (c *Column) MatchID(b *database.Builder, id string) string {
	switch {
	case c.comparedInMemory():
		return b.TextEquals(b, c.TextExpr, id)
	case !c.isCanonical(id):
		return database.Never
	case c.As == definitions.TypeDecimal:
		return c.Equals(b, id) + " AND " + b.TextEquals(b, c.TextExpr, id)
	}
	return c.Equals(b, id)
}
