package toolbelt

import (
	"maps"
	"slices"
	"strings"

	"toolctl/definitions"
	"toolctl/definitions/jsonvalue"
	"toolctl/loaders/source"
	"toolctl/runner/internal/entities"
	"toolctl/validation"
)

// memberCondition tests a member of a field that holds JSON. A member has no definition, so its value is not read by
// one: the source reads a pair's text by the type that the member has in each entity.
type memberCondition struct {
	input    string // filter or where
	key      string // as in settings.theme
	operator source.Operator
	value    any // a JSON value or jsonvalue.Untyped; for `in`, a list of those
}

type memberConditions []*memberCondition

func (m memberConditions) find(input, key string, operator source.Operator) *memberCondition {
	for _, condition := range m {
		if condition.input == input && condition.key == key && condition.operator == operator {
			return condition
		}
	}
	return nil
}

// takePairs returns the arguments that are left.
func (m *memberConditions) takePairs(arguments []validation.Argument, checker *entities.FieldChecker) []validation.Argument {
	return slices.DeleteFunc(slices.Clone(arguments), func(argument validation.Argument) bool {
		name, value := nameAndValue(argument)
		input, key, _ := strings.Cut(name, ".")
		operator := source.Equals
		if input == "where" {
			key, operator = source.CutOperator(key)
		}
		if input != "filter" && input != "where" || !checker.IsMember(key) {
			return false
		}
		condition := m.find(input, key, operator)
		if condition == nil {
			condition = &memberCondition{input: input, key: key, operator: operator}
			*m = append(*m, condition)
		}
		if condition.operator == source.In {
			items, _ := condition.value.([]any)
			value = append(items, itemsOf(value)...)
		}
		condition.value = value
		return true
	})
}

// nameAndValue reads a pair or a cell. The name is empty for any other argument.
func nameAndValue(argument validation.Argument) (name string, value any) {
	switch argument := argument.(type) {
	case validation.Pair:
		if argument.JSON {
			value, _ = jsonvalue.Parse([]byte(argument.Text)) // the call was refused if it is not JSON
			return argument.Name, value
		}
		return argument.Name, jsonvalue.Untyped(argument.Text)
	case validation.Cell:
		if argument.Null {
			return argument.Path.String(), nil
		}
		return argument.Path.String(), jsonvalue.Untyped(argument.Text)
	}
	return "", nil
}

// itemsOf returns the items of a list, or of text that spells one. Any other value is one item.
func itemsOf(value any) []any {
	if text, untyped := value.(jsonvalue.Untyped); untyped {
		readings := text.Readings()
		if items, isList := readings[len(readings)-1].([]any); isList {
			return items
		}
	}
	if items, isList := value.([]any); isList {
		return items
	}
	return []any{value}
}

// takeKeys removes from an input each key that names a member. A pair for the same condition wins.
func (m *memberConditions) takeKeys(input string, given map[string]any, checker *entities.FieldChecker) {
	for _, key := range slices.Sorted(maps.Keys(given)) {
		if !checker.IsMember(key) {
			continue
		}
		tests, isMap := given[key].(map[string]any)
		if input == "filter" {
			tests = map[string]any{string(source.Equals): given[key]}
		} else if !isMap {
			tests = map[string]any{"": nil}
		}
		for _, test := range jsonvalue.Sorted(tests) {
			if operator := source.Operator(test.Name); m.find(input, key, operator) == nil {
				*m = append(*m, &memberCondition{input, key, operator, test.Value})
			}
		}
		delete(given, key)
	}
}

func (m *memberCondition) path() validation.Path {
	if m.input == "filter" || m.operator == "" {
		return validation.Path{m.input, m.key}
	}
	return validation.Path{m.input, m.key, string(m.operator)}
}

// plain returns the value with its untyped texts as JSON strings.
func plain(value any) any {
	switch value := value.(type) {
	case jsonvalue.Untyped:
		return string(value)
	case []any:
		items := make([]any, len(value))
		for i, item := range value {
			items[i] = plain(item)
		}
		return items
	}
	return value
}

func (m *memberCondition) check(checker *entities.FieldChecker) (condition source.Condition, err error) {
	path, takes, declared := m.path().String(), memberOperators().Get(string(m.operator)), checker.Definition
	for name := range strings.SplitSeq(m.key, ".") {
		declared = declared.Member(name)
	}
	switch byOrder := slices.Contains([]source.Operator{source.Less, source.LessOrEqual, source.Greater, source.GreaterOrEqual}, m.operator); {
	case takes == nil:
		return condition, noOperator(m.key)
	case byOrder && (declared.Type == definitions.TypeDecimal || declared.Type == definitions.TypeDatetime):
		return condition, validation.Violate(path, "Within a map, a %s is kept as text, which sorts otherwise. To compare it, make it a field of its own.", declared.Type)
	}
	condition = source.Condition{Field: m.key, Operator: m.operator}
	if condition.Value, err = validation.Compile(takes, validation.View{Stored: true}).Check(plain(m.value)); err != nil {
		if violations, invalid := err.(validation.Violations); invalid {
			return condition, validation.Violate(path, "%s", violations[0].Message)
		}
		return condition, err
	}
	if takes.Leaf().Type != definitions.TypeAny {
		return condition, nil
	}
	values := []any{m.value}
	if condition.Value = m.value; m.operator == source.In {
		values = itemsOf(m.value)
		condition.Value = values
	}
	for _, value := range values {
		if text, untyped := value.(jsonvalue.Untyped); untyped && err == nil {
			err = validation.CheckJSONText(path, text)
		}
	}
	return condition, err
}

// show adds the condition to the inputs that a dry run prints.
func (m *memberCondition) show(inputs map[string]any) {
	path := m.path()
	for _, name := range path[:len(path)-1] {
		within, _ := inputs[name].(map[string]any)
		if within == nil {
			within = map[string]any{}
			inputs[name] = within
		}
		inputs = within
	}
	inputs[path[len(path)-1]] = plain(m.value)
}
