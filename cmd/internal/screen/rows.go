package screen

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/mattn/go-runewidth"

	"toolctl/definitions/jsonvalue"
	"toolctl/loaders/source"
)

const (
	// minColumnWidth is as narrow as a column is cut before the last ones are left out.
	minColumnWidth = 10
	// maxKeyWidth is that of a UUID. The first column is usually the ID that the next command needs, so up to this it is not cut.
	maxKeyWidth = 36
)

// Rows is a source.RowWriter that keeps rows as text, to print as a table.
type Rows struct {
	// MayTurn has a single row printed as Fields, if it does not fit whole.
	MayTurn bool

	first   jsonvalue.Object
	names   []string
	cells   [][]string
	hasText []bool // for each column; one that has only numbers is set to the right
}

// WriteHeader implements source.RowWriter.
func (r *Rows) WriteHeader(columns []string) error {
	r.names, r.hasText = columns, make([]bool, len(columns))
	return nil
}

// WriteRow implements source.RowWriter. Null is an empty cell.
func (r *Rows) WriteRow(values []any) error {
	cells := make([]string, len(values))
	for i, value := range values {
		if _, absent := value.(source.Absent); !absent {
			if cells[i] = jsonvalue.AsText(value); r.MayTurn && r.cells == nil {
				r.first.Add(r.names[i], value)
			}
		}
		r.hasText[i] = r.hasText[i] || cells[i] != "" && !isNumber(cells[i])
	}
	r.cells = append(r.cells, cells)
	return nil
}

func isNumber(text string) bool {
	return strings.IndexByte("-0123456789", text[0]) >= 0 && json.Valid([]byte(text))
}

// Rows prints aligned columns. On a terminal it cuts the widest to fit, and returns the names of any that still do not.
func (s *Stream) Rows(r *Rows) (leftOut []string) {
	lines := append([][]string{slices.Clone(r.names)}, r.cells...)
	widths := make([]int, len(r.names))
	for _, cells := range lines {
		for i := range cells {
			cells[i] = Line(cells[i])
			widths[i] = max(widths[i], runewidth.StringWidth(cells[i]))
		}
	}
	if terminal := s.Width(); terminal > 0 {
		mayCut := slices.Clone(r.hasText)
		if len(widths) > 0 && widths[0] <= maxKeyWidth {
			mayCut[0] = false
		}
		fitted := fit(widths, mayCut, terminal)
		if r.MayTurn && len(r.cells) == 1 && !slices.Equal(fitted, widths) {
			s.Fields(r.first)
			return nil
		}
		widths = fitted
	}
	out := s.Buffered()
	for n, cells := range lines {
		var line strings.Builder
		for i, width := range widths {
			if r.hasText[i] {
				line.WriteString(runewidth.FillRight(shorten(cells[i], width), width) + gap)
			} else {
				line.WriteString(runewidth.FillLeft(shorten(cells[i], width), width) + gap)
			}
		}
		style := Plain
		if n == 0 {
			style = Heading
		}
		_, _ = out.WriteString(s.Paint(style, strings.TrimRight(line.String(), " ")) + "\n") // the stream keeps its error
	}
	_ = out.Flush()
	return r.names[len(widths):]
}

// fit returns the widths of as many columns as there is room for. It cuts no number, which would then read as another.
func fit(wanted []int, mayCut []bool, room int) []int {
	for count := len(wanted); count > 0; count-- {
		for limit := room; limit >= minColumnWidth; limit-- {
			widths, total := slices.Clone(wanted[:count]), (count-1)*len(gap)
			for i := range widths {
				if mayCut[i] {
					widths[i] = min(widths[i], limit)
				}
				total += widths[i]
			}
			if total <= room {
				return widths
			}
		}
	}
	return []int{room}
}

// MarkdownRows prints a Markdown table.
func (s *Stream) MarkdownRows(r *Rows) {
	lines := append([][]string{slices.Clone(r.names)}, r.cells...)
	for _, cells := range lines {
		for i, cell := range cells {
			if cell != "" && !isNumber(cell) {
				cells[i] = Markdown(cell)
			}
		}
	}
	s.MarkdownTable(lines[0], lines[1:])
}
