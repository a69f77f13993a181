package cmd

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"toolctl/definitions"
	"toolctl/definitions/jsonvalue"
	"toolctl/runner"
	"toolctl/validation"
)

// inputReader turns --input flags and pairs into arguments, reading the files that they name.
type inputReader struct {
	tool       *runner.Tool
	stdin      io.Reader
	stdinTaken string // what has read standard input
	room       int    // how many more bytes of input the limit allows
}

func (r *inputReader) read(inputs, pairs []string) ([]validation.Argument, error) {
	var arguments []validation.Argument
	values, pairs := cutValues(pairs)
	for i, text := range slices.Concat(inputs, pairs) {
		r.room -= len(text)
		read := r.flag
		if i >= len(inputs) {
			read = r.bare
		}
		argument, err := read(text)
		if err != nil {
			return nil, runner.Refuse(runner.InvalidOption, "%w", err)
		}
		arguments = append(arguments, argument)
	}
	for i, input := range inputsByPosition(r.tool, arguments, len(values)) {
		if input == nil {
			return nil, runner.Refuse(runner.InvalidOption, "%w", r.notPair(values[i]))
		} else if !utf8.ValidString(values[i]) {
			return nil, runner.Refuse(runner.InvalidOption, "%w", notUTF8(input.Name))
		}
		arguments = append(arguments, validation.Pair{Name: input.Name, Text: values[i]})
	}
	return arguments, nil
}

// cutValues returns the arguments before the first pair. Those after it need a name, or they could be the rest of a value that lacks
// its quotes. A statement such as "select 1 = 1" is no pair, as an input's name has no space.
func cutValues(args []string) (values, pairs []string) {
	first := slices.IndexFunc(args, func(arg string) bool {
		input := arg[:max(strings.IndexAny(arg, "=."), 0)]
		return isPair(arg) && !strings.ContainsFunc(input, unicode.IsSpace) || strings.HasPrefix(arg, "{") || strings.HasPrefix(arg, "@")
	})
	if first < 0 {
		return args, nil
	}
	return args[:first], args[first:]
}

// inputsByPosition returns the input for each of so many values, or nil for one too many. They are the required inputs that no other
// argument gives, and the last takes all the rest if it is a list.
func inputsByPosition(tool *runner.Tool, others []validation.Argument, count int) []*definitions.Value {
	inputs := make([]*definitions.Value, count)
	if count == 0 {
		return nil
	}
	given, _ := validation.Assemble(tool.Inputs.AsMap(), others)
	missing := slices.DeleteFunc(slices.Clone(tool.Inputs), func(v *definitions.Value) bool { return !v.Required() || given[v.Name] != nil })
	for i := copy(inputs, missing); i < count && i > 0 && inputs[i-1].Items != nil; i++ {
		inputs[i] = inputs[i-1]
	}
	return inputs
}

func (r *inputReader) flag(text string) (validation.Argument, error) {
	switch {
	case text == "-" || text == "@-":
		return r.document("-", "--input=-")
	case strings.HasPrefix(text, "@"):
		return r.document(text[1:], "--input="+text)
	case isPair(text):
		return r.pair(text)
	case !strings.ContainsAny(text, "{["):
		return nil, fmt.Errorf("--input takes a JSON object, @file, - or name=value%s.", r.notThis(text))
	}
	return jsonObject([]byte(text), "--input")
}

func (r *inputReader) bare(text string) (validation.Argument, error) {
	switch {
	case isPair(text):
		return r.pair(text)
	case strings.HasPrefix(text, "{"):
		return nil, fmt.Errorf("JSON inputs follow --input, as in --input='{\"name\":\"value\"}'.")
	case strings.HasPrefix(text, "@"):
		return nil, fmt.Errorf("Each argument after the tool's ID must be name=value%s. An @environment goes before `run`, and an @file after --input=.", r.notThis(text))
	}
	return nil, r.notPair(text)
}

func (r *inputReader) notPair(text string) error {
	return fmt.Errorf("Each argument after the tool's required inputs must be name=value%s. Put quotes around a value that holds spaces.", r.notThis(text))
}

