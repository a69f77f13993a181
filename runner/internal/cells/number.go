package cells

import (
	"cmp"
	"strconv"
	"strings"
	"toolctl/definitions"
	"toolctl/definitions/jsonvalue"
	"unicode/utf8"
)

func (f Format) readNumber(as definitions.Type, text string) (string, *Fault) {
	if whole, fraction, _ := strings.Cut(text, "."); f.DecimalComma == nil && IsPlainInteger(whole) && (whole == text || IsDigits(fraction)) {
		return text, nil // as most are
	}
	withPoint, takesPoint := PlainNumber(text, '.')
	number, isNumber := withPoint, takesPoint
	if f.DecimalComma != nil || strings.Contains(text, ",") {
		withComma, takesComma := PlainNumber(text, ',')
		switch {
		case f.DecimalComma == nil && takesComma && takesPoint:
			return "", &Fault{"where the comma could mark decimals or thousands. Give --decimal-comma, or --decimal-comma=false for thousands", decimalFlag}
		case f.DecimalComma == nil && takesComma:
			return "", &Fault{"which seems to have a decimal comma. If the file's numbers do, give --decimal-comma", decimalFlag}
		case f.DecimalComma != nil && *f.DecimalComma:
			number, isNumber = withComma, takesComma
		}
		if !isNumber && (takesPoint || takesComma) {
			return "", &Fault{"which does not go with --decimal-comma as it is given. Write all the numbers in one way", decimalFlag}
		}
	}
	if !isNumber {
		return text, nil
	}
	mantissa, _, hasExponent := strings.Cut(number, "e")
	if !hasExponent || as == definitions.TypeFloat {
		return number, nil
	}
	_, fraction, _ := strings.Cut(mantissa, ".")
	if exponent, err := strconv.Atoi(number[len(mantissa)+1:]); as == definitions.TypeDecimal && err == nil && exponent <= len(fraction) {
		return cmp.Or(WriteOut(jsonvalue.ParseNumber(number)), text), nil
	}
	return "", &Fault{Reason: LostDigits}
}

const decimalFlag = "--decimal-comma"

// LostDigits is the Reason for an exponent where every digit counts.
const LostDigits = "whose exponent may stand for digits that a spreadsheet has dropped. Format the column as text, and write the number in full"

// PlainNumber returns a number as JSON writes it. The text has this decimal mark, and may group its thousands.
func PlainNumber(text string, mark byte) (number string, ok bool) {
	text, sign := strings.TrimSpace(text), ""
	if rest, negative := cutAny(text, "-", "−"); negative {
		text, sign = rest, "-"
	} else {
		text = strings.TrimPrefix(text, "+")
	}
	var exponent string
	if i := strings.IndexAny(text, "eE"); i >= 0 {
		if digits, _ := cutAny(text[i+1:], "+", "-"); !IsDigits(digits) {
			return "", false
		}
		text, exponent = text[:i], "e"+text[i+1:]
	}
	whole, fraction, _ := strings.Cut(text, string(mark))
	if whole, ok = ungrouped(whole); !ok || whole+fraction == "" || fraction != "" && !IsDigits(fraction) {
		return "", false
	}
	if fraction != "" {
		fraction = "." + fraction
	}
	return sign + cmp.Or(strings.TrimLeft(whole, "0"), "0") + fraction + exponent, true
}

// ungrouped takes the marks out of 1,234,567.
func ungrouped(whole string) (digits string, ok bool) {
	if whole == "" || IsDigits(whole) {
		return whole, true
	}
	mark, _ := utf8.DecodeRuneInString(strings.TrimLeft(whole, "0123456789"))
	groups := strings.Split(whole, string(mark))
	ok = strings.ContainsRune(".,'’ \u00a0\u202f", mark) && IsDigits(groups[0]) && len(groups[0]) <= 3 && groups[0][0] != '0'
	for _, group := range groups[1:] {
		ok = ok && len(group) == 3 && IsDigits(group)
	}
	return strings.Join(groups, ""), ok
}

func cutAny(text string, prefixes ...string) (rest string, found bool) {
	for _, prefix := range prefixes {
		if rest, found = strings.CutPrefix(text, prefix); found {
			break
		}
	}
	return rest, found
}

// WriteOut returns a number with no exponent and no zero to spare, or "" if that would be longer than any float.
func WriteOut(n jsonvalue.Number) (text string) {
	const maxZeros = 400
	switch {
	case n.Digits == "":
		return "0"
	case n.Power > maxZeros || n.Power < -maxZeros:
		return ""
	case n.Power <= 0:
		text = "0." + strings.Repeat("0", -n.Power) + n.Digits
	case n.Power >= len(n.Digits):
		text = n.Digits + strings.Repeat("0", n.Power-len(n.Digits))
	default:
		text = n.Digits[:n.Power] + "." + n.Digits[n.Power:]
	}
	if n.Negative {
		return "-" + text
	}
	return text
}
