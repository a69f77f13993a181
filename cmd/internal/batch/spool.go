package batch

import (
	"bufio"
	"io"
	"math"
	"os"
)

// Spool is text in a temporary file, which can be read any number of times.
type Spool struct {
	*os.File
	start Input // what the input knew when it was copied
}

// NewSpool returns an empty one, which no other program can open, and which lasts while it is open.
func NewSpool() (*Spool, error) {
	file, err := os.CreateTemp("", "toolctl-batch")
	if err != nil {
		return nil, err
	}
	_ = os.Remove(file.Name())
	return &Spool{File: file}, nil
}

// ReadAll reads an input to its end, so that what is counted and previewed is what then runs.
func ReadAll(input *Input) (*Spool, error) {
	spool, err := NewSpool()
	if err == nil {
		spool.start = *input
		_, err = io.Copy(spool, input.reader)
	}
	return spool, err
}

// Reader reads it from the start.
func (s *Spool) Reader() io.Reader { return io.NewSectionReader(s, 0, math.MaxInt64) }

// Input returns the input that was copied, as it was then.
func (s *Spool) Input() *Input {
	input := s.start
	input.reader = bufio.NewReaderSize(s.Reader(), bufferSize)
	return &input
}

// Size returns its length in bytes.
func (s *Spool) Size() int64 {
	size, _ := s.Seek(0, io.SeekCurrent)
	return size
}

// Count returns how many lines are not blank.
func (s *Spool) Count() (count int) {
	for range s.Input().Lines(false) {
		count++
	}
	return count
}
