package definitions

import (
	"fmt"
	"iter"
	"slices"
	"strconv"
	"time"
	"toolctl/definitions/jsonvalue"
	"toolctl/definitions/suggest"

	"go.yaml.in/yaml/v4"
)

// reader turns the nodes of one file into Go values. It notes each mistake and carries on, so that one pass finds
// them all. Its methods take a nil node as an absent key.
type reader struct {
	file  string
	lines []string
	errs  Errors
}

func newReader(file string, text []byte) *reader {
	return &reader{file: file, lines: yamlLines(text)}
}

func (r *reader) position(line, column int) Position {
	const maxLineLength = 1000 // a line is shown again with each mistake in it
	at := Position{File: r.file, Line: line, Column: column}
	if line >= 1 && line <= len(r.lines) && len(r.lines[line-1]) <= maxLineLength {
		at.Text = r.lines[line-1]
	}
	return at
}

func (r *reader) at(node *yaml.Node) Position {
	if node == nil {
		return r.position(1, 1)
	}
	return r.position(node.Line, node.Column)
}

// conceal keeps the lines of a node that holds a secret out of error messages.
func (r *reader) conceal(node *yaml.Node) {
	if node == nil || node.Line > len(r.lines) {
		return
	}
	r.lines[node.Line-1] = ""
	for _, child := range node.Content {
		r.conceal(child)
	}
}

func (r *reader) fail(node *yaml.Node, format string, args ...any) {
	r.failAt(r.at(node), format, args...)
}

func (r *reader) failAt(at Position, format string, args ...any) {
	r.errs = append(r.errs, at.Errorf(format, args...))
}

func (r *reader) failLimit(at Position, limit error) {
	r.failAt(at, "The file is past a limit: %s.", limit)
}

func (r *reader) err() error {
	for _, e := range r.errs {
		if e.Position.File == r.file { // a line may have been concealed since
			e.Position = r.position(e.Position.Line, e.Position.Column)
		}
	}
	return r.errs.Err()
}

func isNull(node *yaml.Node) bool {
	return node == nil || isPlain(node) && slices.Contains([]string{"", "~", "null", "Null", "NULL"}, node.Value)
}

func isPlain(node *yaml.Node) bool {
	return node.Kind == yaml.ScalarNode && (node.Style == 0 || node.Style == yaml.TaggedStyle && node.Tag != "!!str")
}

// entries yields the keys and values of a map whose keys the author chooses.
func (r *reader) entries(node *yaml.Node, what string) iter.Seq2[*yaml.Node, *yaml.Node] {
	return func(yield func(key, value *yaml.Node) bool) {
		if isNull(node) {
			return
		}
		if node.Kind != yaml.MappingNode {
			r.fail(node, "%s must be a map of keys and values.", what)
			return
		}
		for pair := range slices.Chunk(node.Content, 2) {
			if !yield(pair[0], pair[1]) {
				return
			}
		}
	}
}

// section is a map whose keys toolctl defines.
type section struct {
	*reader
	node         *yaml.Node
	keys, values map[string]*yaml.Node
	suggested    []string // the keys that unknown ones seem to mean
}

func (r *reader) section(node *yaml.Node, what string, known []string) section {
	s := section{reader: r, node: node, keys: map[string]*yaml.Node{}, values: map[string]*yaml.Node{}}
	for key, value := range r.entries(node, what) {
		switch {
		case !slices.Contains(known, key.Value) && node.Style&yaml.FlowStyle != 0 && isNull(value): // it may be half a password
			r.fail(key, "Between { and }, a comma ends a value. Put quotes around text that holds one.")
		case !slices.Contains(known, key.Value):
			r.fail(key, "Unknown key '%s'. %s", key.Value, suggest.Sentence(key.Value, known))
			s.suggested = append(s.suggested, suggest.Nearest(key.Value, known)...)
		case isNull(value):
			s.keys[key.Value] = key
		default:
			s.keys[key.Value], s.values[key.Value] = key, value
		}
	}
	if !isNull(node) && node.Kind != yaml.MappingNode {
		s.suggested = known
	}
	return s
}

