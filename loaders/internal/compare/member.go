package compare

import (
	"slices"

	"toolctl/definitions"
	"toolctl/definitions/jsonvalue"
	"toolctl/loaders/source"
)

// Readings returns the JSON values that a condition on a member compares it with. Each counts only for a member of its
// own type.
func Readings(c source.Condition) (readings []any) {
	values := []any{c.Value}
	if c.Operator == source.In {
		values = Items(c.Value)
	}
	for _, value := range values {
		if text, untyped := value.(jsonvalue.Untyped); untyped {
			readings = append(readings, text.Readings()...)
		} else {
			readings = append(readings, value)
		}
	}
	return readings
}

// IsScalar reports whether a JSON value is text, a number or a boolean.
func IsScalar(value any) bool {
	return slices.Contains([]jsonvalue.Type{jsonvalue.TypeString, jsonvalue.TypeNumber, jsonvalue.TypeBoolean}, jsonvalue.TypeOf(value))
}

// MemberPredicate is Predicate for a member of JSON. Builder.MemberCondition says the same in SQL.
func MemberPredicate(c source.Condition) func(member any) bool {
	readings := Readings(c)
	equals := Predicate(source.Condition{Operator: source.In, Value: readings}, definitions.TypeAny)
	return func(member any) bool {
		own := jsonvalue.TypeOf(member)
		i := slices.IndexFunc(readings, func(reading any) bool { return jsonvalue.TypeOf(reading) == own })
		switch c.Operator {
		case source.Equals, source.In:
			return equals(member)
		case source.NotEquals:
			return (i >= 0 || c.Value == nil || own == jsonvalue.TypeNull || own == jsonvalue.TypeArray) && !equals(member)
		}
		return i >= 0 && IsScalar(member) && Predicate(source.Condition{Operator: c.Operator, Value: readings[i]}, definitions.TypeAny)(member)
	}
}
