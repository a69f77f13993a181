package rows

import (
	"bufio"
	"bytes"
	"slices"

	"toolctl/cmd/internal/screen"
	"toolctl/definitions/jsonvalue"
	"toolctl/loaders/source"
)

// JSON keeps rows as their text until the result that they belong in is known, since as values they would take ten
// times the memory.
type JSON struct {
	header
	stdout *screen.Stream
	full   [][]byte // in pieces, so that growing copies nothing
	text   []byte
	count  int
}

// NewJSON returns an empty one.
func NewJSON(stdout *screen.Stream) *JSON { return &JSON{stdout: stdout} }

// WriteRow implements source.RowWriter.
func (j *JSON) WriteRow(values []any) error {
	if len(j.text) >= flushSize {
		j.full, j.text = append(j.full, bytes.Clone(j.text)), j.text[:0]
	}
	if j.count++; j.count > 1 {
		j.text = append(j.text, ',')
	}
	j.text = j.appendJSON(j.text, values)
	return nil
}

// Print prints a document on one line, with any rows that it holds as the list at a path.
func (j *JSON) Print(document jsonvalue.Object, path ...string) {
	if j.count > 0 {
		document = screen.Replace(document, screen.LazyJSON(func(out *bufio.Writer) error {
			for _, text := range slices.Concat([][]byte{[]byte("[")}, j.full, [][]byte{j.text, []byte("]")}) {
				_, _ = out.Write(text)
			}
			return nil
		}), path...)
	}
	j.stdout.JSON(document)
}

// appendJSON appends a row as an object or, if there is no header, its one value.
func (h *header) appendJSON(text []byte, values []any) []byte {
	if !h.started {
		return jsonvalue.Append(text, values[0])
	}
	text = append(text, '{')
	start := len(text)
	for i, value := range values {
		if _, absent := value.(source.Absent); absent {
			continue
		}
		if len(text) > start {
			text = append(text, ',')
		}
		text = jsonvalue.Append(append(jsonvalue.Append(text, h.columns[i]), ':'), value)
	}
	return append(text, '}')
}
