// Package compare orders and matches JSON values, so that every source that leaves this to toolctl agrees.
package compare

import (
	"encoding/binary"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"toolctl/definitions"
	"toolctl/definitions/jsonvalue"
)

// The first byte of a rank, in sort order.
const (
	rankEnd byte = iota
	rankNull
	rankFalse
	rankTrue
	rankNegative
	rankZero
	rankPositive
	rankText // below instants, as is a zero date among date-times
	rankInstant
	rankList
	rankMap
)

// Rank returns bytes that sort as a JSON value does, and that are equal for equal values. The type is
// that of the value or, for a list, of its innermost items.
func Rank(value any, as definitions.Type) []byte { return appendRank(nil, value, as) }

// Matches reports whether a value, or an item of it, has the rank that is wanted.
func Matches(value any, as definitions.Type, wanted []byte) bool {
	isWanted := func(value any) bool { return slices.Equal(Rank(value, as), wanted) }
	items, _ := value.([]any)
	return slices.ContainsFunc(items, isWanted) || isWanted(value)
}

// IsPlainText reports whether values of a type rank as their bytes do.
func IsPlainText(t definitions.Type) bool {
	return t.IsText() && t != definitions.TypeDecimal && t != definitions.TypeDatetime
}

func appendRank(key []byte, value any, as definitions.Type) []byte {
	switch value := value.(type) {
	case bool:
		if value {
			return append(key, rankTrue)
		}
		return append(key, rankFalse)
	case json.Number:
		return appendNumberRank(key, string(value))
	case string:
		return appendTextRank(key, value, as)
	case []any:
		key = append(key, rankList)
		for _, item := range value {
			key = appendRank(key, item, as)
		}
		return append(key, rankEnd)
	case map[string]any:
		key = append(key, rankMap)
		for _, name := range slices.Sorted(maps.Keys(value)) {
			key = appendRank(appendRank(key, name, definitions.TypeString), value[name], definitions.TypeAny)
		}
		return append(key, rankEnd)
	}
	return append(key, rankNull)
}

func appendTextRank(key []byte, text string, as definitions.Type) []byte {
	if as == definitions.TypeDecimal && IsDecimal(text) {
		return appendNumberRank(key, text)
	}
	if as == definitions.TypeDatetime {
		if instant, err := ParseRFC3339(text); err == nil {
			key = binary.BigEndian.AppendUint64(append(key, rankInstant), uint64(instant.Unix())+1<<63)
			return binary.BigEndian.AppendUint32(key, uint32(instant.Nanosecond()))
		}
	}
	key = append(append(key, rankText), strings.ReplaceAll(text, "\x00", "\x00\xff")...)
	return append(key, rankEnd)
}

// appendNumberRank writes the sign, the power of ten and the significant digits, inverted for a negative number.
func appendNumberRank(key []byte, text string) []byte {
	number := jsonvalue.ParseNumber(text)
	if number.Digits == "" {
		return append(key, rankZero)
	}
	magnitude := binary.BigEndian.AppendUint32(nil, uint32(number.Power)+1<<31)
	magnitude = append(append(magnitude, number.Digits...), rankEnd)
	if !number.Negative {
		return append(append(key, rankPositive), magnitude...)
	}
	key = append(key, rankNegative)
	for _, b := range magnitude {
		key = append(key, ^b)
	}
	return key
}

// IsDecimal reports whether text is a number with no exponent.
func IsDecimal(text string) bool {
	whole, fraction, _ := strings.Cut(strings.TrimPrefix(text, "-"), ".")
	return whole != "" && !strings.ContainsFunc(whole, notDigit) && !strings.ContainsFunc(fraction, notDigit)
}

func notDigit(c rune) bool {
	return c < '0' || c > '9'
}

// Fold removes differences of case in any script; SQLite's lower knows only ASCII.
func Fold(text string) string { return strings.ToLower(strings.ToUpper(text)) }
