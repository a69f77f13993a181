package batch

import (
	"bufio"
	"context"
	"io"
	"iter"
	"math"
	"os"
)

// Spool is text in a temporary file, which can be read any number of times.
type Spool struct {
	file  *os.File
	start Input // what the input knew when it was copied
}

// tempFile returns a file that no other program can open, and that lasts while it is open.
func tempFile() (*os.File, error) {
	file, err := os.CreateTemp("", "toolctl-batch")
	if err == nil {
		_ = os.Remove(file.Name())
	}
	return file, err
}

func newSpool() (*Spool, error) {
	file, err := tempFile()
	return &Spool{file: file}, err
}

// ReadAll reads an input to its end, so that what is counted and previewed is what then runs.
func ReadAll(input *Input) (*Spool, error) {
	spool, err := newSpool()
	if err == nil {
		spool.start = *input
		_, err = io.Copy(spool.file, input.reader)
	}
	return spool, err
}

// Reader reads it from the start.
func (s *Spool) Reader() io.Reader { return io.NewSectionReader(s.file, 0, math.MaxInt64) }

// Input returns the input that was copied, as it was then.
func (s *Spool) Input() *Input {
	input := s.start
	input.reader = bufio.NewReaderSize(s.Reader(), bufferSize)
	return &input
}

// Size returns its length in bytes.
func (s *Spool) Size() int64 {
	size, _ := s.file.Seek(0, io.SeekCurrent)
	return size
}

// Count returns how many lines are not blank.
func (s *Spool) Count() (count int) {
	for range s.lines(false, nil) {
		count++
	}
	return count
}

// lines ends with an error if the file cannot be read.
func (s *Spool) lines(keepOverflow bool, parse func(context.Context, *Line)) iter.Seq2[Line, error] {
	return func(yield func(Line, error) bool) {
		ctx, stop := context.WithCancel(context.Background())
		defer stop()
		feed := startFeed(ctx, s.Input(), keepOverflow, parse)
		for line, ok := feed.next(ctx); ok; line, ok = feed.next(ctx) {
			if !yield(line, nil) {
				return
			}
		}
		if feed.err != nil {
			yield(Line{}, feed.err)
		}
	}
}
