package server

import (
	"strings"
	"time"

	"toolctl/definitions"
	"toolctl/definitions/jsonvalue"
	"toolctl/loaders/internal/compare"
	"toolctl/loaders/internal/database"
	"toolctl/loaders/source"
)

// Column is the part of a database.Codec that servers share.
type Column struct {
	Type
	Name     string
	Quoted   string
	TextExpr string
	SortExpr string // empty for JSON and arrays, which are compared in memory
	// EqualsText returns the condition that the column holds the value that Type.Format made this text of.
	EqualsText func(b *database.Builder, text string) string
	// CompareText is likewise for a comparison by order, such as "<".
	CompareText func(b *database.Builder, symbol, text string) string
}

func (c *Column) Text() string    { return c.TextExpr }
func (c *Column) SortKey() string { return c.SortExpr }

func (c *Column) comparedInMemory() bool { return c.SortExpr == "" }

func (c *Column) Equals(b *database.Builder, value any) string {
	if value == nil {
		return c.Quoted + " IS NULL"
	}
	// A server would round a date-time to microseconds, and so match another.
	text, ok := c.Format(value)
	_, fraction, _ := strings.Cut(text, ".")
	if !ok || c.As == definitions.TypeDatetime && len(fraction) > len("999999") {
		return database.Never
	}
	return c.EqualsText(b, text)
}

func (c *Column) Compare(b *database.Builder, operator source.Operator, value any) string {
	given := jsonvalue.AsText(value)
	if moment, _, ok := compare.ParseDatetime(given); ok && c.As == definitions.TypeDatetime {
		operator, moment = compare.TruncateBound(operator, moment, time.Microsecond)
		value = c.formatDatetime(moment)
	}
	if text, ok := c.Format(value); ok {
		return c.CompareText(b, compare.Symbol(operator), text)
	}
	// What the type cannot hold is a number too large for it, or a time before the year 1.
	if belowAll := !c.As.IsNumber() || strings.HasPrefix(given, "-"); belowAll == compare.IsLowerBound(operator) {
		return c.Quoted + " IS NOT NULL"
	}
	return database.Never
}

func (c *Column) Contains(b *database.Builder, part string, atStart bool) string {
	return b.Contains(b, c.TextExpr, part, atStart)
}

func (c *Column) MatchID(b *database.Builder, id string) string {
	switch {
	case c.comparedInMemory():
		return b.TextEquals(b, c.TextExpr, id)
	case !c.isCanonical(id):
		return database.Never
	case c.As == definitions.TypeDecimal, (c.As == definitions.TypeString || c.As == definitions.TypeText) && !c.Binary:
		// The first comparison is for the index. It ignores the scale, or whatever the collation does.
		return c.Equals(b, id) + " AND " + b.TextEquals(b, c.TextExpr, id)
	}
	return c.Equals(b, id)
}
