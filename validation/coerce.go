package validation

import (
	"cmp"
	"encoding/json"
	"errors"
	"math/big"
	"regexp"
	"slices"
	"strings"
	"time"

	"toolctl/definitions"
	"toolctl/definitions/jsonvalue"
)

// coercion changes a value only where it has one reading under its definition, and leaves the rest for the schema
// to refuse.
type coercion struct {
	dropUndeclared bool
	limit          error // the first limit that a value was past
}

func (c *coercion) coerce(v *definitions.Value, value any) any {
	if value == "" && v.Optional && !canBeEmpty(v) {
		return nil
	}
	if value == nil {
		if v.Optional || v.Default == nil {
			return nil
		}
		return copyOf(v.Default)
	}
	if v.Type == definitions.TypeInteger || v.Range != (definitions.Bounds{}) || v.Choices != nil { // which take exact arithmetic
		c.limit = cmp.Or(c.limit, jsonvalue.CheckLimits(c.number(value)))
	}
	switch v.Type {
	case definitions.TypeEntity:
		return value
	case definitions.TypeList:
		return c.list(v, value)
	case definitions.TypeMap:
		return c.members(v, value)
	case definitions.TypeInteger:
		return c.integer(c.number(value))
	case definitions.TypeFloat:
		return c.number(value)
	case definitions.TypeBoolean:
		return boolean(value)
	case definitions.TypeAny:
		return choice(v, copyOf(value))
	}
	return choice(v, text(v, value))
}

func canBeEmpty(v *definitions.Value) bool {
	switch {
	case v.Type != definitions.TypeString && v.Type != definitions.TypeText && v.Type != definitions.TypeAny:
		return false
	case size(v.Length.Min) > 0, v.Choices != nil && !slices.Contains(v.Choices, ""):
		return false
	}
	matches, _ := regexp.MatchString(v.Pattern, "")
	return matches
}

// copyOf copies a value that has no declared parts. An entity there is not one that the tool declared, so it
// becomes its reference.
func copyOf(value any) any {
	switch value := value.(type) {
	case *definitions.Entity:
		return value.Reference().Map()
	case []any:
		items := make([]any, len(value))
		for i, item := range value {
			items[i] = copyOf(item)
		}
		return items
	case map[string]any:
		members := make(map[string]any, len(value))
		for name, member := range value {
			members[name] = copyOf(member)
		}
		return members
	}
	return value
}

// parsed reads text as JSON, if it starts with one of the characters given. Any other value comes back as it is.
func (c *coercion) parsed(value any, starts string) any {
	text, _ := value.(string)
	if text = strings.TrimSpace(text); text == "" || strings.IndexByte(starts, text[0]) < 0 {
		return value
	}
	parsed, err := jsonvalue.Parse([]byte(text))
	if limit, ok := errors.AsType[jsonvalue.LimitError](err); ok {
		c.limit = limit
	}
	if err != nil {
		return value
	}
	return parsed
}

func (c *coercion) list(v *definitions.Value, value any) any {
	items, ok := c.parsed(value, "[").([]any)
	if !ok {
		items = []any{value}
	}
	coerced := make([]any, len(items))
	for i, item := range items {
		coerced[i] = c.coerce(v.Items, item)
	}
	return coerced
}

func (c *coercion) members(v *definitions.Value, value any) any {
	parsed := c.parsed(value, "{[")
	if items, ok := parsed.([]any); ok && len(items) == 0 {
		return map[string]any{}
	}
	if entity, ok := value.(*definitions.Entity); ok {
		parsed = copyOf(entity)
	}
	members, ok := parsed.(map[string]any)
	if !ok || v.Properties == nil {
		return copyOf(parsed)
	}
	coerced := make(map[string]any, len(members))
	for name, value := range members {
		if member := v.Properties.Get(name); member != nil {
			coerced[name] = c.coerce(member, value)
		} else if !c.dropUndeclared {
			coerced[name] = value
		}
	}
	return coerced
}

func (c *coercion) number(value any) any { return c.parsed(value, "-0123456789") }

// integer writes a whole number out as plain digits.
func (c *coercion) integer(value any) any {
	number, ok := value.(json.Number)
	if !ok || !strings.ContainsAny(string(number), ".eE") && number != "-0" {
		return value
	}
	if c.limit != nil {
		return value
	}
	if exact, ok := new(big.Rat).SetString(string(number)); ok && exact.IsInt() {
		return json.Number(exact.Num().String())
	}
	return value
}

func boolean(value any) any {
	switch value.(type) {
	case string, json.Number:
		if truth, ok := jsonvalue.ParseBool(jsonvalue.AsText(value)); ok {
			return truth
		}
	}
	return value
}

func text(v *definitions.Value, value any) any {
	if number, ok := value.(json.Number); ok {
		return string(number)
	}
	const t = len(time.DateOnly)
	if moment, ok := value.(string); ok && v.Type == definitions.TypeDatetime && len(moment) > t && moment[t] == ' ' {
		return moment[:t] + "T" + moment[t+1:]
	}
	return value
}

// choice returns the one choice that text differs from only by case and surrounding space, or else the value.
func choice(v *definitions.Value, value any) any {
	text, isText := value.(string)
	if !isText || slices.Contains(v.Choices, value) {
		return value
	}
	var matches []any
	for _, candidate := range v.Choices {
		if name, ok := candidate.(string); ok && name == strings.TrimSpace(text) {
			return name
		} else if ok && strings.EqualFold(name, strings.TrimSpace(text)) {
			matches = append(matches, name)
		}
	}
	if len(matches) == 1 {
		return matches[0]
	}
	return value
}

// Coerce returns what Check would hold to the schema, for showing back a value that may not pass.
func Coerce(definition *definitions.Value, value any) any {
	return new(coercion).coerce(definition, value)
}
