package jsonvalue

import (
	"encoding/json"
	"strconv"
	"strings"
)

// The limits on JSON values that toolctl is given.
const (
	MaxDepth    = 64
	MaxDigits   = 100
	maxExponent = 308
)

// LimitError says which limit a value is past.
type LimitError string

func (e LimitError) Error() string { return string(e) }

// The limits that a JSON value can be past.
const (
	ErrTooDeep       LimitError = "the value is nested deeper than the limit of 64 levels"
	errTooManyDigits LimitError = "a number is longer than the limit of 100 digits"
	errExponent      LimitError = "a number's exponent is outside the limit of ±308"
)

// CheckLimits holds a JSON value to the limits on nesting and numbers, which keep exact arithmetic cheap.
func CheckLimits(value any) error { return checkLimits(value, 1, checkNumber) }

// CheckDepth holds it to the first alone.
func CheckDepth(value any) error { return checkLimits(value, 1, func(string) error { return nil }) }

func checkLimits(value any, depth int, checkNumber func(string) error) error {
	switch value := value.(type) {
	case json.Number:
		return checkNumber(string(value))
	case []any:
		if depth > MaxDepth {
			return ErrTooDeep
		}
		for _, item := range value {
			if err := checkLimits(item, depth+1, checkNumber); err != nil {
				return err
			}
		}
	case map[string]any:
		if depth > MaxDepth {
			return ErrTooDeep
		}
		for _, member := range value {
			if err := checkLimits(member, depth+1, checkNumber); err != nil {
				return err
			}
		}
	}
	return nil
}

func checkNumber(number string) error {
	mantissa, exponent := number, "0"
	if e := strings.IndexAny(number, "eE"); e >= 0 {
		mantissa, exponent = number[:e], number[e+1:]
	}
	if len(mantissa)-strings.Count(mantissa, "-")-strings.Count(mantissa, ".") > MaxDigits {
		return errTooManyDigits
	}
	if power, err := strconv.Atoi(exponent); err != nil || power < -maxExponent || power > maxExponent {
		return errExponent
	}
	return nil
}

// Size returns roughly how many bytes a value takes as text.
func Size(value any) (size int) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			size += Size(item)
		}
	case map[string]any:
		for name, member := range value {
			size += len(name) + Size(member)
		}
	case Object:
		for _, member := range value {
			size += len(member.Name) + Size(member.Value)
		}
	case string, json.Number, Native:
		size = len(AsText(value))
	}
	return size + 4
}
