package revision

import (
	"slices"
	"strings"
	"time"
	"toolctl/definitions"
	"toolctl/definitions/jsonvalue"
	"toolctl/runner/internal/cells"

	"golang.org/x/text/encoding/charmap"
)

// A spreadsheet changes cells by merely opening and saving a file. Where the change can be reversed, Unedited does so.
// Where it loses something, savedForms works out the result at the export, for the revision to remember.

// Unedited reports whether the text of a cell is what was exported, or what a spreadsheet makes of that by itself.
func (r Revision) Unedited(field, text string, as definitions.Type, format cells.Format) bool {
	return r.Printed(field, text) || slices.ContainsFunc(originals(text, as, format), func(form string) bool { return r.Printed(field, form) })
}

// originals returns what a cell may have been saved from, in the forms that a revision has.
func originals(text string, as definitions.Type, format cells.Format) (forms []string) {
	if text == "TRUE" || text == "FALSE" {
		forms = append(forms, strings.ToLower(text))
	}
	if strings.Contains(text, "\r") {
		forms = append(forms, withPlainLineEnds(text))
	}
	forms = append(forms, beforeMisreading(text))
	if percent, found := strings.CutSuffix(text, "%"); found && len(percent)-strings.LastIndexByte(percent, '.') == len(".00") {
		forms = append(forms, strings.TrimSuffix(strings.TrimRight(percent, "0"), ".")+"%")
	}
	if clock, err := time.Parse("3:04:05 PM", text); err == nil {
		forms = append(forms, clock.Format(time.TimeOnly), strings.TrimSuffix(clock.Format(time.TimeOnly), ":00"))
	}
	mark := byte('.')
	if format.DecimalComma != nil && *format.DecimalComma {
		mark = ','
	}
	if number, ok := cells.PlainNumber(text, mark); ok {
		n := jsonvalue.ParseNumber(number)
		switch {
		case HasExponent(text):
			forms = append(forms, cells.WriteOut(n), withExponent(n))
		case len(number) > shownWidth && strings.Contains(number, ".") && strings.HasSuffix(number, "0"):
			// Rounding leaves no such zero, so without it an edited amount could pass for a rounded one.
		case as.IsNumber(), as == definitions.TypeDecimal, mark == ',' && strings.Replace(text, ",", ".", 1) == number:
			forms = append(forms, cells.WriteOut(n))
		}
	}
	if m, ok := cells.ParseMoment(text); ok {
		forms = append(forms, datesOf(m, as, format)...)
	}
	if parts, named := dateParts(text); named {
		forms = append(forms, partsKey(slices.Sorted(slices.Values(parts)), true))
	} else if parts != nil {
		forms = append(forms, partsKey(parts, false))
	}
	return slices.DeleteFunc(forms, func(form string) bool { return form == "" })
}

// beforeMisreading returns the bytes of text in windows-1252, which is what Excel takes UTF-8 for, or "" if it has none.
func beforeMisreading(text string) string {
	var bytes []byte
	for _, c := range text {
		encoded, ok := charmap.Windows1252.EncodeRune(c)
		if !ok && c > 0xff && c>>8 != 0xf1 {
			return ""
		} else if !ok { // one of the five bytes that have no character, which LibreOffice moves to U+F1xx
			encoded = byte(c)
		}
		bytes = append(bytes, encoded)
	}
	return string(bytes)
}

// HasExponent reports whether text is a number with an exponent as spreadsheets write one.
func HasExponent(text string) bool {
	_, isNumber := cells.PlainNumber(strings.Replace(text, ",", ".", 1), '.')
	return isNumber && (strings.Contains(text, "E+") || strings.Contains(text, "E-"))
}

// datesOf returns the readings of a date. Only in a column of text does no flag settle the order.
func datesOf(m cells.Moment, as definitions.Type, format cells.Format) (forms []string) {
	readings := []cells.Moment{m}
	if m.Unordered && format.Dates == cells.MonthFirst {
		readings[0] = m.Swapped()
	} else if m.Unordered && format.Dates == "" && !m.Dotted {
		readings = append(readings, m.Swapped())
	}
	if m.ShortYear {
		for i, reading := range readings {
			readings[i].Year, reading.Year = reading.Year+1900, reading.Year+2000
			readings = append(readings, reading)
		}
	}
	for _, m := range slices.DeleteFunc(readings, func(m cells.Moment) bool { return !m.Exists() }) {
		if m.HasTime && !m.HasSeconds || !m.HasTime && m.ShortYear {
			forms = append(forms, shortened(m))
		}
		if as == definitions.TypeDate && m.Clock == 0 {
			m.HasTime = false
		}
		forms = append(forms, m.String())
	}
	return forms
}
