package compare

import (
	"bytes"
	"context"
	"slices"
	"strings"
	"time"

	"toolctl/definitions"
	"toolctl/definitions/jsonvalue"
	"toolctl/loaders/source"
)

// Predicate returns the test of a field's value for one of a query's Conditions. The type is as for Rank.
func Predicate(c source.Condition, as definitions.Type) func(value any) bool {
	wanted := Rank(c.Value, as)
	switch c.Operator {
	case source.Equals, source.NotEquals:
		return func(value any) bool {
			equal := value == nil && c.Value == nil || c.Value != nil && Matches(value, as, wanted)
			return equal == (c.Operator == source.Equals)
		}
	case source.In:
		var alternatives []func(any) bool
		for _, item := range Items(c.Value) {
			alternatives = append(alternatives, Predicate(source.Condition{Operator: source.Equals, Value: item}, as))
		}
		return func(value any) bool {
			return slices.ContainsFunc(alternatives, func(holds func(any) bool) bool { return holds(value) })
		}
	case source.Contains, source.StartsWith:
		return func(value any) bool {
			return HasText(value, jsonvalue.AsText(c.Value), c.Operator == source.StartsWith)
		}
	}
	return func(value any) bool {
		order := bytes.Compare(Rank(value, as), wanted)
		if order == 0 {
			return value != nil && (c.Operator == source.LessOrEqual || c.Operator == source.GreaterOrEqual)
		}
		return value != nil && (order > 0) == IsLowerBound(c.Operator)
	}
}

// Items returns a list's items, nothing for null, and any other value alone.
func Items(value any) []any {
	if list, ok := value.([]any); ok || value == nil {
		return list
	}
	return []any{value}
}

// HasText reports whether a value, or an item of it, holds some text in any letter case.
func HasText(value any, part string, atStart bool) bool {
	has := strings.Contains
	if atStart {
		has = strings.HasPrefix
	}
	return slices.ContainsFunc(Items(value), func(item any) bool { return item != nil && has(Fold(jsonvalue.AsText(item)), Fold(part)) })
}

// Symbol returns how SQL and JSON:API write an operator that compares by order, and "" for any other.
func Symbol(operator source.Operator) string {
	return map[source.Operator]string{source.Less: "<", source.LessOrEqual: "<=", source.Greater: ">", source.GreaterOrEqual: ">="}[operator]
}

// IsLowerBound reports whether an operator asks for values above its own.
func IsLowerBound(operator source.Operator) bool {
	return operator == source.Greater || operator == source.GreaterOrEqual
}

// TruncateBound returns the comparison that means the same for a source that keeps instants to a coarser unit.
func TruncateBound(operator source.Operator, bound time.Time, unit time.Duration) (source.Operator, time.Time) {
	switch truncated := bound.Truncate(unit); {
	case truncated.Equal(bound):
		return operator, bound
	case IsLowerBound(operator):
		return source.Greater, truncated
	default:
		return source.LessOrEqual, truncated
	}
}

// CountByScan is Count for a source that cannot count without reading.
func CountByScan(ctx context.Context, repository source.Repository, query source.Query) (count int, err error) {
	query.SortField, query.Limit, query.Offset, query.Fields = "", 0, 0, []string{}
	query.Notes = nil // the page that is being counted has had its own
	err = repository.Scan(ctx, query, func(*definitions.Entity) error {
		count++
		return nil
	})
	return count, err
}
