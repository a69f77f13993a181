package revision

import (
	"fmt"
	"strconv"
	"strings"
	"time"
	"toolctl/definitions/jsonvalue"
	"toolctl/runner/internal/cells"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
)

// The digits that spreadsheets keep, and the characters that Excel shows and so saves.
const keptDigits, shownWidth = 15, 11

// savedForms passes on each form that a spreadsheet may save a cell in, and that originals cannot trace back.
func savedForms(text string, add func(form string)) {
	if isSafe(text) {
		return
	}
	if whole, fraction, _ := strings.Cut(text, "."); len(text) <= shownWidth && cells.IsPlainInteger(whole) && cells.IsDigits(fraction) { // a price
		add(strings.TrimSuffix(strings.TrimRight(text, "0"), "."))
		return
	}
	number := text
	if within, bracketed := strings.CutPrefix(text, "("); bracketed && strings.HasSuffix(text, ")") { // as accountants write it
		number = "-" + within[:len(within)-1]
	}
	if whole, fraction, _ := strings.Cut(text, ","); strings.HasSuffix(fraction, "0") && strings.Trim(whole+fraction, "0123456789") == "" {
		add(strings.TrimSuffix(strings.TrimRight(text, "0"), ",")) // a composite ID, where the comma marks decimals
	}
	if plain, ok := cells.PlainNumber(number, '.'); ok && text[0] != '+' { // which an export guards as text
		savedNumbers(jsonvalue.ParseNumber(plain), strings.Contains(plain, "e"), add)
		return
	}
	if strings.EqualFold(text, "true") && text != "true" || strings.EqualFold(text, "false") && text != "false" {
		add(strings.ToUpper(text))
	}
	add(withPlainLineEnds(text))
	add(strings.Map(func(c rune) rune { // as it is saved in the usual code page
		if _, encodable := charmap.Windows1252.EncodeRune(c); !encodable {
			return '?'
		}
		return c
	}, text))
	savedDates(text, add)
}

// isSafe quickly finds most of the cells that no spreadsheet changes, as an export has millions.
func isSafe(text string) bool {
	digits, letters := 0, 0
	for i := range len(text) {
		switch c := text[i]; {
		case c >= utf8.RuneSelf || c == '\r':
			return false
		case c >= '0' && c <= '9':
			digits++
		case c >= 'A':
			letters++
		}
	}
	switch {
	case digits == len(text):
		return text == "" || digits <= shownWidth && cells.IsPlainInteger(text)
	case digits == 0:
		return !strings.EqualFold(text, "true") && !strings.EqualFold(text, "false")
	case len(text) == len(time.DateOnly) && digits == 8 && text[4] == '-' && text[7] == '-':
		return true
	}
	return letters > len("September") || letters > 1 && cells.MonthNumber(firstLetters(text)) == 0 || text[len(text)-1] == 'Z'
}

func firstLetters(text string) string {
	start := 0
	for start < len(text) && text[start] < 'A' {
		start++
	}
	end := start
	for end < len(text) && text[end] >= 'A' {
		end++
	}
	return text[start:end]
}

func savedNumbers(n jsonvalue.Number, hadExponent bool, add func(form string)) {
	exact := cells.WriteOut(n)
	add(exact)
	if len(n.Digits) > keptDigits {
		add(cells.WriteOut(rounded(n, keptDigits)))
		add(cells.WriteOut(jsonvalue.Number{Negative: n.Negative, Digits: strings.TrimRight(n.Digits[:keptDigits], "0"), Power: n.Power}))
	}
	if len(strings.TrimPrefix(exact, "-")) <= shownWidth && !hadExponent {
		return
	}
	if decimals := max(shownWidth-1-max(n.Power, 1), 0); n.Power > -4 && n.Power <= shownWidth {
		add(cells.WriteOut(rounded(n, n.Power+decimals)))
	}
	add(withExponent(rounded(n, 6))) // the formats General and Scientific
	add(withExponent(rounded(n, 3)))
}

func rounded(n jsonvalue.Number, digits int) jsonvalue.Number {
	if len(n.Digits) <= digits {
		return n
	}
	kept := n.Digits[:digits]
	if n.Digits[digits] < '5' {
		n.Digits = strings.TrimRight(kept, "0")
	} else if kept = strings.TrimRight(kept, "9"); kept == "" {
		n.Digits, n.Power = "1", n.Power+1
	} else {
		n.Digits = kept[:len(kept)-1] + string(kept[len(kept)-1]+1)
	}
	return n
}

// withExponent is the form for which only a cell with an exponent passes.
func withExponent(n jsonvalue.Number) string { return fmt.Sprint("\x00", n) }

func savedDates(text string, add func(form string)) {
	if m, ok := cells.ParseMoment(text); ok && !m.Unordered && !m.ShortYear && m.Offset == nil && m.Exists() {
		if strings.HasPrefix(text, strconv.Itoa(m.Year)) { // any other is only ever shortened
			add(m.String())
		}
		if !strings.Contains(text, "T") { // which Excel leaves as text
			add(shortened(m))
		}
		for _, clock := range []time.Duration{m.Clock.Truncate(time.Millisecond), m.Clock.Round(time.Millisecond)} {
			if clock != m.Clock {
				inMilliseconds := m
				inMilliseconds.Clock = clock
				add(inMilliseconds.String())
			}
		}
		return
	}
	parts, _ := dateParts(text)
	if len(parts) < 2 || parts[0] > 99 { // such as a telephone number
		return
	}
	if len(parts) == 2 { // 1-2 becomes 2-Jan
		add(partsKey([]int{min(parts[0]%100, parts[1]%100), max(parts[0]%100, parts[1]%100)}, true))
	}
	if len(parts) == 3 || strings.Contains(text, ":") { // 03/04/2024 becomes 3/4/24, and 09:05 9:05
		add(partsKey(parts, false))
		parts[len(parts)-1] %= 100
		add(partsKey(parts, false))
	}
}

// shortened is the form for which only a time with no seconds passes, or a date with no century.
func shortened(m cells.Moment) string {
	m.Clock = m.Clock.Truncate(time.Minute)
	return "\x00" + m.String()
}

// dateParts returns the two or three numbers in text that a spreadsheet may take for a date or a time, such as 1/2 or
// MARCH1. Named says that there are two, of which one is a month's name.
func dateParts(text string) (parts []int, named bool) {
	if word := firstLetters(text); word != "" {
		month := cells.MonthNumber(word)
		number, err := strconv.ParseUint(strings.Trim(strings.Replace(text, word, "", 1), "- "), 10, 16)
		if err != nil || month == 0 {
			return nil, false
		}
		return []int{month, int(number)}, true
	}
	for part := range strings.SplitSeq(strings.ReplaceAll(strings.ReplaceAll(text, "-", "/"), ":", "/"), "/") {
		number, err := strconv.ParseUint(part, 10, 16)
		if err != nil || len(part) > 4 || len(parts) == 3 {
			return nil, false
		}
		parts = append(parts, int(number))
	}
	return parts, false
}

func partsKey(parts []int, named bool) string { return fmt.Sprint("\x00", named, parts) }

func withPlainLineEnds(text string) string {
	return strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n")
}
