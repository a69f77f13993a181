package cmd

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"toolctl/cmd/internal/batch"
	"toolctl/cmd/internal/csv"
	"toolctl/cmd/internal/screen"
	"toolctl/definitions"
	"toolctl/runner"
)

// batchInput is the file of --batch, or standard input.
type batchInput struct {
	*batch.Input
	file  fs.FileInfo // nil unless it is a regular file
	size  int64
	typed bool // it is a terminal
}

func openBatch(path string, from io.Reader) (input batchInput, err error) {
	if path != "-" {
		if from, err = os.Open(path); err != nil {
			return input, runner.Refuse(runner.InvalidOption, "--batch=%s cannot be read: %w.", path, definitions.WithoutPath(err))
		}
	}
	input.Input, input.typed = batch.NewInput(from), screen.IsTerminal(from)
	file, _ := from.(*os.File)
	switch info, _ := file.Stat(); {
	case info != nil && info.IsDir():
		return input, runner.Refuse(runner.InvalidOption, "--batch=%s cannot be read: it is not a file.", path)
	case info == nil || !info.Mode().IsRegular(): // a stream
	case startsArray(file):
		return input, runner.Refuse(runner.InvalidOption, "--batch=%s cannot be read.%s", path, jsonLinesHint([]byte("[")))
	default:
		input.file, input.size = info, info.Size()
	}
	return input, nil
}

// startsArray spots an indented JSON array, of which a line or two would otherwise run by accident.
func startsArray(file *os.File) bool {
	offset, _ := file.Seek(0, io.SeekCurrent)
	first, _ := bufio.NewReader(definitions.Decoded(io.NewSectionReader(file, offset, 64))).ReadBytes('\n')
	return string(bytes.TrimSpace(first)) == "["
}

func jsonLinesHint(text []byte) string {
	switch text = bytes.TrimSpace(text); {
	case text[0] == '[' || text[len(text)-1] == ',' && text[0] == '{':
		return " A batch is JSON Lines, one object a line, not a JSON array. Convert it with `jq -c '.[]'`."
	case string(text) == "{":
		return " A batch is JSON Lines, with each object on one line. Convert it with `jq -c .`."
	case text[0] != '{' && bytes.ContainsAny(text, csv.Separators):
		return " If the batch is CSV, add --batch-format=csv."
	}
	return ""
}

// retryFile is the file of --failed. Where that is the batch itself, or may be what feeds the batch's pipe, it is
// written beside it and takes its place at the end.
type retryFile struct {
	*os.File
	replaces string
	isInput  bool // so it must never be replaced by an incomplete list
}

func createRetryFile(path string, input fs.FileInfo) (*retryFile, error) {
	existing, err := os.Stat(path)
	isInput := err == nil && os.SameFile(existing, input)
	entry, err := os.Lstat(path)
	if mayFeedInput := err == nil && entry.Mode().IsRegular() && input == nil; !isInput && !mayFeedInput {
		file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600) // its lines may hold secrets
		return &retryFile{File: file}, err
	}
	file, err := os.CreateTemp(filepath.Dir(path), filepath.Base(path)+".*")
	return &retryFile{File: file, replaces: path, isInput: isInput}, err
}

func (f *retryFile) finish(whole bool) error {
	if f.replaces == "" {
		return f.Close()
	}
	if err := errors.Join(f.Sync(), f.Close()); err != nil || f.isInput && !whole {
		return errors.Join(err, os.Remove(f.Name()))
	}
	return os.Rename(f.Name(), f.replaces)
}
