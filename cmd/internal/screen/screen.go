// Package screen prints everything that people read. Its rules:
//
//   - Data goes to standard output. Status, errors and hints go to standard error.
//   - An error is a sentence that names the cause, and the way out follows it or has a line of its own.
//   - Text from users, tools and stored data is escaped, so that it cannot act on a terminal.
//   - Colour and fitting to a width are for terminals, judged for each stream apart; NO_COLOR turns colour off.
package screen

import (
	"bufio"
	"io"
	"os"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/fatih/color"
	"golang.org/x/term"
)

// stallTimeout is how long a write waits for its reader once the program has been interrupted.
const stallTimeout = 5 * time.Second

// Stream is standard output or standard error. After a write fails it writes no more, and Err says why.
type Stream struct {
	Raw io.Writer // what it wraps, for child processes and whatever else draws by itself
	// Interrupted, once closed, makes a stalled write fail with os.ErrDeadlineExceeded, so that the program can end.
	Interrupted <-chan struct{}

	file   *os.File // Raw, or nil
	colour bool
	err    error
}

// New wraps a writer.
func New(writer io.Writer) *Stream {
	file, _ := writer.(*os.File)
	return &Stream{Raw: writer, file: file, colour: IsTerminal(file) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"}
}

// IsTerminal reports whether a reader is a terminal.
func IsTerminal(reader io.Reader) bool {
	file, _ := reader.(*os.File)
	return term.IsTerminal(int(file.Fd()))
}

// IsTerminal reports whether the stream is a terminal.
func (s *Stream) IsTerminal() bool { return IsTerminal(s.file) }

// Width returns the terminal's width, or 0 where lines may be of any length.
func (s *Stream) Width() int {
	width, _, _ := term.GetSize(int(s.file.Fd()))
	return max(width, 0)
}

func (s *Stream) Write(text []byte) (int, error) {
	if s.err != nil {
		return 0, s.err
	}
	done := make(chan error, 1)
	go func() {
		_, err := s.Raw.Write(text)
		done <- err
	}()
	select {
	case s.err = <-done:
	case <-s.Interrupted:
		select {
		case s.err = <-done:
		case <-time.After(stallTimeout):
			s.err = os.ErrDeadlineExceeded
		}
	}
	return len(text), s.err
}

// Buffered returns a writer for many small pieces, which must be flushed.
func (s *Stream) Buffered() *bufio.Writer { return bufio.NewWriterSize(s, 256<<10) }

// Err returns the first error of a write.
func (s *Stream) Err() error { return s.err }

// Println writes text that is already safe, and a newline.
func (s *Stream) Println(text string) { _, _ = io.WriteString(s, text+"\n") }

// Print writes lines that are already safe.
func (s *Stream) Print(lines string) {
	if lines != "" {
		_, _ = io.WriteString(s, lines)
	}
}

// Say writes any text in a style, wrapped to fit a terminal.
func (s *Stream) Say(style Style, text string) { s.Println(s.Sentence(style, text)) }

// Sentence returns what Say writes, less its newline.
func (s *Stream) Sentence(style Style, text string) string {
	return s.Paint(style, s.wrap(text, 0, gap))
}

// Style is what a piece of text is for.
type Style color.Attribute

// The styles.
const (
	Plain   = Style(color.Reset)
	Heading = Style(color.Bold)
	Faint   = Style(color.Faint)
	Name    = Style(color.FgCyan)
	Success = Style(color.FgGreen)
	Warning = Style(color.FgYellow)
	Error   = Style(color.FgRed)
)

// Paint gives safe text a style.
func (s *Stream) Paint(style Style, text string) string {
	if !s.colour || style == Plain || text == "" {
		return text
	}
	paint := color.New(color.Attribute(style))
	paint.EnableColor()
	return paint.Sprint(text)
}

// Line escapes every control character in text, newlines too.
func Line(text string) string { return escape(text, "") }

// Lines escapes every control character in text but newlines and tabs.
func Lines(text string) string { return escape(text, "\n\t") }

// block escapes text but keeps its tabs and lines, and indents each line after the first so that none can pass
// for one of toolctl's own.
func block(text, indent string) string {
	return strings.ReplaceAll(Lines(text), "\n", "\n"+indent)
}

func escape(text, kept string) string {
	acts := func(c rune) bool {
		return !strings.ContainsRune(kept, c) && (unicode.IsControl(c) || c > unicode.MaxLatin1 && unicode.In(c, unicode.Bidi_Control, unicode.Zl, unicode.Zp))
	}
	if text = strings.ToValidUTF8(text, "\uFFFD"); !strings.ContainsFunc(text, acts) {
		return text
	}
	var safe strings.Builder
	for _, c := range text {
		if acts(c) {
			safe.WriteString(strings.Trim(strconv.QuoteRuneToASCII(c), "'"))
		} else {
			safe.WriteRune(c)
		}
	}
	return safe.String()
}
