// Package batch reads the file of a batch, in bounded memory: its lines of JSON, or its header and rows of CSV.
package batch

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"io"
	"iter"

	"golang.org/x/text/encoding"

	"toolctl/cmd/internal/csv"
	"toolctl/definitions"
)

// Line is one line of a batch that is not blank. A row of CSV is one, however many lines of the file it takes.
type Line struct {
	Number int    // where it starts, from 1
	Text   []byte // with its line ending

	tooLong  bool
	end      byte   // that of the file's lines
	overflow *Spool // the rest of a line that is too long to hold, if it must be kept
}

// TooLong reports whether the line is past the limit, so that Text is only its start.
func (l Line) TooLong() bool { return l.tooLong }

const bufferSize = 64 << 10

// Input is the text of a batch, from some line on.
type Input struct {
	reader    *bufio.Reader
	number    int          // of the next line
	splitter  csv.Splitter // with no separators where no quote can hold a line end
	separator byte         // that of a table, once its header has been read
	escaped   bool         // it is the output of `mysql --batch`, where a row of empty cells is one of empty texts
}

// NewInput reads JSON Lines, or else CSV once ReadHeader has.
func NewInput(text io.Reader, from encoding.Encoding) *Input {
	return &Input{reader: bufio.NewReaderSize(definitions.Decoded(text, from), bufferSize), number: 1, splitter: csv.Splitter{LineEnd: '\n'}}
}

// StartsAsJSON reports whether the text, before any of it has been read, starts with an object or a list of them.
func (in *Input) StartsAsJSON() bool {
	start, _ := in.reader.Peek(bufferSize)
	start = bytes.TrimLeft(start, "[ \t\r\n")
	return bytes.HasPrefix(start, []byte("{"))
}

// findLineEnd has lines end with CR if the first does, outside quotes. It waits for no more text than it needs.
func (in *Input) findLineEnd() {
	quoted, afterCR := false, false
	for size := 1; ; size++ {
		start, err := in.reader.Peek(size)
		switch {
		case err != nil && !afterCR, err == nil && start[size-1] == '\n' && !quoted:
			return
		case err != nil, afterCR && start[size-1] != '\r':
			in.splitter.LineEnd = '\r'
			return
		}
		quoted, afterCR = quoted != (start[size-1] == '"'), !quoted && start[size-1] == '\r'
	}
}

// readPart returns the next piece of a line, with bufio.ErrBufferFull if more of it is left.
func (in *Input) readPart() ([]byte, error) {
	part, err := in.reader.ReadSlice(in.splitter.LineEnd)
	if err == nil {
		in.number++
	}
	if in.splitter.Separators != "" && in.splitter.Scan(part) && err == nil {
		err = bufio.ErrBufferFull
	}
	return part, err
}

// readLine takes a line up to its end or the limit. It returns bufio.ErrBufferFull if more of it is left.
func (in *Input) readLine() (line Line, err error) {
	line.Number, line.end = in.number, in.splitter.LineEnd
	for err = bufio.ErrBufferFull; errors.Is(err, bufio.ErrBufferFull) && !line.tooLong; {
		var part []byte
		part, err = in.readPart()
		line.Text = append(line.Text, part...)
		content := bytes.TrimSuffix(bytes.TrimSuffix(line.Text, []byte("\n")), []byte("\r"))
		line.tooLong = len(content) > definitions.MaxInputBytes
	}
	return line, err
}

// Lines yields each line that is not blank. One that is too long is yielded without waiting for its end, which may never
// come, unless it must be kept whole.
func (in *Input) Lines(keepWhole bool) iter.Seq2[Line, error] {
	return func(yield func(Line, error) bool) {
		var line Line
		var err error
		for err == nil {
			line, err = in.readLine()
			for keepWhole && errors.Is(err, bufio.ErrBufferFull) {
				var part []byte
				part, err = in.readPart()
				err = cmp.Or(line.spill(part), err)
			}
			isRead := err == nil || errors.Is(err, io.EOF) || errors.Is(err, bufio.ErrBufferFull)
			if isRead && !in.isBlank(line) && !yield(line, nil) {
				return
			}
			for errors.Is(err, bufio.ErrBufferFull) {
				_, err = in.readPart()
			}
		}
		if !errors.Is(err, io.EOF) {
			yield(Line{}, err)
		}
	}
}

func (in *Input) isBlank(line Line) bool {
	if in.escaped {
		return len(line.Text) == 0
	} else if in.separator != 0 {
		return !line.tooLong && csv.IsBlank(line.Text, in.separator)
	}
	return !line.tooLong && len(bytes.TrimSpace(line.Text)) == 0
}

func (l *Line) spill(part []byte) (err error) {
	if l.overflow == nil {
		if l.overflow, err = NewSpool(); err != nil {
			return err
		}
	}
	_, err = l.overflow.Write(part)
	return err
}

// WriteTo copies the line as it was, and ends it if the input did not.
func (l *Line) WriteTo(out io.Writer) (int64, error) {
	text, last := io.Reader(bytes.NewReader(l.Text)), []byte{l.Text[len(l.Text)-1]}
	if l.overflow != nil {
		defer l.overflow.Close()
		text = io.MultiReader(text, l.overflow.Reader())
		_, _ = l.overflow.ReadAt(last, l.overflow.Size()-1) // it may be empty
	}
	if last[0] != l.end {
		text = io.MultiReader(text, bytes.NewReader([]byte{l.end}))
	}
	return io.Copy(out, text)
}
