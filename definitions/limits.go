package definitions

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
)

// The limits on what toolctl reads.
const (
	MaxInputBytes      = 16 << 20
	MaxOutputBytes     = 64 << 20
	MaxDepth           = 64
	maxDigits          = 100
	MaxStepDepth       = 16
	maxExponent        = 308
	maxDefinitionBytes = 1 << 20
)

// LimitError says which limit a value is past.
type LimitError string

func (e LimitError) Error() string { return string(e) }

// The limits that a JSON value can be past.
const (
	ErrTooLarge      LimitError = "the input is larger than the limit of 16 MiB"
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
	if len(mantissa)-strings.Count(mantissa, "-")-strings.Count(mantissa, ".") > maxDigits {
		return errTooManyDigits
	}
	if power, err := strconv.Atoi(exponent); err != nil || power < -maxExponent || power > maxExponent {
		return errExponent
	}
	return nil
}

func fileTooLarge(how string) string {
	return fmt.Sprintf("The file is larger than the limit of 1 MiB%s. Move long text into a file beside it.", how)
}
