package plan

import (
	"bufio"
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"iter"
	"math"
	"os"
	"slices"

	jsonv2 "github.com/go-json-experiment/json"
	"golang.org/x/text/encoding"

	"toolctl/definitions"
	"toolctl/loaders/source"
)

// File is a plan that has been found whole. It reads from a copy, so that what was checked is what is used.
type File struct {
	Header
	// Checksum tells it from every other plan.
	Checksum  string
	LineCount int
	Counts    source.ChangeCounts
	Tables    source.TableCounts // by entity type, or else table

	copy *os.File
}

// Why a file is refused, each as the end of a sentence.
const (
	errNoPlan   source.Sentinel = "it is not a plan. Make one with --plan"
	errCutShort source.Sentinel = "it is cut short, as its last line is missing. Copy it again, or make a new one"
	errEdited   source.Sentinel = "it has been edited or damaged, as it does not match its checksum. Make a new one"
)

func newReader(text io.Reader) *bufio.Reader {
	return bufio.NewReader(definitions.Decoded(text, encoding.Nop))
}

func startsAsPlan(text *bufio.Reader) bool {
	start, _ := text.Peek(len(headerStart))
	return string(start) == headerStart
}

func decode[T any](text []byte, into *T) error {
	return jsonv2.Unmarshal(text, into, jsonv2.RejectUnknownMembers(true))
}

// Read checks all of a plan. Its error is the end of a sentence.
func Read(from io.Reader) (_ *File, err error) {
	text := newReader(from)
	if _, err := text.Peek(1); err != nil && err != io.EOF {
		return nil, definitions.WithoutPath(err)
	} else if !startsAsPlan(text) {
		return nil, errNoPlan
	}
	f := &File{Counts: source.ChangeCounts{}, Tables: source.TableCounts{}}
	if f.copy, err = os.CreateTemp("", "toolctl-plan"); err == nil {
		_ = os.Remove(f.copy.Name())
		_, err = io.Copy(f.copy, text)
	}
	if err != nil {
		err = fmt.Errorf("it cannot be copied to a temporary file: %w", definitions.WithoutPath(err))
	} else if err = f.verify(); err == nil {
		err = f.count()
	}
	if err != nil {
		f.Close()
		return nil, err
	}
	return f, nil
}

// Close frees the copy.
func (f *File) Close() { _ = f.copy.Close() }

// texts yields each line that is not blank, without the ending, which git may have changed.
func (f *File) texts() iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		lines := bufio.NewScanner(io.NewSectionReader(f.copy, 0, math.MaxInt64))
		for lines.Buffer(make([]byte, 64<<10), math.MaxInt); lines.Scan(); {
			if text := bytes.TrimSpace(lines.Bytes()); len(text) > 0 && !yield(text, nil) {
				return
			}
		}
		if err := lines.Err(); err != nil {
			yield(nil, definitions.WithoutPath(err))
		}
	}
}

// verify reads the header, and holds the rest to the checksum.
func (f *File) verify() error {
	var header []byte
	var last checksum
	hash := sha256.New()
	for text, err := range f.texts() {
		switch {
		case err != nil:
			return err
		case last.SHA256 != "":
			return errEdited
		case header == nil:
			header = slices.Clone(text)
			if _, _ = fmt.Sscanf(string(header[len(headerStart):]), "%d", &f.Format); f.Format > format {
				return fmt.Errorf("it has format %d, and this toolctl reads format %d. Upgrade toolctl, or make the plan with this one", f.Format, format)
			}
		case bytes.HasPrefix(text, []byte(checksumStart)) && decode(text, &last) == nil:
			continue
		}
		_, _ = hash.Write(text)
		_, _ = hash.Write([]byte("\n"))
	}
	if f.Checksum = hex.EncodeToString(hash.Sum(nil)); last.SHA256 == "" {
		return errCutShort
	} else if last.SHA256 != f.Checksum {
		return errEdited
	}
	if err := decode(header, &f.Header); err != nil || f.Format != format || !slices.Contains([]Kind{"", Batch, Import, Undo}, f.Kind) {
		return damaged(cmp.Or(err, errors.New("its first line is not that of a plan")))
	}
	return nil
}

func damaged(cause error) error {
	if cause == nil {
		return nil
	}
	return fmt.Errorf("it is damaged, so make a new one: %w", cause)
}

// count also finds a line that cannot be read, before any is used.
func (f *File) count() error {
	for _, err := range f.Lines() {
		if f.LineCount++; err != nil {
			return err
		}
	}
	for view, err := range f.Changes() {
		if err != nil {
			return err
		}
		if f.Counts[view.Action]++; view.Action != source.SQL {
			f.Tables.Merge(source.TableCounts{view.Title(): source.CountOf(view.Action, 1)}, 1)
		}
	}
	return nil
}

// Lines yields those of a batch. An error ends them.
func (f *File) Lines() iter.Seq2[Line, error] {
	return decodeLines(f, func(text []byte) bool { return bytes.HasPrefix(text, []byte(lineStart)) }, func(text []byte) (Line, error) {
		line := Line{Size: len(text)}
		err := decode(text, &line)
		return line, err
	})
}

// Changes yields every one, in order. An error ends them.
func (f *File) Changes() iter.Seq2[source.ChangeView, error] {
	isChange := func(text []byte) bool {
		return !slices.ContainsFunc([]string{headerStart, lineStart, checksumStart}, func(start string) bool { return bytes.HasPrefix(text, []byte(start)) })
	}
	return decodeLines(f, isChange, func(text []byte) (source.ChangeView, error) {
		var stored change
		err := cmp.Or(decode(text, &stored), stored.check())
		return withCheckedLabel(source.ChangeView(stored)), err
	})
}

func decodeLines[T any](f *File, wanted func(text []byte) bool, read func(text []byte) (T, error)) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		for text, err := range source.Filter(f.texts(), wanted) {
			item, readErr := read(text)
			if err = cmp.Or(err, damaged(readErr)); !yield(item, err) || err != nil {
				return
			}
		}
	}
}

// check refuses a change that would show a reviewer what no run is held to.
func (c *change) check() error {
	switch isLogged := c.Action == source.Create && c.Indirect && !c.Moved; {
	case !slices.Contains([]source.Action{source.Create, source.Update, source.Delete, source.SQL}, c.Action):
		return errors.New("a change has no known action")
	case isLogged && c.After != nil, c.Action == source.Update && len(c.After) == 0:
		return errors.New("a change's values do not fit its action")
	}
	return nil
}
