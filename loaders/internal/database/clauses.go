package database

import (
	"cmp"
	"slices"
	"strings"

	"toolctl/definitions"
	"toolctl/definitions/jsonvalue"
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

// Filter is conditions that must all hold.
type Filter struct {
	SQL []string
	// InMemory are those that the database cannot test as toolctl would, such as on JSON on a server. SQL alone then
	// matches too many rows, so a write goes through Selection.Match.
	InMemory []FieldTest
}

// FieldTest is a condition for toolctl to test.
type FieldTest struct {
	Field string
	Holds func(value any) bool
}

// Where joins the conditions that are in SQL.
func (f Filter) Where() string { return cmp.Or(strings.Join(f.SQL, " AND "), Always) }

// Passes reports whether an entity meets the others.
func (f Filter) Passes(entity *definitions.Entity) bool {
	return !slices.ContainsFunc(f.InMemory, func(test FieldTest) bool { return !test.Holds(entity.Fields[test.Field]) })
}

// Add appends one of a query's Conditions, whose values it binds to a statement.
func (f *Filter) Add(b *Builder, field Field, c source.Condition) {
	if field.SortKey() == "" {
		f.InMemory = append(f.InMemory, FieldTest{field.Name, compare.Predicate(c, field.As)})
	} else {
		f.SQL = append(f.SQL, b.condition(field, c))
	}
}

func (b *Builder) condition(field Field, c source.Condition) string {
	switch c.Operator {
	case source.Equals:
		return field.Equals(b, c.Value)
	case source.NotEquals:
		return "(" + field.Equals(b, c.Value) + ") IS NOT TRUE"
	case source.In:
		return AnyOf(compare.Items(c.Value), func(value any) string { return field.Equals(b, value) })
	case source.Contains, source.StartsWith:
		return field.Contains(b, jsonvalue.AsText(c.Value), c.Operator == source.StartsWith)
	}
	if c.Value == nil || compare.Symbol(c.Operator) == "" {
		return Never
	}
	return field.Compare(b, c.Operator, c.Value)
}

// AnyOf joins a condition for each value with OR. It halves the list, as databases limit how deep an expression may be.
func AnyOf[T any](values []T, condition func(value T) string) string {
	switch len(values) {
	case 0:
		return Never
	case 1:
		return condition(values[0])
	}
	half := len(values) / 2
	return "(" + AnyOf(values[:half], condition) + " OR " + AnyOf(values[half:], condition) + ")"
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
