package batch

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"io"
	"slices"
	"strings"

	"toolctl/cmd/internal/csv"
	"toolctl/definitions"
	"toolctl/runner"
	"toolctl/validation"
)

// maxTitles is how many rows may stand above the header.
const maxTitles = 5

// HeaderOptions say how the header of a CSV file is read.
type HeaderOptions struct {
	Columns       *runner.Columns
	Mappings      []Mapping
	IgnoreUnknown bool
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
	names     []string
	known     int // how many of them name an input
	arguments func([]validation.Argument, []validation.Cell) []validation.Argument
}

// ReadHeader reads up to the first row of values. It returns nil for a file that has no rows at all. The error is a
// *runner.Refusal.
func (in *Input) ReadHeader(options HeaderOptions) (*Header, error) {
	in.splitter.Separators = csv.Separators
	var above []Line
	var h *Header
	for h == nil && len(above) <= maxTitles {
		line, err := in.readLine()
		if err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, bufio.ErrBufferFull) {
			return nil, runner.Refuse(runner.InvalidOption, "The batch cannot be read: %w.", definitions.WithoutPath(err))
		} else if line.tooLong {
			return nil, cannotRead(line, errRowTooLong)
		}
		candidate := options.guessSeparator(line)
		switch filled := countFilled(line, candidate.separator); {
		case candidate.known > 0:
			h = candidate
		case filled != 0:
			above = append(above, line)
		}
		if err != nil || len(above) > 0 && !slices.ContainsFunc([]byte(csv.Separators), func(s byte) bool { return isTitle(above[len(above)-1], s) }) {
			break
		}
	}
	if len(above) > 0 && (h == nil || len(h.names) < 2 || slices.ContainsFunc(above, func(line Line) bool { return !isTitle(line, h.separator) })) {
		h, above = options.guessSeparator(likeliestHeader(above, options)), nil
	}
	if h == nil {
		return nil, nil
	}
	for _, title := range above {
		h.Titles = append(h.Titles, title.Number)
	}
	in.splitter.Separators = string(h.separator)
	return h, h.resolve()
}

// likeliestHeader picks the row to blame where none has a known name: the first that has several cells.
func likeliestHeader(lines []Line, options HeaderOptions) Line {
	for _, line := range lines {
		if countFilled(line, options.guessSeparator(line).separator) > 1 {
			return line
		}
	}
	return lines[0]
}

func isTitle(line Line, separator byte) bool { return countFilled(line, separator) == 1 }

// countFilled returns -1 for a row that is malformed.
func countFilled(line Line, separator byte) (filled int) {
	cells, err := csv.Parse(string(line.Text), separator)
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
func (o HeaderOptions) guessSeparator(line Line) (best *Header) {
	for _, separator := range []byte(csv.Separators) {
		h := &Header{Line: line, options: o, separator: separator}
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
	cells, err := csv.Parse(string(text), h.separator)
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
		return cannotRead(h.Line, definitions.ErrNotUTF8)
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
				validation.Brief(m.Header), h.Number, definitions.Suggest(m.Header, h.names))
		}
	}
	h.arguments, err = h.options.Columns.Reader(paths)
	return err
}

func (h *Header) inputOf(position int) (validation.Path, error) {
	name, columns := h.names[position], h.options.Columns
	if m := h.mapping(name); m != nil {
		path, found := columns.FindInput(m.Input)
		if !found && m.Input != "" {
			return nil, runner.Refuse(runner.InvalidOption, "--column names the input %s, which the tool does not have. %s",
				validation.Brief(m.Input), definitions.Suggest(m.Input, columns.Names()))
		}
		return path, nil
	}
	path, found := columns.Find(name)
	noneKnown := h.known == 0
	if found || strings.TrimSpace(name) == "" || h.options.IgnoreUnknown && !noneKnown {
		return path, nil
	}
	which := validation.Brief(name)
	if h.options.HasSecrets && noneKnown {
		which = "its first cell"
	}
	refusal := runner.Refuse(runner.InvalidOption, "The header on line %d has %s, which names no input. %s",
		h.Number, which, definitions.Suggest(strings.TrimSpace(name), columns.Names()))
	refusal.Hint = "Map a column with --column 'HEADER=INPUT', skip it with --column 'HEADER=', or skip all that are unknown with --ignore-unknown."
	if noneKnown {
		refusal.Hint = "The first row must name the columns, with commas, semicolons or tabs between them. Map one with --column 'HEADER=INPUT'."
	}
	return nil, refusal
}
