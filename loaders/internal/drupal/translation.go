package drupal

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"toolctl/definitions"
	"toolctl/definitions/jsonvalue"
	"toolctl/loaders/internal/compare"
	"toolctl/loaders/source"
)

// contradicts reports whether the entity shows another value than a test asked for. The site matches an entity by
// any of its translations, and then shows the one of the URL's language.
func (p *pager) contradicts(entity *definitions.Entity) bool {
	return slices.ContainsFunc(p.tests, func(t fieldTest) bool {
		have, shown := shownAt(entity.Fields, t.Field)
		if !shown {
			return false
		}
		switch t.Operator {
		case source.Equals:
			return differs(have, t.Value)
		case source.In:
			return all(compare.Items(t.Value), func(want any) bool { return differs(have, want) })
		case source.NotEquals: // admits tests the other values
			return t.Value == nil && len(have) == 0
		case source.Contains, source.StartsWith:
			return all(have, func(item any) bool {
				return isPlain(item) && !compare.Predicate(t.Condition, definitions.TypeString)(item)
			})
		}
		return all(have, func(item any) bool { return isOutOfBounds(item, t.Condition) })
	})
}

func all(items []any, holds func(any) bool) bool {
	return !slices.ContainsFunc(items, func(item any) bool { return !holds(item) })
}

// shownAt returns the items at a path, with formatted text as its value. A related entity's fields are not shown.
func shownAt(fields map[string]any, path string) (items []any, shown bool) {
	items = []any{fields}
	for name := range strings.SplitSeq(path, ".") {
		var deeper []any
		for _, item := range items {
			members, _ := item.(map[string]any)
			value, has := members[name]
			if !has || isIdentifier(item) {
				return nil, false
			}
			deeper = append(deeper, compare.Items(value)...)
		}
		items = deeper
	}
	for i, item := range items {
		if properties := formattedText(item); properties != nil {
			items[i] = properties["value"]
		}
	}
	return items, true
}

// isPlain reports whether an item reads as the site stores it.
func isPlain(item any) bool { return kindOf(item) == text && !isDecimal(item) }

func isDecimal(item any) bool {
	_, err := strconv.ParseFloat(jsonvalue.AsText(item), 64)
	return err == nil
}

// differs is false wherever the site may have written an equal value in another way.
func differs(have []any, want any) bool {
	switch want := want.(type) {
	case nil:
		return slices.ContainsFunc(have, func(item any) bool { return kindOf(item) != mixed && item != nil && item != "" || hasTarget(item) })
	case []any: // admits compares those
		return false
	case map[string]any:
		if !isIdentifier(want) {
			return differsInAProperty(have, want)
		}
	}
	return all(have, func(item any) bool { return itemDiffers(item, want) })
}

func differsInAProperty(have []any, want map[string]any) bool {
	for property, part := range want {
		if items, shown := shownAt(map[string]any{"item": have}, "item."+property); shown && part != nil && differs(items, part) {
			return true
		}
	}
	return false
}

func hasTarget(item any) bool { return valueAt(item, targetID[1:]) != nil }

func itemDiffers(have, want any) bool {
	switch have := have.(type) {
	case bool:
		return want == !have
	case json.Number:
		_, isNumber := want.(json.Number)
		return isNumber && !jsonvalue.Equal(have, want)
	case string:
		wanted, isText := want.(string)
		if kindOf(have) == datetime {
			_, err := compare.ParseRFC3339(wanted)
			return err == nil && !sameVersion(have, wanted)
		}
		return isText && !strings.EqualFold(have, wanted) && !sameDecimal(have, wanted)
	}
	return hasTarget(have) && !sameItem(have, want)
}

// sameDecimal compares by value, since a decimal field reads as text without its trailing zeros.
func sameDecimal(a, b string) bool {
	x, xErr := strconv.ParseFloat(a, 64)
	y, yErr := strconv.ParseFloat(b, 64)
	return xErr == nil && yErr == nil && x == y
}

// isOutOfBounds judges numbers, days and date-times. The order of text is the site's.
func isOutOfBounds(item any, c source.Condition) bool {
	_, notMoment := compare.ParseRFC3339(jsonvalue.AsText(c.Value))
	switch {
	case kindOf(item) == number && kindOf(c.Value) == number:
		return !compare.Predicate(c, definitions.TypeFloat)(item)
	case kindOf(item) == datetime && notMoment == nil:
		return !compare.Predicate(c, definitions.TypeDatetime)(item)
	}
	return isDay(item) && isDay(c.Value) && !compare.Predicate(c, definitions.TypeString)(item)
}
