package drupal

import (
	"cmp"
	"encoding/json"
	"math/big"
	"regexp"
	"strings"
	"time"

	"toolctl/definitions/jsonvalue"
	"toolctl/loaders/internal/compare"
)

// valueAt follows a dotted path, taking the first item of any list on the way.
func valueAt(value any, path string) any {
	for name := range strings.SplitSeq(path, ".") {
		members, _ := value.(map[string]any)
		value = nil
		if found := compare.Items(members[name]); len(found) > 0 {
			value = found[0]
		}
	}
	return value
}

// ordering compares two values of a field as Drupal's databases do: null first, and text in any case.
type ordering struct {
	decimal *regexp.Regexp // nil for a field that is known to be text, whatever it looks like
}

func newOrdering(resource, field string) ordering {
	if coreShape(resource)[field] == text {
		return ordering{}
	}
	return ordering{regexp.MustCompile(`^-?\d+\.\d+$`)}
}

func (o ordering) compare(a, b any) int {
	switch {
	case a == nil && b == nil:
		return 0
	case a == nil:
		return -1
	case b == nil:
		return 1
	}
	x, y := jsonvalue.AsText(a), jsonvalue.AsText(b)
	if m, n := o.amount(a), o.amount(b); m != nil && n != nil {
		return m.Cmp(n)
	}
	if kindOf(a) == datetime && kindOf(b) == datetime {
		early, _ := time.Parse(time.RFC3339, x)
		late, _ := time.Parse(time.RFC3339, y)
		return early.Compare(late)
	}
	return cmp.Compare(strings.ToLower(x), strings.ToLower(y))
}

// amount returns nil for what is not a number. Decimal fields arrive as text.
func (o ordering) amount(value any) *big.Float {
	written := jsonvalue.AsText(value)
	if _, isNumber := value.(json.Number); !isNumber && (o.decimal == nil || !o.decimal.MatchString(written)) {
		return nil
	}
	amount, _ := new(big.Float).SetPrec(128).SetString(written)
	return amount
}
