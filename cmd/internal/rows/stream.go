package rows

import (
	"toolctl/cmd/internal/csv"
	"toolctl/cmd/internal/screen"
)

// flushSize is how much text is gathered for one write.
const flushSize = 128 << 10

// lines prints whole lines as they come, and shows how many on a terminal if they go to a file.
type lines struct {
	header
	stdout, stderr *screen.Stream
	text           []byte
	count          int
	bar            *screen.Progress
	flushed        bool
}

// added counts the row that has just been appended to text.
func (l *lines) added() error {
	l.count++
	if len(l.text) < flushSize {
		return nil
	}
	if !l.flushed && !l.stdout.IsTerminal() {
		l.bar = l.stderr.StartProgress("row", 0, l.stdout)
	}
	if l.bar != nil {
		l.bar.Update(0, l.count, 0)
	}
	return l.flush()
}

func (l *lines) flush() error {
	_, err := l.stdout.Write(l.text)
	l.text, l.flushed = l.text[:0], true
	return err
}

func (l *lines) End() {
	_ = l.flush() // the stream keeps its error
	if l.bar != nil {
		_ = l.bar.End() // nothing was written through it
	}
}

func (l *lines) Abort() (count int, printed bool) {
	l.End()
	return l.count, l.started
}

type csvLines struct {
	lines
	raw, escape bool
}

// NewCSV returns a printer of CSV. With raw, it leaves text that a spreadsheet would run as it is.
func NewCSV(stdout, stderr *screen.Stream, raw bool) Printer {
	return &csvLines{lines: lines{stdout: stdout, stderr: stderr}, raw: raw, escape: stdout.IsTerminal()}
}

func (c *csvLines) WriteHeader(columns []string) error {
	names := make([]any, len(columns))
	for i, name := range columns {
		names[i] = name
	}
	c.append(names)
	return c.header.WriteHeader(columns)
}

func (c *csvLines) WriteRow(values []any) error {
	c.append(values)
	return c.added()
}

func (c *csvLines) append(values []any) {
	if c.escape {
		c.text = append(c.text, screen.Lines(string(csv.AppendRow(nil, values, c.raw)))...)
	} else {
		c.text = csv.AppendRow(c.text, values, c.raw)
	}
}

type jsonLines struct{ lines }

// NewJSONLines returns a printer of one JSON value a line.
func NewJSONLines(stdout, stderr *screen.Stream) Printer {
	return &jsonLines{lines{stdout: stdout, stderr: stderr}}
}

func (j *jsonLines) WriteRow(values []any) error {
	j.text = append(j.appendJSON(j.text, values), '\n')
	return j.added()
}
