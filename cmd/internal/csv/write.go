// Package csv reads and writes CSV as spreadsheets do. Unlike encoding/csv, it tells an empty cell from "", keeps the
// line ends within a cell, and lets its caller bound and keep each row's own text.
package csv

import (
	"encoding/json"
	"strings"

	"toolctl/definitions/jsonvalue"
	"toolctl/loaders/source"
)

// guarded are the characters by which a spreadsheet takes a cell for a formula, and the one that prevents that.
const guarded = "=+-@\t\r'"

// AppendRow appends a line that has a cell for each value. Unless raw is set, text that a spreadsheet would run gets
// a ' in front.
func AppendRow(line []byte, values []any, raw bool) []byte {
	for i, value := range values {
		if i > 0 {
			line = append(line, ',')
		}
		switch value := value.(type) {
		case nil, source.Absent:
		case json.Number:
			line = append(line, value...)
		case string:
			if !raw && isGuarded(value) && !isPlainNumber(value) {
				value = "'" + value
			}
			line = appendText(line, value)
		default:
			line = appendText(line, jsonvalue.Encode(value))
		}
	}
	return append(line, '\n')
}

func appendText(line []byte, text string) []byte {
	if !needsQuotes(text) {
		return append(line, text...)
	}
	return append(append(append(line, '"'), strings.ReplaceAll(text, `"`, `""`)...), '"')
}

func needsQuotes(text string) bool {
	if strings.HasPrefix(text, "\uFEFF") { // or at the start of a row it would pass for a byte order mark
		return true
	}
	if len(text) > 32 { // where searching four times is quicker
		return strings.Contains(text, ",") || strings.Contains(text, `"`) || strings.Contains(text, "\n") || strings.Contains(text, "\r")
	}
	for i := range len(text) {
		if c := text[i]; c <= ',' && (c == ',' || c == '"' || c == '\n' || c == '\r') {
			return true
		}
	}
	return text == "" || text == "NULL" || text == `\N` // or they would pass for null
}

func isGuarded(text string) bool { return text != "" && strings.IndexByte(guarded, text[0]) >= 0 }

// isPlainNumber is for text that isGuarded, and so has a sign.
func isPlainNumber(text string) bool {
	whole, fraction, hasPoint := strings.Cut(text[1:], ".")
	return text[0] == '-' && isDigits(whole) && (!hasPoint || isDigits(fraction))
}

func isDigits(text string) bool { return text != "" && strings.Trim(text, "0123456789") == "" }

// Unguard takes off the ' that AppendRow puts in front of a cell.
func Unguard(text string) string {
	if rest, found := strings.CutPrefix(text, "'"); found && isGuarded(rest) {
		return rest
	}
	return text
}
