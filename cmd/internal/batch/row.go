package batch

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"toolctl/definitions/jsonvalue"
	"toolctl/definitions/plural"
	"toolctl/runner"
	"toolctl/runner/columns"
	"toolctl/validation"
)

// RowPrefix starts the message for a row that cannot be read, which says where that is.
const RowPrefix = "The row on line"

const errRowTooLong jsonvalue.LimitError = "it is longer than the limit of 16 MiB, as when a quote is never closed; the lines within that quote are not run"

// Arguments returns the cells of a row. The error is a *runner.Refusal.
func (h *Header) Arguments(line Line) (arguments []validation.Argument, err error) {
	cells, err := h.cells(line)
	if err == nil {
		arguments, err = h.reader.Arguments(cells)
	}
	if bad, isCell := err.(*columns.CellError); isCell {
		err = errors.New(h.describe(bad))
	}
	if err != nil {
		return nil, cannotRead(line, err)
	}
	return arguments, nil
}

func (h *Header) cells(line Line) ([]validation.Cell, error) {
	if line.tooLong {
		return nil, errRowTooLong
	}
	if err := h.checkText(line.Text); err != nil {
		return nil, err
	}
	text := line.Text
	if !h.reader.HasRevisions() { // where files have been joined; in an export that mark is a cell's own
		text = bytes.TrimPrefix(text, []byte("\uFEFF"))
	}
	cells, err := h.parse(text)
	if err != nil {
		return nil, err
	}
	return cells, h.check(cells)
}

func (h *Header) check(cells []validation.Cell) error {
	counts := func() string {
		return fmt.Sprintf("it has %s, and the header has %d", plural.Count(len(cells), "cell"), len(h.names))
	}
	switch {
	case len(cells) > len(h.names):
		return fmt.Errorf("%s; put quotes around a cell that holds %q", counts(), h.separator)
	case len(cells) < len(h.names):
		return fmt.Errorf("%s; give every column a cell, even an empty one, with %q between them", counts(), h.separator)
	case slices.EqualFunc(cells, h.names, func(cell validation.Cell, name string) bool { return cell.Text == name }):
		return fmt.Errorf("it repeats the header of line %d; remove it", h.Number)
	case !h.options.Escaped && isTotal(cells):
		return errors.New("it looks like a spreadsheet's row of totals; remove it, or put quotes around its word if it is data")
	}
	for i, cell := range cells {
		if cell.Text != "" && strings.TrimSpace(h.names[i]) == "" && !h.options.IgnoreUnknown && h.mapping("") == nil {
			return fmt.Errorf("cell %d has a value, and its column has no name; name it in the header, or add --ignore-unknown", i+1)
		}
	}
	return nil
}

// isTotal reports whether a row starts with the word Total, and has only numbers after that.
func isTotal(cells []validation.Cell) bool {
	first := slices.IndexFunc(cells, func(cell validation.Cell) bool { return !cell.Null })
	isWord := func(word string) bool { return strings.EqualFold(word, strings.TrimSuffix(cells[first].Text, ":")) }
	if first < 0 || cells[first].Quoted || !slices.ContainsFunc([]string{"total", "totals", "grand total"}, isWord) {
		return false
	}
	var rest strings.Builder
	for _, cell := range cells[first+1:] {
		rest.WriteString(cell.Text)
	}
	return rest.Len() > 0 && strings.Trim(rest.String(), "0123456789.,- ") == ""
}

func cannotRead(line Line, err error) error {
	if more := bytes.Count(bytes.TrimRight(line.Text, "\r\n"), []byte{line.end}); more > 0 && !line.tooLong {
		return runner.Refuse(runner.InvalidOption, RowPrefix+"s %d to %d cannot be read: %w.", line.Number, line.Number+more, err)
	}
	return runner.Refuse(runner.InvalidOption, RowPrefix+" %d cannot be read: %w.", line.Number, err)
}

// CopyTo writes the header as it was. Text that was decoded is marked as UTF-8, so that the same flags read it again.
func (h *Header) CopyTo(to io.Writer) error {
	var start []byte
	if h.options.Decoded {
		start = []byte("\uFEFF")
	}
	header := h.Line
	header.Text = slices.Concat(start, h.declared, h.Text)
	_, err := header.WriteTo(to)
	return err
}
