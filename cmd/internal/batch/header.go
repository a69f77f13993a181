package batch

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"toolctl/cmd/internal/csv"
	"toolctl/definitions"
	"toolctl/definitions/suggest"
	"toolctl/runner"
	"toolctl/runner/columns"
	"toolctl/validation"
)

// maxTitles is how many rows may stand above the header.
const maxTitles = 5

// HeaderOptions say how the header of a CSV file is read.
type HeaderOptions struct {
	Columns       *columns.Columns
	Mappings      []Mapping
	Cells         columns.Format
	IgnoreUnknown bool
	Escaped       bool // it is the output of `mysql --batch`
	MayBeEscaped  bool // the user has not said either way
	Decoded       bool // it has been turned into UTF-8 from an encoding that the user named
	Raw           bool // no ' is taken off a cell
	HasSecrets    bool // so no cell is quoted back, in case the file has no header
}

// Mapping is one --column. An empty Input skips the column.
type Mapping struct {
	Header, Input string
}

// Header is the row that names the columns.
type Header struct {
	Line
	Titles []int // the lines above it that were skipped

	options   HeaderOptions
	separator byte
	spaced    bool   // a space follows each separator
	declared  []byte // the line sep=X, if the file starts with one
	names     []string
	known     int // how many of them name an input
	reader    *columns.Reader
}

// ReadHeader reads up to the first row of values. The error is a *runner.Refusal.
func (in *Input) ReadHeader(options HeaderOptions) (*Header, error) {
	separators := "\t"
	if !options.Escaped {
		separators, in.splitter.Separators = csv.Separators, csv.Separators
		in.findLineEnd()
	}
	var above []Line
	var declared []byte
	var h *Header
	for h == nil && len(above) <= maxTitles {
		line, err := in.readLine()
		if err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, bufio.ErrBufferFull) {
			return nil, runner.Refuse(runner.InvalidOption, "The batch cannot be read: %w.", definitions.WithoutPath(err))
		} else if line.tooLong {
			return nil, cannotRead(line, errRowTooLong)
		}
		if separator, ok := declaredSeparator(line); ok && !options.Escaped {
			separators, in.splitter.Separators, declared = separator, separator, line.Text
			continue
		}
		candidate := options.guessSeparator(line, separators)
		switch filled := countFilled(line, candidate.separator); {
		case candidate.known > 0:
			h = candidate
		case filled != 0:
			above = append(above, line)
		}
		if err != nil || len(above) > 0 && !slices.ContainsFunc([]byte(separators), func(s byte) bool { return isTitle(above[len(above)-1], s) }) {
			break
		}
	}
	if len(above) > 0 && (h == nil || len(h.names) < 2 || slices.ContainsFunc(above, func(line Line) bool { return !isTitle(line, h.separator) })) {
		h, above = options.guessSeparator(likeliestHeader(above, options, separators), separators), nil
	}
	if h == nil {
		return nil, runner.Refuse(runner.InvalidOption, "The batch is empty, and has not even a header. Check the command that exported it.")
	}
	for _, title := range above {
		h.Titles = append(h.Titles, title.Number)
	}
	h.declared, in.separator, in.escaped = declared, h.separator, options.Escaped
	if !options.Escaped {
		in.splitter.Separators, in.splitter.Spaced = string(h.separator), h.spaced
	}
	return h, h.resolve()
}

// declaredSeparator reads the first line by which a file tells Excel its separator.
func declaredSeparator(line Line) (separator string, ok bool) {
	text := strings.Trim(string(line.Text), "\"\r\n")
	separator, ok = strings.CutPrefix(text, "sep=")
	return separator, ok && line.Number == 1 && len(separator) == 1 && separator[0] < utf8.RuneSelf && separator[0] > 0
}

// likeliestHeader picks the row to blame where none has a known name: the first that has several cells.
func likeliestHeader(lines []Line, options HeaderOptions, separators string) Line {
	for _, line := range lines {
		if countFilled(line, options.guessSeparator(line, separators).separator) > 1 {
			return line
		}
	}
	return lines[0]
}

func isTitle(line Line, separator byte) bool { return countFilled(line, separator) == 1 }

// countFilled returns -1 for a row that is malformed.
func countFilled(line Line, separator byte) (filled int) {
	cells, err := csv.Parse(string(line.Text), separator, true)
	if err != nil {
		return -1
	}
	for _, cell := range cells {
		if strings.TrimSpace(cell.Text) != "" {
			filled++
		}
	}
	return filled
}

// guessSeparator reads a line as the header, with the separator that gives the most known names, and then the most cells.
func (o HeaderOptions) guessSeparator(line Line, separators string) (best *Header) {
	for _, separator := range []byte(separators) {
		h := &Header{Line: line, options: o, separator: separator}
		count := bytes.Count(line.Text, []byte{separator})
		h.spaced = count > 0 && bytes.Count(line.Text, []byte{separator, ' '}) == count
		cells, _ := h.parse(line.Text)
		for _, cell := range cells {
			h.names = append(h.names, cell.Text)
		}
		h.known = h.countKnown()
		if best == nil || cmp.Or(h.known-best.known, len(h.names)-len(best.names)) > 0 {
			best = h
		}
	}
	return best
}

