package plan

import (
	"bufio"
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"io/fs"
	"iter"
	"os"
	"path/filepath"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"toolctl/definitions"
	"toolctl/loaders/source"
)

// CheckPath returns why no plan can be written there, as the end of a sentence. One may replace only another, or an empty file.
func CheckPath(path string) error {
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		_, err = os.Stat(filepath.Dir(path))
		return definitions.WithoutPath(err)
	} else if err != nil {
		return definitions.WithoutPath(err)
	} else if !info.Mode().IsRegular() {
		return errors.New("it is not a file")
	}
	file, err := os.Open(path)
	if err != nil {
		return definitions.WithoutPath(err)
	}
	defer file.Close()
	if info.Size() > 0 && !startsAsPlan(newReader(file)) {
		return errors.New("it holds something else, which would be lost")
	}
	return nil
}

// FileError is that of the file which a plan is written to.
type FileError struct{ error }

// Write saves a plan whole, or leaves the path as it was. The error is that of the lines or the changes, or else a FileError.
func Write(path string, header Header, lines iter.Seq2[Line, error], changes iter.Seq2[source.ChangeView, error]) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	file, err := os.OpenFile(filepath.Join(filepath.Dir(path), ".plan-"+rand.Text()), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return FileError{definitions.WithoutPath(err)}
	}
	defer func() { _, _ = file.Close(), os.Remove(file.Name()) }()
	hash := sha256.New()
	out := bufio.NewWriter(io.MultiWriter(file, hash))
	encoder := jsontext.NewEncoder(out, jsontext.AllowInvalidUTF8(true))
	header.Format = format
	failure := jsonv2.MarshalEncode(encoder, &header)
	for line, err := range lines {
		if err != nil {
			return err
		}
		failure = cmp.Or(failure, jsonv2.MarshalEncode(encoder, &line))
	}
	for view, err := range changes {
		if err != nil {
			return err
		}
		failure = cmp.Or(failure, jsonv2.MarshalEncode(encoder, new(change(withCheckedLabel(view))), jsonv2.OmitZeroStructFields(true)))
	}
	failure = cmp.Or(failure, out.Flush(), jsonv2.MarshalEncode(encoder, checksum{hex.EncodeToString(hash.Sum(nil))}), out.Flush(), file.Sync(), file.Close())
	if failure == nil {
		failure = os.Rename(file.Name(), path)
	}
	if failure != nil {
		return FileError{definitions.WithoutPath(failure)}
	}
	return nil
}

// withCheckedLabel leaves out that of a new row. It may hold a generated key, so a run is not held to it.
func withCheckedLabel(view source.ChangeView) source.ChangeView {
	if view.Action == source.Create {
		view.Label = ""
	}
	return view
}
