package program

import (
	"bytes"
	"errors"
	"io"
	"net"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"

	"toolctl/definitions"
	"toolctl/definitions/jsonvalue"
	"toolctl/runner/internal/job"
	"toolctl/runner/internal/secrets"
)

const errTooMuchOutput job.TooMuchOutput = "The tool printed more than the limit of 64 MiB. Have it write to a file, and return the path."

// capture keeps a program's standard output, up to the limit. It is in pieces, so that growing copies little.
type capture struct {
	pieces [][]byte
	size   int
	room   job.Room
}

func (c *capture) Write(more []byte) (int, error) {
	const pieceSize = 64 << 10
	c.size += len(more)
	if err := c.room.Take(len(more)); err != nil {
		return 0, err
	}
	if last := len(c.pieces) - 1; last >= 0 && len(c.pieces[last]) < pieceSize {
		c.pieces[last] = append(c.pieces[last], more...)
	} else {
		c.pieces = append(c.pieces, bytes.Clone(more))
	}
	return len(more), nil
}

// peek reads the text and keeps it.
func (c *capture) peek() io.Reader {
	return definitions.Decoded(new(net.Buffers(slices.Clone(c.pieces))), encoding.Nop)
}

// take reads the text, and lets go of each piece that it has read.
func (c *capture) take() io.Reader {
	return definitions.Decoded(new(net.Buffers(c.pieces)), encoding.Nop)
}

// text is take as one string.
func (c *capture) text() string {
	var text strings.Builder
	text.Grow(c.size)
	_, _ = io.Copy(&text, c.take())
	return text.String()
}

// showUnused gives a person the end of what a program printed for its outputs, since it may say why the program failed.
func showUnused(call *job.Call, printed string) {
	const maxBytes = 16 << 10
	if call.Stderr == nil || strings.TrimSpace(printed) == "" || call.Tool.Outputs.Contains((*definitions.Value).IsSecret) {
		return
	}
	printed = secrets.Mask(printed, call.Tool.Inputs, call.Inputs)
	if len(printed) > maxBytes {
		printed = "…" + strings.ToValidUTF8(printed[len(printed)-maxBytes:], "")
	}
	_, _ = io.WriteString(call.Stderr, definitions.TrimLastNewline(printed)+"\n")
}

// tail keeps the end of a program's standard error.
type tail struct {
	text []byte
}

func (t *tail) Write(more []byte) (int, error) {
	const maxBytes = 256 << 10
	if t.text = append(t.text, more...); len(t.text) > 2*maxBytes {
		t.text = bytes.Clone(t.text[len(t.text)-maxBytes:])
	}
	return len(more), nil
}

func (t *tail) lastLine() string {
	text := bytes.TrimSpace(t.text)
	return strings.ToValidUTF8(string(bytes.TrimSpace(text[bytes.LastIndexByte(text, '\n')+1:])), "\uFFFD")
}

func takeOutputs(call *job.Call, stdout *capture) (map[string]any, error) {
	if call.Stream != nil {
		if outputs, streamed, err := streamOutputs(call.Tool, stdout, call.RowsOf(call.Stream.Output)); streamed {
			return outputs, err
		}
	}
	printed := stdout.text()
	outputs, err := readOutputs(call.Tool, printed)
	if err != nil {
		showUnused(call, printed)
	}
	return outputs, err
}

// streamOutputs is readOutputs for a caller that takes the items of a list one at a time, so that they are never all
// held as values. It reports false, and takes nothing, unless the text is sound JSON.
func streamOutputs(tool *definitions.Tool, stdout *capture, stream *job.Rows) (outputs map[string]any, streamed bool, err error) {
	var path []string
	if tool.Program.Stdout == "" {
		path = []string{stream.Output}
	} else if tool.Outputs.Get(stream.Output).Items.Type.IsText() {
		return nil, false, nil
	}
	found := false
	find := func(any) error {
		found = true
		return nil
	}
	if _, err := jsonvalue.Read(stdout.peek(), path, find); err != nil || !found {
		return nil, false, nil //nolint:nilerr // readOutputs words it
	}
	value, err := jsonvalue.Read(stdout.take(), path, stream.WriteItem)
	outputs, isObject := value.(map[string]any)
	if !isObject {
		outputs = map[string]any{}
	}
	outputs[stream.Output] = stream.List()
	return outputs, true, err
}

func readOutputs(tool *definitions.Tool, printed string) (map[string]any, error) {
	if !utf8.ValidString(printed) {
		return nil, job.BadOutput("The standard output of tool '%s' is not UTF-8 text.", tool.ID)
	}
	if name := tool.Program.Stdout; name != "" {
		value, given, err := readOutput(tool.Outputs.Get(name), printed)
		if err != nil {
			return nil, job.BadOutput("The standard output of tool '%s' cannot be read as its output '%s': %w.", tool.ID, name, err)
		}
		if !given {
			return nil, nil
		}
		return map[string]any{name: value}, nil
	}
	if strings.TrimSpace(printed) == "" {
		return nil, nil
	}
	value, err := jsonvalue.Parse([]byte(printed))
	outputs, isObject := value.(map[string]any)
	if items, isList := value.([]any); err == nil && !isObject && (!isList || len(items) > 0) { // PHP prints an empty map as []
		err = errors.New("it is another kind of JSON value")
	}
	if err != nil {
		return nil, job.BadOutput("The standard output of tool '%s' must be a JSON object of its outputs, but %w. "+
			"To take it as one output, name that in `stdout`.", tool.ID, err)
	}
	return outputs, nil
}

func readOutput(output *definitions.Value, printed string) (value any, given bool, err error) {
	switch {
	case output.Type.IsText():
		return definitions.TrimLastNewline(printed), true, nil
	case output.Items != nil && output.Items.Type.IsText():
		lines := make([]any, 0, strings.Count(printed, "\n")+1)
		for line := range strings.Lines(printed) {
			lines = append(lines, definitions.TrimLastNewline(line))
		}
		return lines, true, nil
	case strings.TrimSpace(printed) == "":
		return nil, false, nil
	}
	value, err = jsonvalue.Parse([]byte(printed))
	if err != nil && output.Type == definitions.TypeBoolean {
		return strings.TrimSpace(printed), true, nil // yes, True and the like are for coercion to read
	}
	return value, true, err
}
