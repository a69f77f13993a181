package database

import (
	"cmp"
	"fmt"
	"math"
	"strings"

	"toolctl/definitions"
	"toolctl/loaders/internal/compare"
	"toolctl/loaders/source"
)

// Field is an entity's field in a query.
type Field struct {
	Operand
	Name    string
	As      definitions.Type // as for compare.Rank
	NotNull bool
}

// Condition returns the SQL for one of a query's Conditions. What the database cannot compare is left to
// ScanEntities and Count.
func (b *Builder) Condition(field Field, c source.Condition) string {
	if field.SortKey() == "" {
		b.inMemory.filter(field, c)
		return Always
	}
	switch c.Operator {
	case source.Equals:
		return field.Equals(b, c.Value)
	case source.NotEquals:
		return "(" + field.Equals(b, c.Value) + ") IS NOT TRUE"
	case source.In:
		return anyOf(compare.Items(c.Value), func(value any) string { return field.Equals(b, value) })
	case source.Contains, source.StartsWith:
		return field.Contains(b, definitions.AsText(c.Value), c.Operator == source.StartsWith)
	}
	if c.Value == nil || compare.Symbol(c.Operator) == "" {
		return Never
	}
	return field.Compare(b, c.Operator, c.Value)
}

// anyOf joins a condition for each value with OR. It halves the list, as databases limit how deep an expression may be.
func anyOf(values []any, condition func(value any) string) string {
	switch len(values) {
	case 0:
		return Never
	case 1:
		return condition(values[0])
	}
	half := len(values) / 2
	return "(" + anyOf(values[:half], condition) + " OR " + anyOf(values[half:], condition) + ")"
}

// Search returns the conditions for a query's Search and IDPrefix. The ID is a text expression; label may be nil.
func (b *Builder) Search(query source.Query, id string, label Operand) []string {
	var conditions []string
	if query.Search != "" {
		shown := id
		if label != nil {
			shown = "COALESCE(" + label.Text() + ", " + id + ")"
		}
		conditions = append(conditions, "("+b.Contains(b, shown, query.Search, false)+" OR "+b.TextEquals(b, id, query.Search)+")")
	}
	if query.IDPrefix != "" {
		conditions = append(conditions, b.HasPrefix(b, id, query.IDPrefix))
	}
	return conditions
}

// Page returns the clauses that sort by a field, unless that is nil, then by the sort keys that break ties, and
// cut out the page. Run the statement with ScanEntities.
func (b *Builder) Page(query source.Query, field *Field, tieBreakers ...string) (clauses string) {
	direction, nulls := " ASC", " NULLS FIRST"
	if query.Descending {
		direction, nulls = " DESC", " NULLS LAST"
	}
	var order []string
	switch {
	case field == nil:
	case field.SortKey() == "":
		b.inMemory.sort(*field)
	case field.NotNull || !b.Conn.pool.traits.NullsLast: // saying where nulls go would keep an index from serving
		order = append(order, field.SortKey()+direction)
	default:
		order = append(order, field.SortKey()+direction+nulls)
	}
	for _, key := range tieBreakers {
		order = append(order, key+direction)
	}
	if order != nil {
		clauses = " ORDER BY " + strings.Join(order, ", ")
	}
	if b.inMemory.needed() {
		return clauses
	}
	return fmt.Sprintf("%s LIMIT %d OFFSET %d", clauses, cmp.Or(int64(query.Limit), math.MaxInt64), query.Offset)
}
