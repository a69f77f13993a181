package database

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"toolctl/definitions"
	"toolctl/definitions/jsonvalue"
	"toolctl/loaders/internal/compare"
	"toolctl/loaders/source"
)

// DatetimeLayout is how SQL writes a date-time with no zone.
const DatetimeLayout = "2006-01-02 15:04:05.999999999"

// AnyScale is the scale of a decimal column that declares none.
const AnyScale = -1

// PlainValue returns the JSON value for what a driver gives, where the column's type says no more.
func PlainValue(value any) any {
	switch stored := value.(type) {
	case int64:
		return json.Number(strconv.FormatInt(stored, 10))
	case float64:
		if math.IsInf(stored, 0) {
			return strconv.FormatFloat(stored, 'g', -1, 64)
		}
		return json.Number(jsontext.AppendFloat(nil, stored, 64))
	case string:
		if utf8.ValidString(stored) {
			return value // which saves a copy
		}
		return strings.ToValidUTF8(stored, "\uFFFD")
	case []byte:
		return base64.StdEncoding.EncodeToString(stored)
	}
	return nil
}

// DriverText returns what a driver gives as text, with nothing for null.
func DriverText(stored any) string {
	switch stored := stored.(type) {
	case nil:
		return ""
	case string:
		return stored
	case []byte:
		return string(stored)
	case int64:
		return strconv.FormatInt(stored, 10)
	}
	return fmt.Sprint(stored)
}

// FormatDecimal writes a number out at a scale. Other text comes back as it is.
func FormatDecimal(number string, scale int) string {
	switch digits, plain := plainScale(number); {
	case plain && digits == scale:
		return number
	case plain && digits == 0 && scale > 0:
		return number + "." + strings.Repeat("0", scale)
	case plain && digits < scale:
		return number + strings.Repeat("0", scale-digits)
	}
	exact, ok := new(big.Rat).SetString(number)
	if !ok {
		return number
	}
	if scale == AnyScale {
		scale, _ = exact.FloatPrec()
	}
	text := exact.FloatString(scale)
	if strings.Trim(text, "-0.") == "" {
		return strings.TrimPrefix(text, "-")
	}
	return text
}

// plainScale counts the digits after the point of a number that has no exponent, and no zero or sign to spare. Most
// numbers are such, and need no arithmetic to be formatted.
func plainScale(number string) (digits int, plain bool) {
	unsigned := strings.TrimPrefix(number, "-")
	whole, fraction, _ := strings.Cut(unsigned, ".")
	padded := len(whole) > 1 && whole[0] == '0' || unsigned != number && strings.Trim(unsigned, "0.") == ""
	return len(fraction), !padded && !strings.HasSuffix(number, ".") && compare.IsDecimal(number)
}

// BoundType returns the type that a parameter is bound as: the declared one, unless the value says more.
func BoundType(p source.Parameter) definitions.Type {
	switch value := p.Value.(type) {
	case bool:
		return definitions.TypeBoolean
	case json.Number:
		if p.Type == definitions.TypeFloat || strings.ContainsAny(string(value), ".eE") {
			return definitions.TypeFloat
		}
		return definitions.TypeInteger
	}
	return p.Type
}

// Instant returns the value of a parameter that is a date-time.
func Instant(p source.Parameter) (instant time.Time, ok bool) {
	if p.Type != definitions.TypeDatetime {
		return instant, false
	}
	instant, err := compare.ParseRFC3339(jsonvalue.AsText(p.Value))
	return instant, err == nil
}
