package database

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"

	"toolctl/definitions"
	"toolctl/loaders/internal/compare"
	"toolctl/loaders/source"
)

// DatetimeLayout is how SQL writes a date-time with no zone.
const DatetimeLayout = "2006-01-02 15:04:05.999999999"

// AnyScale is the scale of a decimal column that declares none.
const AnyScale = -1

// PlainValue returns the JSON value for what a driver gives, where the column's type says no more.
func PlainValue(stored any) any {
	switch stored := stored.(type) {
	case int64:
		return json.Number(strconv.FormatInt(stored, 10))
	case float64:
		if math.IsInf(stored, 0) {
			return strconv.FormatFloat(stored, 'g', -1, 64)
		}
		return json.Number(definitions.JSON(stored))
	case string:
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
	case []byte:
		return string(stored)
	}
	return fmt.Sprint(stored)
}

// FormatDecimal writes a number out at a scale. Other text comes back as it is.
func FormatDecimal(number string, scale int) string {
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

// ParameterText formats a parameter that is not null, with a date-time in UTC.
func ParameterText(p source.Parameter) string {
	text := definitions.AsText(p.Value)
	if p.Type == definitions.TypeDatetime {
		if instant, err := compare.ParseRFC3339(text); err == nil {
			return instant.UTC().Format(DatetimeLayout)
		}
	}
	return text
}
