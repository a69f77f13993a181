package database

import (
	"encoding/base64"
	"math"
	"strconv"
	"unicode/utf8"
)

// FormatExact returns a driver's value as text that loses nothing, for source.Stored. A letter in front says what it is.
func FormatExact(value any) string {
	switch value := value.(type) {
	case nil:
		return ""
	case int64:
		return "i" + strconv.FormatInt(value, 10)
	case uint64:
		if value <= math.MaxInt64 {
			return FormatExact(int64(value))
		}
		return "b" + strconv.FormatUint(value, 10) // as a prepared statement of MySQL gives it
	case float64:
		return "f" + strconv.FormatFloat(value, 'g', -1, 64)
	case []byte:
		if utf8.Valid(value) {
			return "b" + string(value)
		}
		return "B" + base64.StdEncoding.EncodeToString(value)
	}
	text := DriverText(value)
	if utf8.ValidString(text) {
		return "t" + text
	}
	return "T" + base64.StdEncoding.EncodeToString([]byte(text))
}

// ParseExact is the reverse of FormatExact.
func ParseExact(text string) any {
	if text == "" {
		return nil
	}
	switch kind, rest := text[0], text[1:]; kind {
	case 'i':
		number, _ := strconv.ParseInt(rest, 10, 64)
		return number
	case 'f':
		number, _ := strconv.ParseFloat(rest, 64)
		return number
	case 'b':
		return []byte(rest)
	case 'B':
		bytes, _ := base64.StdEncoding.DecodeString(rest)
		return bytes
	case 'T':
		bytes, _ := base64.StdEncoding.DecodeString(rest)
		return string(bytes)
	default:
		return rest
	}
}
