package program

import (
	"bytes"
	"errors"
	"strings"
	"unicode/utf8"

	"toolctl/definitions"
	"toolctl/runner/internal/job"
)

const errTooMuchOutput definitions.LimitError = "The tool printed more than the limit of 64 MiB. Have it write to a file, and return the path."

// capture keeps a program's standard output, up to the limit.
type capture struct {
	text []byte
}

func (c *capture) Write(more []byte) (int, error) {
	if len(c.text)+len(more) > definitions.MaxOutputBytes {
		return 0, errTooMuchOutput
	}
	c.text = append(c.text, more...)
	return len(more), nil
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

func readOutputs(tool *definitions.Tool, printed []byte) (map[string]any, error) {
	printed, err := definitions.ReadText(bytes.NewReader(printed), definitions.MaxOutputBytes)
	if err != nil || !utf8.Valid(printed) {
		return nil, job.BadOutput("The standard output of tool '%s' is not UTF-8 text.", tool.ID)
	}
	if name := tool.Program.Stdout; name != "" {
		value, given, err := readOutput(tool.Outputs.Get(name), string(printed))
		if err != nil {
			return nil, job.BadOutput("The standard output of tool '%s' cannot be read as its output '%s': %w.", tool.ID, name, err)
		}
		if !given {
			return nil, nil
		}
		return map[string]any{name: value}, nil
	}
	if len(bytes.TrimSpace(printed)) == 0 {
		return nil, nil
	}
	value, err := definitions.ParseJSON(printed)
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
	value, err = definitions.ParseJSON([]byte(printed))
	if err != nil && output.Type == definitions.TypeBoolean {
		return strings.TrimSpace(printed), true, nil // yes, True and the like are for coercion to read
	}
	return value, true, err
}
