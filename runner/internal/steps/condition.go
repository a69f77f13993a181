package steps

import (
	"encoding/json"
	"strings"

	"toolctl/definitions"
	"toolctl/definitions/jsonvalue"
	"toolctl/runner/internal/placeholders"
)

// conditionsHold passes over a condition on the item, until the scope has one.
func conditionsHold(step definitions.Step, scope placeholders.Scope) (bool, error) {
	_, hasItem := scope[definitions.LoopItem]
	for _, condition := range []*definitions.Placeholder{step.If, step.Unless} {
		if condition == nil || condition.Path[0] == definitions.LoopItem && !hasItem {
			continue
		}
		value, err := scope.CheckedValue(condition)
		if err != nil || isTrue(value, mayBeDecimal(condition)) != (condition == step.If) {
			return false, err
		}
	}
	return true, nil
}

// mayBeDecimal reports whether text there may be a number. A row declares no types, and its decimals are text.
func mayBeDecimal(condition *definitions.Placeholder) bool {
	return condition.Value.Type == definitions.TypeDecimal || condition.Value.Type == definitions.TypeAny && condition.Path[0] != "inputs"
}

func isTrue(value any, mayBeDecimal bool) bool {
	switch value := value.(type) {
	case nil:
		return false
	case bool:
		return value
	case json.Number:
		return !jsonvalue.Equal(value, json.Number("0"))
	case string:
		return value != "" && (!mayBeDecimal || !isZeroDecimal(value))
	case []any:
		return len(value) > 0
	}
	return true
}

func isZeroDecimal(text string) bool {
	whole, fraction, _ := strings.Cut(strings.TrimPrefix(text, "-"), ".")
	return whole != "" && strings.Trim(whole+fraction, "0") == ""
}
