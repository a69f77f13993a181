package steps

import (
	"encoding/json"

	"toolctl/definitions"
	"toolctl/loaders/source"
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
		if err != nil || isTrue(value, condition.Value) != (condition == step.If) {
			return false, err
		}
	}
	return true, nil
}

func isTrue(value any, declared *definitions.Value) bool {
	isZero := func(number string) bool { return source.Equal(json.Number(number), json.Number("0")) }
	switch value := value.(type) {
	case nil:
		return false
	case bool:
		return value
	case json.Number:
		return !isZero(string(value))
	case string:
		return value != "" && (declared.Type != definitions.TypeDecimal || !isZero(value))
	case []any:
		return len(value) > 0
	}
	return true
}
