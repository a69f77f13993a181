package jsonvalue

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// Equal compares two JSON values, numbers by value rather than by their digits.
func Equal(a, b any) bool {
	switch a := a.(type) {
	case []any:
		b, ok := b.([]any)
		return ok && slices.EqualFunc(a, b, Equal)
	case map[string]any:
		b, ok := b.(map[string]any)
		return ok && maps.EqualFunc(a, b, Equal)
	case json.Number:
		b, ok := b.(json.Number)
		if !ok || a == b {
			return ok
		}
		return ParseNumber(string(a)) == ParseNumber(string(b))
	}
	return a == b
}

// Number is a JSON number in a form that is the same however it was written: ±0.Digits × 10^Power. It needs no
// arithmetic, which could take any time for a stored number.
type Number struct {
	Negative bool
	Digits   string // with no zero at either end, and empty for zero
	Power    int
}

// ParseNumber takes a JSON number, or a decimal with leading zeros.
func ParseNumber(text string) Number {
	text, negative := strings.CutPrefix(strings.ToLower(text), "-")
	mantissa, exponent, _ := strings.Cut(text, "e")
	whole, fraction, _ := strings.Cut(mantissa, ".")
	digits := strings.TrimLeft(whole+fraction, "0")
	if digits == "" {
		return Number{}
	}
	power, _ := strconv.Atoi(exponent)
	return Number{negative, strings.TrimRight(digits, "0"), power + len(digits) - len(fraction)}
}
