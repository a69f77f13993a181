// Package spool keeps what a transaction has written in a temporary file, once that is too much for memory.
package spool

import (
	"encoding/binary"
	"io"
	"os"
	"strings"
)

// File is made on first use, and only grows. It keeps its first error.
type File struct {
	file *os.File
	end  int64
	err  error
}

// Append writes data, and returns where to read it.
func (f *File) Append(data []byte) *io.SectionReader {
	if f.file == nil && f.err == nil {
		if f.file, f.err = os.CreateTemp("", "toolctl-journal-"); f.err == nil {
			_ = os.Remove(f.file.Name()) // at once, so that a crash leaves no data about
		}
	}
	if f.err == nil {
		_, f.err = f.file.Write(data)
	}
	section := io.NewSectionReader(f.file, f.end, int64(len(data)))
	f.end += section.Size()
	return section
}

// Read returns what Append has written without an error.
func Read(section *io.SectionReader) (string, error) {
	var text strings.Builder
	text.Grow(int(section.Size()))
	_, err := io.CopyN(&text, io.NewSectionReader(section, 0, section.Size()), section.Size())
	return text.String(), err
}

// Place is where some data is in a File. It takes less memory than a reader, where there are very many.
type Place struct{ offset, size int64 }

// Put is Append, for data that Get will read.
func (f *File) Put(data []byte) Place {
	_, offset, size := f.Append(data).Outer()
	return Place{offset, size}
}

// Get returns what Put has written.
func (f *File) Get(place Place) (string, error) {
	if f.err != nil {
		return "", f.err
	}
	data := make([]byte, place.size)
	_, err := f.file.ReadAt(data, place.offset)
	return string(data), err
}

// Err returns the first error.
func (f *File) Err() error { return f.err }

// Close frees the file before the garbage collector would.
func (f *File) Close() {
	if f.file != nil {
		_ = f.file.Close()
		_ = os.Remove(f.file.Name()) // Windows refuses while it is open
	}
}

const maxBuffered = 1 << 20

// Queue is a first-in, first-out queue of rows of text. The zero Queue is empty.
type Queue struct {
	File
	head    string
	spilled []*io.SectionReader
	tail    []byte
	length  int
}

// Len returns how many rows it holds.
func (q *Queue) Len() int { return q.length }

// Push adds a row.
func (q *Queue) Push(row []string) {
	q.length++
	q.tail = binary.LittleEndian.AppendUint32(q.tail, uint32(len(row)))
	for _, text := range row {
		q.tail = append(binary.LittleEndian.AppendUint32(q.tail, uint32(len(text))), text...)
	}
	if len(q.tail) > maxBuffered {
		q.spilled, q.tail = append(q.spilled, q.Append(q.tail)), q.tail[:0]
	}
}

// Pop removes and returns the first rows, up to a limit and to about what it buffers. After an error, there are none.
func (q *Queue) Pop(limit int) (rows [][]string) {
	for size := 0; len(rows) < limit && q.length > 0 && size <= maxBuffered; q.length-- {
		if q.head == "" && len(q.spilled) > 0 && q.err == nil {
			q.head, q.err = Read(q.spilled[0])
			q.spilled = q.spilled[1:]
		} else if q.head == "" {
			q.head, q.tail = string(q.tail), q.tail[:0]
		}
		if q.err != nil {
			q.length = 0
			return nil
		}
		row := make([]string, q.number())
		for i := range row {
			length := q.number()
			row[i], q.head, size = q.head[:length], q.head[length:], size+length
		}
		rows = append(rows, row)
	}
	return rows
}

func (q *Queue) number() int {
	number := binary.LittleEndian.Uint32([]byte(q.head[:4]))
	q.head = q.head[4:]
	return int(number)
}
