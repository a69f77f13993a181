package sqlite

import (
	"encoding/json"
	"time"

	"toolctl/definitions/jsonvalue"
	"toolctl/loaders/internal/database"
)

// kind is what a column means by the numbers, text and bytes that are all SQLite holds.
type kind int

const (
	kindPlain kind = iota
	kindBinary
	kindJSON
	kindBoolean
	kindDecimal
	kindDate
	kindDatetime
)

// format says how what SQLite holds is read as a JSON value.
type format struct {
	kind  kind
	scale int
}

func (f format) decode(stored any) any {
	plain := database.PlainValue(stored)
	switch f.kind {
	case kindJSON:
		if text, ok := stored.(string); ok {
			if value, err := jsonvalue.ParseStored([]byte(text)); err == nil {
				return value
			}
		}
	case kindBoolean:
		if truth, _, ok := storedBoolean(stored); ok {
			return truth
		}
	case kindDecimal:
		if number, ok := plain.(json.Number); ok {
			return database.FormatDecimal(string(number), f.scale)
		}
	case kindDate:
		if text, _ := stored.(string); len(text) == len(time.DateOnly) { // which reads as it is, whether or not it is a date
			return plain
		}
		if instant, _, ok := storedTime(stored); ok && isMidnight(instant) {
			return instant.Format(time.DateOnly)
		}
	case kindDatetime:
		if instant, _, ok := storedTime(stored); ok {
			return instant.UTC().Format(time.RFC3339Nano)
		}
	}
	return plain
}

// fits reports whether a stored value is one of the forms of a boolean or a time, as the format calls for.
func (f format) fits(stored any) (ok bool) {
	switch f.kind {
	case kindBoolean:
		_, _, ok = storedBoolean(stored)
	case kindDate, kindDatetime:
		_, _, ok = storedTime(stored)
	default:
		ok = true
	}
	return ok
}

// storedBoolean also returns the pair, false then true, that the value is one of.
func storedBoolean(stored any) (truth bool, pair [2]any, ok bool) {
	for _, pair := range [...][2]any{
		{int64(0), int64(1)}, {"false", "true"}, {"False", "True"}, {"FALSE", "TRUE"}, {"f", "t"}, {"F", "T"}, {"N", "Y"},
	} {
		if stored == pair[0] || stored == pair[1] {
			return stored == pair[1], pair, true
		}
	}
	return false, pair, false
}
