package revision

import (
	"slices"
	"toolctl/definitions/jsonvalue"
	"toolctl/loaders/source"
)

// chunkSize is about how many bytes of rows go to the Writer's goroutine at a time. Smaller ones leave a core waiting.
const chunkSize = 256 << 10

// JSONCell is a map, a list or the null of JSON. It is printed in its stored order of keys, and remembered in sorted order.
type JSONCell struct {
	Text    *string // nil for null
	Printed string
}

// Writer adds the revision to each row of an export. It does so in a goroutine, as that takes as long as reading the rows.
type Writer struct {
	to     source.RowWriter
	fields []uint64 // the hashes of their names
	width  int

	chunk  []any // the values of some rows, end to end
	size   int
	chunks chan []any
	spare  chan []any // those that have been written
	done   chan struct{}
	err    error // set before done is closed
}

// NewWriter takes rows of this width, which start with the ID and end with the fields. Close it.
func NewWriter(to source.RowWriter, width int, fields []string) *Writer {
	w := &Writer{to: to, width: width, chunks: make(chan []any, 4), spare: make(chan []any, 8), done: make(chan struct{})}
	for _, field := range fields {
		w.fields = append(w.fields, hashName(field))
	}
	go func() {
		defer close(w.done)
		w.err = w.writeChunks()
	}()
	return w
}

// WriteRow takes scalars, source.Absent and JSONCell. The error may be that of an earlier row.
func (w *Writer) WriteRow(values []any) error {
	const valueSize = 16
	w.chunk = append(w.chunk, values...)
	for _, value := range values {
		text, _ := value.(string)
		stored, _ := value.(JSONCell)
		w.size += valueSize + len(text) + len(stored.Printed)
	}
	if w.size < chunkSize {
		return nil
	}
	return w.send()
}

func (w *Writer) send() error {
	select {
	case w.chunks <- w.chunk:
	case <-w.done:
		return w.err
	}
	if w.chunk, w.size = nil, 0; len(w.spare) > 0 {
		w.chunk = <-w.spare
	}
	return nil
}

// Close returns once every row has been written.
func (w *Writer) Close() error {
	_ = w.send() // whose error is returned below
	close(w.chunks)
	<-w.done
	return w.err
}

func (w *Writer) writeChunks() error {
	var b builder
	row := make([]any, w.width+1)
	for chunk := range w.chunks {
		for values := range slices.Chunk(chunk, w.width) {
			copy(row, values)
			id := jsonvalue.AsText(row[0])
			b.start(id)
			for i, field := range w.fields {
				switch cell := &row[w.width-len(w.fields)+i]; value := (*cell).(type) {
				case nil, source.Absent:
					b.add(field, nil, "")
				case JSONCell:
					b.add(field, value.Text, value.Printed)
					*cell = value.Printed
				default:
					text := jsonvalue.AsText(value)
					b.add(field, &text, text)
				}
			}
			if row[w.width] = nil; id != "" {
				row[w.width] = b.finish()
			}
			if err := w.to.WriteRow(row); err != nil {
				return err
			}
		}
		clear(chunk)
		w.spare <- chunk[:0] // which has room for every chunk that there can be
	}
	return nil
}
