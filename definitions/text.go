package definitions

import (
	"io"
	"strings"

	"golang.org/x/text/encoding"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Decoded turns text into plain UTF-8. A byte order mark overrides the encoding, and encoding.Nop passes other bytes through.
func Decoded(r io.Reader, from encoding.Encoding) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(from.NewDecoder()))
}

// ReadText reads Decoded text. It returns ErrTooLarge rather than read more than limit bytes.
func ReadText(r io.Reader, limit int) ([]byte, error) {
	text, err := io.ReadAll(io.LimitReader(Decoded(r, encoding.Nop), int64(limit)+1))
	if len(text) > limit {
		return nil, ErrTooLarge
	}
	return text, err
}

// TrimLastNewline removes one line ending, LF or CRLF, from the end of text.
func TrimLastNewline(text string) string {
	if line, found := strings.CutSuffix(text, "\n"); found {
		return strings.TrimSuffix(line, "\r")
	}
	return text
}
