package screen

import (
	"strings"

	"github.com/mattn/go-runewidth"
)

const (
	gap          = "  "
	detailIndent = "      "
)

// Table prints rows of any text in aligned columns, the first as names. On a terminal the last column is cut to fit.
func (s *Stream) Table(heading []string, rows [][]string) {
	rows = append([][]string{heading}, rows...)
	last := len(heading) - 1
	widths := make([]int, last)
	for _, row := range rows {
		for i := range row {
			row[i] = Line(row[i])
			if i < last {
				widths[i] = max(widths[i], runewidth.StringWidth(row[i]))
			}
		}
	}
	terminal := s.Width()
	room := terminal
	for _, width := range widths {
		room -= width + len(gap)
	}

	const minLastWidth = 12
	var text strings.Builder
	for n, row := range rows {
		var line string
		for i, cell := range row[:last] {
			padding := strings.Repeat(" ", widths[i]-runewidth.StringWidth(cell)) + gap
			if i == 0 && n > 0 {
				cell = s.Paint(Name, cell)
			}
			line += cell + padding
		}
		if terminal == 0 {
			line += row[last]
		} else if room >= minLastWidth {
			line += runewidth.Truncate(row[last], room, "…")
		}
		line = strings.TrimRight(line, " ")
		if n == 0 {
			line = s.Paint(Heading, line)
		}
		text.WriteString(line + "\n")
	}
	s.Println(strings.TrimSuffix(text.String(), "\n"))
}

// Paragraph prints any text, wrapped at spaces to fit a terminal.
func (s *Stream) Paragraph(text string) { s.Println(s.wrap(text, 0, "")) }

// Entry prints a name with its summary, and any details below them.
func (s *Stream) Entry(name, summary, details string) {
	name = gap + Line(name) + gap
	s.Println(s.Paint(Name, name) + s.wrap(summary, runewidth.StringWidth(name), detailIndent))
	if details != "" {
		s.Indented(Faint, details)
	}
}

// Indented prints any text as the details of the line above it.
func (s *Stream) Indented(style Style, text string) {
	s.Println(detailIndent + s.Paint(style, s.wrap(text, len(detailIndent), detailIndent)))
}

// wrap escapes text that starts at a column, and indents each of its lines after the first.
func (s *Stream) wrap(text string, column int, indent string) string {
	terminal := s.Width()
	var lines []string
	for line := range strings.SplitSeq(Lines(text), "\n") {
		filled := ""
		for word := range strings.SplitAfterSeq(line, " ") {
			if terminal > 0 && filled != "" && column+runewidth.StringWidth(filled+strings.TrimRight(word, " ")) > terminal {
				lines, filled, column = append(lines, strings.TrimRight(filled, " ")), "", len(indent)
			}
			filled += word
		}
		lines, column = append(lines, filled), len(indent)
	}
	return strings.Join(lines, "\n"+indent)
}
