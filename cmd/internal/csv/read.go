package csv

import (
	"bytes"
	"errors"
	"fmt"
	"strings"

	"toolctl/validation"
)

// Separators are those that a file may have.
const Separators = ",;\t|"

// Splitter finds where rows end, in constant memory.
type Splitter struct {
	Separators string
	LineEnd    byte
	Spaced     bool // see Parse
	state      state
	spansLines bool // the quoted cell has a line end
}

type state int

const (
	atCellStart state = iota
	inPlainCell
	inQuotes
	afterQuote
)

// Scan takes the next part of the text, which has a line end only at its own end, and reports whether a quote is open.
func (s *Splitter) Scan(part []byte) (open bool) {
	if s.state == atCellStart && bytes.IndexByte(part, '"') < 0 && bytes.HasSuffix(part, []byte{s.LineEnd}) { // as most rows are
		return false
	}
	for _, c := range part {
		switch {
		case s.state == inQuotes && c == '"':
			s.state = afterQuote
		case s.state == inQuotes:
			s.spansLines = s.spansLines || c == s.LineEnd
		case c == '"' && s.state != inPlainCell:
			s.state = inQuotes
		case c == s.LineEnd || strings.IndexByte(s.Separators, c) >= 0:
			s.state, s.spansLines = atCellStart, false
		case s.state == atCellStart && c == ' ' && s.Spaced:
		case s.state == afterQuote && s.spansLines && c != '\r':
			s.state = inQuotes // that quote opens a later row's cell, whose own lines must not pass for rows
		default:
			s.state = inPlainCell
		}
	}
	return s.state == inQuotes
}

// Parse returns the cells of one row, which need not be UTF-8. With spaced, a space after a separator is part of that.
// Its errors never quote the text, which may hold a secret.
func Parse(row string, separator byte, spaced bool) (cells []validation.Cell, err error) {
	rest := strings.TrimRight(strings.TrimSuffix(row, "\n"), "\r")
	cells = make([]validation.Cell, 0, min(strings.Count(rest, string(separator))+1, maxCells))
	for more := true; more; {
		var cell validation.Cell
		if spaced && len(cells) > 0 {
			rest = strings.TrimPrefix(rest, " ")
		}
		if quoted, isQuoted := strings.CutPrefix(rest, `"`); isQuoted {
			cell.Quoted = true
			cell.Text, rest, more, err = cutQuoted(quoted, separator)
		} else {
			cell.Text, rest, more = strings.Cut(rest, string(separator))
			cell.Null, err = cell.Text == "", checkPlain(cell.Text, separator)
		}
		if err == errMixedLineEnds {
			return nil, err
		} else if err != nil {
			return nil, fmt.Errorf("cell %d %w", len(cells)+1, err)
		}
		if len(cells) == maxCells {
			return nil, fmt.Errorf("it has more than %d cells", maxCells)
		}
		cells = append(cells, cell)
	}
	return cells, nil
}

// maxCells is as wide as a spreadsheet gets.
const maxCells = 16384

type parseError string

func (e parseError) Error() string { return string(e) }

const errMixedLineEnds parseError = "a line in it ends otherwise than the file's first line; save the file with one kind of line ending, and put quotes around a cell that holds one"

func cutQuoted(text string, separator byte) (cell, rest string, more bool, err error) {
	end := 0
	for {
		i := strings.IndexByte(text[end:], '"')
		if i < 0 {
			return "", "", false, errors.New(`opens a quote that is never closed; end the cell with ", and write one within it as ""`)
		}
		end += i
		if !strings.HasPrefix(text[end+1:], `"`) {
			break
		}
		end += len(`""`)
	}
	cell, rest = strings.ReplaceAll(text[:end], `""`, `"`), text[end+1:]
	switch {
	case rest == "":
		return cell, "", false, nil
	case rest[0] == separator:
		return cell, rest[1:], true, nil
	case rest[0] == '\r':
		return "", "", false, errMixedLineEnds
	}
	return "", "", false, errors.New(`goes on after its closing quote; end the cell with ", and write one within it as ""`)
}

// checkPlain lets a quote pass, as in 6" nail. One that follows only spaces may be meant to open the cell, unless that
// stands between tabs, where files seldom quote their cells.
func checkPlain(cell string, separator byte) error {
	switch {
	case strings.IndexByte(cell, '\r') >= 0, strings.IndexByte(cell, '\n') >= 0:
		return errMixedLineEnds
	case strings.HasPrefix(strings.TrimLeft(cell, " "), `"`) && separator != '\t':
		return errors.New(`has a space before its opening quote; take the space out, or put the whole cell in quotes and write one within it as ""`)
	}
	return nil
}

// ParseEscaped returns the cells of a row that `mysql --batch` printed. It has no quotes, and no empty cell is null.
func ParseEscaped(row string) (cells []validation.Cell) {
	for text := range strings.SplitSeq(row, "\t") {
		cell := validation.Cell{Text: text}
		if strings.Contains(text, `\`) && text != `\N` {
			cell.Text, cell.Quoted = strings.NewReplacer(`\\`, `\`, `\t`, "\t", `\n`, "\n", `\0`, "\x00").Replace(text), true
		}
		if cells = append(cells, cell); len(cells) > maxCells {
			break
		}
	}
	return cells
}

// IsBlank reports whether a row has only empty cells. A lone "" is a value.
func IsBlank(row []byte, separator byte) bool {
	count, quoted := 0, false
	for cell := range bytes.SplitSeq(bytes.TrimSpace(row), []byte{separator}) {
		if cell = bytes.TrimPrefix(cell, []byte(" ")); len(cell) > 0 && string(cell) != `""` {
			return false
		}
		count, quoted = count+1, len(cell) > 0
	}
	return count > 1 || !quoted
}
