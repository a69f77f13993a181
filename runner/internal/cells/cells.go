// Package cells reads the numbers, dates and booleans in a file as people write them, and gives each the one form
// that a pair has. Where a cell could mean two things, it names the flag that says which.
package cells

import (
	"strings"
	"toolctl/definitions"
)

// DateOrder says whether the day or the month comes first.
type DateOrder string

// The orders.
const (
	DayFirst   DateOrder = "dmy"
	MonthFirst DateOrder = "mdy"
)

// Format is what the user has said of a file. The zero Format has settled nothing.
type Format struct {
	Dates        DateOrder
	DecimalComma *bool
	Null         *string // the word for null; "" if there is none
}

// Fault says why a cell cannot be read.
type Fault struct {
	// Reason goes on from the cell, as in "which could ...", and ends with the way out.
	Reason string
	// Flag is set if the fault puts the whole file in doubt. It is the flag that settles how the file is written.
	Flag string
}

// Read returns the text of a cell for a value of that type. Text that is in no known form comes back as it is, for
// validation to refuse.
func (f Format) Read(as definitions.Type, text string) (string, *Fault) {
	switch as {
	case definitions.TypeBoolean:
		return readBoolean(text), nil
	case definitions.TypeInteger, definitions.TypeFloat, definitions.TypeDecimal:
		return f.readNumber(as, text)
	case definitions.TypeDate, definitions.TypeDatetime:
		return f.readDate(as, text)
	}
	return text, nil
}

// IsNull reports whether an unquoted cell is the word for null.
func (f Format) IsNull(text string) (bool, *Fault) {
	switch {
	case f.Null != nil:
		return text == *f.Null && text != "", nil
	case text == "NULL", text == `\N`:
		return false, &Fault{"which could be null or text. Give --null='" + text + "' if it is null, or --null= to keep it as text", "--null"}
	}
	return false, nil
}

func readBoolean(text string) string {
	switch word := strings.TrimSpace(text); word {
	case "t", "T", "y", "Y":
		return "true"
	case "f", "F", "n", "N":
		return "false"
	case "":
		return text
	default:
		return word
	}
}

// IsPlainInteger reports whether text is digits with no zero to spare.
func IsPlainInteger(text string) bool { return IsDigits(text) && (text[0] != '0' || len(text) == 1) }

// IsDigits reports whether text is one or more of 0 to 9.
func IsDigits(text string) bool {
	for i := range len(text) {
		if text[i] < '0' || text[i] > '9' {
			return false
		}
	}
	return text != ""
}