func notUTF8(name string) error {
	return fmt.Errorf("The value of %s is not UTF-8 text. Set the terminal or script to UTF-8.", name)
}

// notThis quotes a bad argument back, unless it may be a secret that lost its name.
func (r *inputReader) notThis(text string) string {
	if r.tool.Inputs.Contains((*definitions.Value).IsSecret) {
		return ""
	}
	return ", not " + validation.Brief(strings.ToValidUTF8(text, "\uFFFD"))
}

func isPair(text string) bool {
	name, _, found := strings.Cut(text, "=")
	return found && strings.TrimRight(name, "@:") != "" && !strings.ContainsAny(name, `{["`) && !strings.Contains(name, ":/") // a URL is no pair
}

func (r *inputReader) pair(text string) (validation.Argument, error) {
	name, value, _ := strings.Cut(text, "=")
	name, fromFile := strings.CutSuffix(name, "@")
	name, isJSON := strings.CutSuffix(name, ":")
	if slices.Contains(strings.Split(name, "."), "") {
		return nil, fmt.Errorf("The name '%s' has an empty part. Put one dot between a map and its member.", name)
	}
	if fromFile {
		option := name + "@=" + value
		if input, _, _ := strings.Cut(name, "."); value != "-" && r.tool.Inputs.AsMap().Member(input).Contains((*definitions.Value).IsSecret) {
			option = "The file for " + name // what was given may be the secret itself
		}
		content, err := r.file(value, option)
		if err != nil {
			return nil, err
		}
		value = definitions.TrimLastNewline(string(content))
	}
	if !utf8.ValidString(name + value) {
		if fromFile {
			return nil, fmt.Errorf("The file for %s cannot be read: %w.", name, jsonvalue.ErrNotUTF8)
		}
		return nil, notUTF8(name)
	}
	return validation.Pair{Name: name, Text: value, JSON: isJSON}, nil
}

func (r *inputReader) document(path, option string) (validation.Argument, error) {
	text, err := r.file(path, option)
	if err != nil {
		return nil, err
	}
	if ending := strings.ToLower(filepath.Ext(path)); ending != ".yaml" && ending != ".yml" {
		return jsonObject(text, option)
	}
	document, err := definitions.ParseYAML(path, text)
	if err != nil {
		return nil, err
	}
	switch document.As(r.tool.Inputs.AsMap()).(type) {
	case map[string]any:
		return validation.Document{Literal: document}, nil
	case nil:
		return nil, fmt.Errorf("%s is empty. For no inputs, write {} in it or leave the flag out.", option)
	}
	return nil, fmt.Errorf("%s must hold a map of input names and values.", option)
}

func (r *inputReader) file(path, option string) ([]byte, error) {
	from := r.stdin
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return nil, fmt.Errorf("%s cannot be read: %w.", option, definitions.WithoutPath(err))
		}
		defer file.Close()
		from = file
	} else if r.stdinTaken != "" {
		return nil, fmt.Errorf("%s and %s both read standard input. Put one of them in a file.", r.stdinTaken, option)
	} else {
		r.stdinTaken = option
	}
	text, err := definitions.ReadText(from, max(r.room, 0))
	if err != nil {
		return nil, fmt.Errorf("%s cannot be read: %w.", option, definitions.WithoutPath(err))
	}
	r.room -= len(text)
	return text, nil
}

func jsonObject(text []byte, what string) (validation.Argument, error) {
	value, err := jsonvalue.Parse(text)
	if err != nil {
		return nil, fmt.Errorf("%s cannot be read: %w.", what, err)
	}
	members, isObject := value.(map[string]any)
	if _, isList := value.([]any); isList {
		return nil, fmt.Errorf("%s must be a JSON object of input names and values, not an array.", what)
	} else if !isObject {
		return nil, fmt.Errorf("%s must be a JSON object of input names and values.", what)
	}
	return validation.Object{Members: members, Text: text}, nil
}
