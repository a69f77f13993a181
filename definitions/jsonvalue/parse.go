// Package jsonvalue reads, writes and compares JSON values: nil, bool, json.Number, string, []any and map[string]any. It
// keeps every digit of a number, and Object keeps the order of members.
// It is shared between toolctl's folders, and is no part of the Go API.
package jsonvalue

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

// Parse reads exactly one JSON value. It keeps the digits of numbers, and refuses repeated keys, invalid
// UTF-8 and nesting past the limit (with a LimitError). Its errors never quote the text, which may hold a secret.
func Parse(text []byte) (any, error) {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(text))
	value, err := decodeJSON(decoder, nil)
	if err != nil {
		return nil, explainJSON(text, err)
	}
	if rest := bytes.TrimLeft(text[decoder.InputOffset():], " \t\r\n"); len(rest) > 0 {
		if text[len(text)-len(rest)-1] == '\r' {
			return nil, errors.New("more text follows the JSON value after a lone CR; save the file with LF or CRLF line endings")
		}
		return nil, fmt.Errorf("more text follows the JSON value at %s", placeIn(text, len(text)-len(rest)))
	}
	return value, nil
}

// ParseStored is Parse for what a database holds, which must load however deep it is.
func ParseStored(text []byte) (value any, err error) {
	if value, err = Parse(text); err == ErrTooDeep {
		decoder := json.NewDecoder(bytes.NewReader(text))
		decoder.UseNumber()
		err = decoder.Decode(&value)
	}
	return value, err
}

// Read is Parse for a value that has a long list at a path of member names. It passes each item of that list on,
// and leaves the list empty. Its errors are not worded for users.
func Read(from io.Reader, path []string, each func(item any) error) (any, error) {
	decoder := jsontext.NewDecoder(from)
	value, err := decodeJSON(decoder, &listAt{path, each})
	if err != nil {
		return nil, err
	}
	if _, err := decoder.ReadToken(); !errors.Is(err, io.EOF) {
		return nil, errors.New("more text follows the JSON value")
	}
	return value, nil
}

// listAt says where, below the value being read, the list is whose items are passed on.
type listAt struct {
	path []string
	each func(item any) error
}

func (l *listAt) under(name string) *listAt {
	if l == nil || len(l.path) == 0 || l.path[0] != name {
		return nil
	}
	return &listAt{l.path[1:], l.each}
}

func decodeJSON(decoder *jsontext.Decoder, list *listAt) (any, error) {
	token, err := decoder.ReadToken()
	if err != nil {
		return nil, err
	}
	if decoder.StackDepth() > MaxDepth {
		return nil, ErrTooDeep
	}
	switch token.Kind() {
	case '"':
		return token.String(), nil
	case '0':
		return json.Number(token.String()), nil
	case 't', 'f':
		return token.Bool(), nil
	case '[':
		return decodeList(decoder, list)
	case '{':
		return decodeMap(decoder, list)
	}
	return nil, nil
}

func decodeList(decoder *jsontext.Decoder, list *listAt) (any, error) {
	items := []any{}
	for decoder.PeekKind() != ']' {
		item, err := decodeJSON(decoder, nil)
		if err == nil && list != nil && len(list.path) == 0 {
			err = list.each(item)
		} else {
			items = append(items, item)
		}
		if err != nil {
			return nil, err
		}
	}
	_, err := decoder.ReadToken()
	return items, err
}

func decodeMap(decoder *jsontext.Decoder, list *listAt) (any, error) {
	members := map[string]any{}
	for decoder.PeekKind() != '}' {
		token, err := decoder.ReadToken()
		if err != nil {
			return nil, err
		}
		name := token.String()
		if members[name], err = decodeJSON(decoder, list.under(name)); err != nil {
			return nil, err
		}
	}
	_, err := decoder.ReadToken()
	return members, err
}

// explainJSON names the usual causes of a syntax error.
func explainJSON(text []byte, err error) error {
	var syntax *jsontext.SyntacticError
	switch {
	case errors.Is(err, io.EOF):
		return errors.New("it is empty")
	case errors.Is(err, io.ErrUnexpectedEOF):
		return errors.New("the JSON ends too soon: a closing quote or bracket is missing")
	case !errors.As(err, &syntax):
		return err
	case errors.Is(err, jsontext.ErrDuplicateName):
		return fmt.Errorf("the key %s is repeated", Encode(syntax.JSONPointer.LastToken()))
	case FirstNonText(text) >= 0:
		return ErrNotUTF8
	}
	offset := min(int(syntax.ByteOffset), len(text))
	place := placeIn(text, offset)
	lastToken := len(bytes.TrimRight(text[:offset], " \t\r\n"))
	switch {
	case regexp.MustCompile(`^\s*,\s*[\]}]`).Match(text[max(lastToken-1, 0):]), regexp.MustCompile(`^,\s*[\]}]`).Match(text[offset:]):
		return fmt.Errorf("JSON allows no trailing comma; remove the one at %s", place)
	case bytes.HasPrefix(text[offset:], []byte("“")), bytes.HasPrefix(text[offset:], []byte("”")):
		return fmt.Errorf("JSON takes straight double quotes, not the curly quote at %s", place)
	case regexp.MustCompile(`^\s*'?\{\s*[\pL_][^"]*$`).Match(text):
		return errors.New(`the JSON has no double quotes, which the shell may have removed; put it in single quotes, as in '{"name":"value"}'`)
	case bytes.HasPrefix(text[offset:], []byte("```")):
		return fmt.Errorf("a Markdown code fence is not JSON; remove the one at %s", place)
	case regexp.MustCompile(`^(//|/\*|#)`).Match(text[offset:]):
		return fmt.Errorf("JSON allows no comments; remove the one at %s", place)
	case regexp.MustCompile(`^-?(NaN|Infinity)`).Match(text[offset:]):
		return fmt.Errorf("JSON has no NaN or Infinity; write a number or null at %s", place)
	case bytes.HasPrefix(text[offset:], []byte("'")):
		return fmt.Errorf("JSON takes double quotes, not the single quote at %s", place)
	}
	return fmt.Errorf("it is not valid JSON at %s", place)
}

func placeIn(text []byte, offset int) string {
	line, column := LineAndColumn(text, offset)
	if line == 1 {
		return fmt.Sprintf("column %d", column)
	}
	return fmt.Sprintf("line %d, column %d", line, column)
}

// LineAndColumn returns where an offset is, counting from 1.
func LineAndColumn(text []byte, offset int) (line, column int) {
	before := text[:offset]
	return bytes.Count(before, []byte("\n")) + 1, utf8.RuneCount(before[bytes.LastIndexByte(before, '\n')+1:]) + 1
}

type encodingError string

func (e encodingError) Error() string { return string(e) }

// ErrNotUTF8 is the error for text in a legacy code page, or for bytes that are not text.
const ErrNotUTF8 encodingError = "it is not UTF-8 text; save it as UTF-8, or as UTF-16 with a byte order mark"

// FirstNonText returns the offset of the first byte that is not UTF-8, or is NUL, or else -1.
func FirstNonText(text []byte) int {
	for offset := 0; offset < len(text); {
		letter, size := utf8.DecodeRune(text[offset:])
		if letter == 0 || letter == utf8.RuneError && size == 1 {
			return offset
		}
		offset += size
	}
	return -1
}
