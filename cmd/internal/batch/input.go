package batch

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"os"

	"golang.org/x/text/encoding"

	"toolctl/cmd/internal/csv"
	"toolctl/definitions"
	"toolctl/runner"
)

// Line is one line of a batch that is not blank. A row of CSV is one, however many lines of the file it takes.
type Line struct {
	Number int    // where it starts, from 1
	Text   []byte // with its line ending

	tooLong  bool
	end      byte     // that of the file's lines
	overflow *os.File // the rest of a line that is too long to hold, if it must be kept

	request *runner.Request
	err     error // in place of the request
	shares  bool  // it may share a commit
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
		if l.overflow, err = tempFile(); err != nil {
			return err
		}
	}
	_, err = l.overflow.Write(part)
	return err
}

// writeTo copies the line as it was, and ends it if the input did not.
func (l Line) writeTo(out *bufio.Writer) error {
	_, err := out.Write(l.Text)
	last := l.Text[len(l.Text)-1:]
	if l.overflow != nil {
		defer l.overflow.Close()
		size, _ := l.overflow.Seek(0, io.SeekCurrent)
		if _, err = out.ReadFrom(io.NewSectionReader(l.overflow, 0, size)); err == nil && size > 0 {
			_, err = l.overflow.ReadAt(last, size-1)
		}
	}
	if err == nil && last[0] != l.end {
		err = out.WriteByte(l.end)
	}
	return err
}
