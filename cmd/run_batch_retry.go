package cmd

import (
	"bufio"
	"cmp"
	"errors"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"
)

// retryFile is the file of --failed. Where that is the batch itself, or may be what feeds the batch's pipe, the lines
// go to a file with no name, which a crash cannot leave behind, and replace it at the end.
type retryFile struct {
	*bufio.Writer
	file     *os.File
	replaces string
	isInput  bool // so it must never be replaced by an incomplete list
}

func createRetryFile(path string, input fs.FileInfo) (*retryFile, error) {
	existing, err := os.Stat(path)
	isInput := err == nil && os.SameFile(existing, input)
	entry, err := os.Lstat(path)
	if mayFeedInput := err == nil && entry.Mode().IsRegular() && input == nil; !isInput && !mayFeedInput {
		file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600) // its lines may hold secrets
		return &retryFile{Writer: bufio.NewWriter(file), file: file}, err
	}
	file, err := createBeside(path)
	if err == nil {
		_ = os.Remove(file.Name()) // Windows refuses while it is open
	}
	return &retryFile{Writer: bufio.NewWriter(file), file: file, replaces: path, isInput: isInput}, err
}

func createBeside(path string) (*os.File, error) {
	return os.CreateTemp(filepath.Dir(path), filepath.Base(path)+".*")
}

func (f *retryFile) finish(whole bool) error {
	if f.replaces == "" {
		return cmp.Or(f.Flush(), f.file.Close())
	}
	defer func() { _ = os.Remove(f.file.Name()) }()
	defer f.file.Close()
	if err := f.Flush(); err != nil || f.isInput && !whole {
		return err
	}
	named, err := createBeside(f.replaces)
	if err != nil {
		return err
	}
	_, err = io.Copy(named, io.NewSectionReader(f.file, 0, math.MaxInt64))
	if err := errors.Join(err, named.Sync(), named.Close()); err != nil {
		return errors.Join(err, os.Remove(named.Name()))
	}
	return os.Rename(named.Name(), f.replaces)
}
