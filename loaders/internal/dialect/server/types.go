package server

import (
	"encoding/base64"
	"encoding/json"
	"math"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"toolctl/definitions"
	"toolctl/definitions/jsonvalue"
	"toolctl/loaders/internal/compare"
	"toolctl/loaders/internal/database"
)

// Type is what a column's type means on a server, which sends every value as text.
type Type struct {
	As     definitions.Type // TypeAny is JSON
	Binary bool
	Single bool // a float of 32 bits
	Zoned  bool // a date-time that holds an instant, and travels as UTC
	InUTC  bool // the session's zone is UTC
}

// Parse takes the server's text or, for binary data, its bytes. What does not fit the type comes back as it is.
func (t Type) Parse(text string) any {
	switch t.As {
	case definitions.TypeInteger:
		return json.Number(text)
	case definitions.TypeFloat:
		if number, ok := t.float(text); ok {
			shortest, _ := strconv.ParseFloat(strconv.FormatFloat(number, 'g', -1, t.bits()), 64)
			return database.PlainValue(shortest)
		}
	case definitions.TypeDecimal:
		_, fraction, _ := strings.Cut(text, ".")
		return database.FormatDecimal(text, len(fraction)) // less any ZEROFILL
	case definitions.TypeBoolean:
		if truth, err := strconv.ParseBool(text); err == nil {
			return truth
		}
		return json.Number(text)
	case definitions.TypeDatetime:
		if digits, err := time.Parse(database.DatetimeLayout, strings.TrimSuffix(text, "+00")); err == nil {
			return t.formatDatetime(digits)
		}
	case definitions.TypeAny:
		if value, err := jsonvalue.ParseStored([]byte(text)); err == nil {
			return value
		}
	}
	if t.Binary {
		return database.PlainValue([]byte(text))
	}
	return database.PlainValue(text)
}

func (t Type) bits() int {
	if t.Single {
		return 32
	}
	return 64
}

func (t Type) float(text string) (float64, bool) {
	number, err := strconv.ParseFloat(text, t.bits())
	return number, err == nil && !math.IsNaN(number)
}

// Format is the reverse of Parse. It reports false for a value that the type cannot hold.
func (t Type) Format(value any) (string, bool) {
	text := jsonvalue.AsText(value)
	switch t.As {
	case definitions.TypeInteger:
		return text, compare.IsDecimal(text) && !strings.Contains(text, ".")
	case definitions.TypeDecimal:
		return text, compare.IsDecimal(text)
	case definitions.TypeFloat:
		number, ok := t.float(text)
		return strconv.FormatFloat(number, 'g', -1, 64), ok
	case definitions.TypeBoolean:
		if text == "true" {
			return "1", true
		}
		return "0", text == "false"
	case definitions.TypeDate:
		day, err := time.Parse(time.DateOnly, text)
		return text, err == nil && day.Year() > 0
	case definitions.TypeDatetime:
		moment, hasOffset, ok := compare.ParseDatetime(text)
		return moment.UTC().Format(database.DatetimeLayout), ok && hasOffset == t.ReadsAsUTC() && moment.UTC().Year() > 0
	case definitions.TypeAny:
		return jsonvalue.Encode(value), true
	}
	if t.Binary {
		bytes, err := base64.StdEncoding.DecodeString(text)
		return string(bytes), err == nil
	}
	return text, utf8.ValidString(text)
}

// isCanonical reports whether id is how a value of the type reads, not just another way to write one.
func (t Type) isCanonical(id string) bool {
	text, ok := t.Format(id)
	if t.As == definitions.TypeInteger {
		return ok && database.FormatDecimal(id, 0) == id
	}
	return ok && jsonvalue.AsText(t.Parse(text)) == id
}

// Unfit is the refusal of a value that Format reports false for.
func (t Type) Unfit(field string) error {
	if t.Binary {
		return database.Reject(field, database.NotBase64)
	}
	return database.Reject(field, "The database cannot hold this value as a "+string(t.As)+". Give one that is in range.")
}