func (h *Header) parse(text []byte) ([]validation.Cell, error) {
	if h.options.Escaped {
		row := strings.TrimSuffix(string(text), "\n")
		if bytes.HasSuffix(h.Text, []byte("\r\n")) { // or else a CR is part of the last cell
			row = strings.TrimSuffix(row, "\r")
		}
		return csv.ParseEscaped(row), nil
	}
	cells, err := csv.Parse(string(text), h.separator, h.spaced)
	for i := 0; i < len(cells) && !h.options.Raw; i++ {
		cells[i].Text = csv.Unguard(cells[i].Text)
	}
	return cells, err
}

func (h *Header) countKnown() (count int) {
	for _, name := range h.names {
		if _, found := h.options.Columns.Find(name); found || h.mapping(name) != nil {
			count++
		}
	}
	return count
}

// mapping prefers the exact spelling, and then the last.
func (h *Header) mapping(name string) (found *Mapping) {
	loosely := func(name string) string { return strings.ReplaceAll(strings.TrimSpace(name), " ", "_") }
	for i, m := range h.options.Mappings {
		namesAnother := slices.Contains(h.names, m.Header)
		if m.Header == name || !namesAnother && strings.EqualFold(loosely(m.Header), loosely(name)) {
			found = &h.options.Mappings[i]
		}
	}
	return found
}

// resolve finds the input that each column is for.
func (h *Header) resolve() (err error) {
	if _, err := h.parse(h.Text); err != nil {
		return cannotRead(h.Line, err)
	} else if bytes.IndexByte(h.Text, 0) >= 0 {
		return cannotRead(h.Line, errors.New("it is not UTF-8 text; save it as CSV in UTF-8, or name its encoding, as in --encoding=utf-16le"))
	} else if i := slices.IndexFunc(h.names, func(name string) bool { return !utf8.ValidString(name) }); i >= 0 {
		cell := "a value"
		if !h.options.HasSecrets {
			cell = asTyped(h.names[i])
		}
		return cannotRead(h.Line, fmt.Errorf("cell %d has %s, %s", i+1, cell, columns.NotUTF8))
	}
	paths := make([]validation.Path, len(h.names))
	for i := range paths {
		if paths[i], err = h.inputOf(i); err != nil {
			return err
		}
		if first := slices.IndexFunc(paths[:i], func(other validation.Path) bool { return slices.Equal(other, paths[i]) }); first >= 0 && paths[i] != nil {
			return runner.Refuse(runner.InvalidOption, "The header on line %d gives %s twice, in columns %d and %d. Remove or rename one.", h.Number, paths[i], first+1, i+1)
		}
	}
	for _, m := range h.options.Mappings {
		if !slices.ContainsFunc(h.names, func(name string) bool { return h.mapping(name) != nil && h.mapping(name).Header == m.Header }) {
			return runner.Refuse(runner.InvalidOption, "--column names the header %s, which is not on line %d. %s",
				validation.Brief(m.Header), h.Number, suggest.Sentence(m.Header, h.names))
		}
	}
	if h.reader, err = h.options.Columns.Reader(paths, h.options.Cells); err != nil {
		return runner.Refuse(runner.InvalidOption, "%w", err)
	}
	return nil
}

func (h *Header) inputOf(position int) (validation.Path, error) {
	name, known := h.names[position], h.options.Columns
	if m := h.mapping(name); m != nil {
		path, found := known.FindInput(m.Input)
		if !found && m.Input != "" {
			return nil, runner.Refuse(runner.InvalidOption, "--column names the input %s, which the tool does not have. %s",
				validation.Brief(m.Input), suggest.Sentence(m.Input, known.Names()))
		}
		return path, nil
	}
	path, found := known.Find(name)
	noneKnown := h.known == 0
	if found || strings.TrimSpace(name) == "" || h.options.IgnoreUnknown && !noneKnown {
		return path, nil
	}
	which := validation.Brief(name)
	if h.options.HasSecrets && noneKnown {
		which = "its first cell"
	}
	advice := suggest.Sentence(strings.TrimSpace(name), known.Names())
	if known.IsHidden(name) {
		advice = "To write that column, take it out of `hidden` in the type's file."
	}
	refusal := runner.Refuse(runner.InvalidOption, "The header on line %d has %s, which names no input. %s", h.Number, which, advice)
	refusal.Hint = "Map a column with --column 'HEADER=INPUT', skip it with --column 'HEADER=', or skip all that are unknown with --ignore-unknown."
	if noneKnown {
		refusal.Hint = "The first row must name the columns, with commas, semicolons, tabs or bars between them. Map one with --column 'HEADER=INPUT'."
	}
	return nil, refusal
}
