package cmd

import (
	"bufio"
	"bytes"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/encoding"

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
	typed bool         // it is a terminal
	again *batch.Input // the same text once more, if it is a named file that can be read twice
}

func openBatch(options batchOptions, from io.Reader) (input batchInput, err error) {
	path := options.file
	if path != "-" {
		if from, err = os.Open(path); err != nil {
			return input, runner.Refuse(runner.InvalidOption, "%s cannot be read: %w.", options.name(), definitions.WithoutPath(err))
		}
	}
	input.Input, input.typed = batch.NewInput(from, options.encoding), screen.IsTerminal(from)
	file, _ := from.(*os.File)
	switch info, _ := file.Stat(); {
	case info != nil && info.IsDir():
		return input, runner.Refuse(runner.InvalidOption, "%s cannot be read: it is not a file.", options.name())
	case info == nil || !info.Mode().IsRegular(): // a stream
	case startsArray(file):
		return input, runner.Refuse(runner.InvalidOption, "%s cannot be read.%s", options.name(), jsonLinesHint([]byte("[")))
	default:
		input.file, input.size = info, info.Size()
		if path != "-" {
			input.again = batch.NewInput(io.NewSectionReader(file, 0, info.Size()), options.encoding)
		}
	}
	return input, nil
}

// openImport is openBatch for a file that is taken for CSV unless it is named or starts as JSON does.
func openImport(options *batchOptions, stdin io.Reader) (input batchInput, err error) {
	if err := options.findEncoding(); err != nil {
		return input, err
	}
	isNamedJSON := slices.Contains([]string{".json", ".jsonl", ".ndjson"}, strings.ToLower(filepath.Ext(options.file)))
	if input, err = openBatch(*options, stdin); err == nil && options.format == "" && !isNamedJSON && !input.StartsAsJSON() {
		options.looksLikeCSV = true
	}
	return input, err
}

// startsArray spots an indented JSON array, of which a line or two would otherwise run by accident.
func startsArray(file *os.File) bool {
	offset, _ := file.Seek(0, io.SeekCurrent)
	first, _ := bufio.NewReader(definitions.Decoded(io.NewSectionReader(file, offset, 64), encoding.Nop)).ReadBytes('\n')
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
