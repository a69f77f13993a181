package database

import (
	"toolctl/definitions/jsonvalue"
	"toolctl/loaders/internal/compare"
	"toolctl/loaders/source"
)

// JSONMember is a member of a JSON value, at any depth, which may be of another type in each row. Its methods return
// conditions.
type JSONMember interface {
	// HasType holds for JSONNull also if the member is missing.
	HasType(b *Builder, t jsonvalue.Type) string
	// Equals is that it equals a value that is not null or, for a scalar, is a list that holds it.
	Equals(b *Builder, value any) string
	// Compare and Contains need be right only where the member has the type of the value, which is a scalar.
	Compare(b *Builder, operator source.Operator, value any) string
	Contains(b *Builder, part string, atStart bool) string
}

// MemberCondition is compare.MemberPredicate in SQL.
func (b *Builder) MemberCondition(member JSONMember, c source.Condition) string {
	readings := compare.Readings(c)
	equalsAny := func() string {
		return AnyOf(readings, func(value any) string {
			if value == nil {
				return member.HasType(b, jsonvalue.TypeNull)
			}
			return member.Equals(b, value)
		})
	}
	hasTypeOf := func(value any) string { return member.HasType(b, jsonvalue.TypeOf(value)) }
	switch {
	case c.Operator == source.Equals, c.Operator == source.In:
		return equalsAny()
	case c.Operator == source.NotEquals && c.Value == nil:
		return "(" + equalsAny() + ") IS NOT TRUE"
	case c.Operator == source.NotEquals:
		return AnyOf(append([]any{nil, []any{}}, readings...), hasTypeOf) + " AND (" + equalsAny() + ") IS NOT TRUE"
	case c.Operator == source.Contains, c.Operator == source.StartsWith:
		return hasTypeOf("") + " AND " + member.Contains(b, jsonvalue.AsText(c.Value), c.Operator == source.StartsWith)
	}
	return AnyOf(readings, func(value any) string {
		if !compare.IsScalar(value) {
			return Never
		}
		return hasTypeOf(value) + " AND " + member.Compare(b, c.Operator, value)
	})
}