func (s section) has(key string) bool { return s.values[key] != nil }

// need reports a missing key, unless that would repeat a mistake already noted.
func (s section) need(key, example string) {
	if !s.has(key) && !slices.Contains(s.suggested, key) {
		s.fail(s.node, "The key '%s' is missing. Add it, as in `%s: %s`.", key, key, example)
	}
}

// forbid reports each of the keys that is present.
func (s section) forbid(reason string, keys ...string) {
	for _, key := range keys {
		if s.has(key) {
			s.fail(s.keys[key], "The key '%s' %s.", key, reason)
			delete(s.values, key)
		}
	}
}

func (s section) text(key string) string { return s.scalar(s.values[key], quoted(key)) }

func (r *reader) scalar(node *yaml.Node, what string) string {
	if node == nil {
		return ""
	}
	if node.Kind != yaml.ScalarNode {
		r.fail(node, "%s must be text. Put quotes around text that starts with { or [.", what)
	}
	return node.Value
}

// items returns the items of a list. A lone scalar counts as a list of one.
func (r *reader) items(node *yaml.Node, what string) []*yaml.Node {
	switch {
	case isNull(node):
		return nil
	case node.Kind == yaml.ScalarNode:
		return []*yaml.Node{node}
	case node.Kind != yaml.SequenceNode:
		r.fail(node, "%s must be a list.", what)
		return nil
	}
	return node.Content
}

func (s section) list(key string) []*yaml.Node { return s.items(s.values[key], quoted(key)) }

func (s section) texts(key string) []string { return s.scalars(s.values[key], quoted(key)) }

func (r *reader) scalars(node *yaml.Node, what string) []string {
	var texts []string
	for _, item := range r.items(node, what) {
		if item.Kind != yaml.ScalarNode || item.Value == "" {
			r.fail(item, "%s takes only text that is not empty. Put quotes around text that holds ': '.", what)
			continue
		}
		texts = append(texts, item.Value)
	}
	return texts
}

func (s section) flag(key string, otherwise bool) bool {
	if !s.has(key) {
		return otherwise
	}
	truth, ok := jsonvalue.ParseBool(s.values[key].Value)
	if !ok {
		s.fail(s.values[key], "'%s' must be true or false.", key)
	}
	return truth
}

func (s section) choice(key string, choices ...string) string {
	return s.oneOf(s.values[key], key, choices)
}

func (r *reader) oneOf(node *yaml.Node, what string, choices []string) string {
	if node == nil {
		return ""
	}
	if !slices.Contains(choices, node.Value) {
		r.fail(node, "Unknown %s '%s'. %s", what, node.Value, suggest.Sentence(node.Value, choices))
		return ""
	}
	return node.Value
}

func (r *reader) natural(node *yaml.Node, what string) int {
	number, err := strconv.ParseInt(node.Value, 10, 32)
	if err != nil || number < 0 {
		r.fail(node, "%s must be a whole number from 0 to 2147483647.", what)
		return 0
	}
	return int(number)
}

func (s section) duration(key string) time.Duration {
	if !s.has(key) {
		return 0
	}
	duration, err := ParseDuration(s.text(key))
	if err != nil {
		s.fail(s.values[key], "'%s' %v.", key, err)
	}
	return duration
}

// ParseDuration reads a length of time that is not negative. Its error is the end of a sentence.
func ParseDuration(text string) (time.Duration, error) {
	duration, err := time.ParseDuration(text)
	if err != nil || duration < 0 {
		return 0, fmt.Errorf("must be a time with a unit, such as 500ms, 30s, 5m or 2h, not '%s'", text)
	}
	return duration, nil
}

func quoted(key string) string { return "'" + key + "'" }
