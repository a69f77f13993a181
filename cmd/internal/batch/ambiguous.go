package batch

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"toolctl/runner"
	"toolctl/runner/columns"
	"unicode/utf8"
)

// ambiguity is a fault of a row that puts the whole file in doubt, until the user gives a flag.
type ambiguity struct {
	flag, message string
}

func (a *ambiguity) Error() string { return a.message }

// CheckUnambiguous reads a file of CSV to its end. It returns a *runner.Refusal that has the first row for each flag that
// the file needs, or that of ReadHeader. It leaves other faults for their rows to meet.
func (in *Input) CheckUnambiguous(options HeaderOptions) error {
	h, err := in.ReadHeader(options)
	if err != nil {
		return err
	}
	var flags, messages []string
	for line := range in.Lines(false) {
		if found := h.findAmbiguity(line); found != nil && !slices.Contains(flags, found.flag) {
			flags, messages = append(flags, found.flag), append(messages, fmt.Sprintf("On line %d, %v.", line.Number, found))
		}
	}
	if messages == nil {
		return nil
	}
	return runner.Refuse(runner.InvalidOption, "The batch can be read in more than one way, so no row was run. %s", strings.Join(messages, " "))
}

func (h *Header) findAmbiguity(line Line) *ambiguity {
	cells, err := h.cells(line)
	if err != nil {
		found, _ := err.(*ambiguity)
		return found
	}
	if bad := h.reader.FindAmbiguous(cells); bad != nil {
		return &ambiguity{bad.Flag, h.describe(bad)}
	}
	return nil
}

// checkText finds what is in doubt before a row is split into cells.
func (h *Header) checkText(row []byte) error {
	if h.options.Decoded && bytes.ContainsRune(row, utf8.RuneError) {
		return &ambiguity{"--encoding", "there are bytes that the encoding given to --encoding does not have. Name the right one"}
	}
	null := h.options.Cells.Null
	fromDatabase := h.options.MayBeEscaped && h.separator == '\t' && null != nil && *null == "NULL"
	if fromDatabase && slices.ContainsFunc([]string{`\\`, `\t`, `\n`, `\0`, "\t\""}, func(mark string) bool { return strings.Contains("\t"+string(row), mark) }) {
		return &ambiguity{"--batch-format", "there is a quote or a backslash, which `mysql --batch` means otherwise than a spreadsheet. " +
			"Give --batch-format=mysql or --batch-format=csv"}
	}
	return nil
}

func (h *Header) describe(bad *columns.CellError) string {
	column, cell := fmt.Sprint("cell ", bad.Column+1), "a value"
	if name := strings.TrimSpace(h.names[bad.Column]); name != "" {
		column = "the column " + name
	}
	if bad.Text != "" {
		cell = asTyped(bad.Text)
	}
	return column + " has " + cell + ", " + bad.Reason
}

// asTyped quotes a cell, with \xNN for each byte that is not UTF-8. It shows a long one from just before the first.
func asTyped(text string) string {
	const before, maxLength = 20, 60
	var shown []string
	firstBad := -1
	for i, c := range text {
		letter := string(c)
		if !strings.HasPrefix(text[i:], letter) {
			if letter = fmt.Sprintf(`\x%02x`, text[i]); firstBad < 0 {
				firstBad = len(shown)
			}
		}
		if shown = append(shown, letter); firstBad >= 0 && len(shown) > firstBad+maxLength {
			break
		}
	}
	if start := firstBad - before; start > 0 {
		shown = append([]string{"…"}, shown[start:]...)
	}
	if len(shown) > maxLength {
		shown = append(shown[:maxLength], "…")
	}
	return "'" + strings.Join(shown, "") + "'"
}
