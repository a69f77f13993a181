package definitions

import (
	"bytes"
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"
	"toolctl/definitions/jsonvalue"

	"go.yaml.in/yaml/v4"
)

// ParseYAML reads a YAML or JSON file of data. Its errors are definition errors in the file of that name.
func ParseYAML(file string, text []byte) (Literal, error) {
	r := &reader{file: file} // with no lines: data, unlike a definition, is never quoted back
	return Literal{r.parse(text, MaxInputBytes)}, r.err()
}

// parse returns the document with its aliases and merge keys expanded, or nil if it is empty or unreadable.
func (r *reader) parse(text []byte, limit int) *yaml.Node {
	if offset := jsonvalue.FirstNonText(text); offset >= 0 {
		r.failAt(r.position(jsonvalue.LineAndColumn(text, offset)), "The file cannot be read: %s.", jsonvalue.ErrNotUTF8)
		return nil
	}
	var document, another yaml.Node
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	err := decoder.Decode(&document)
	if err == nil {
		err = decoder.Decode(&another)
	}
	switch {
	case err != nil && !errors.Is(err, io.EOF):
		r.failSyntax(text, err)
		return nil
	case len(another.Content) > 0 && !isNull(another.Content[0]):
		r.fail(&another, "The file holds a second YAML document. Give it a file of its own.")
		return nil
	case len(document.Content) == 0:
		return nil
	}
	expansion := expansion{reader: r, limit: limit, anchored: map[*yaml.Node]extent{}}
	root, _ := expansion.expand(document.Content[0], 1)
	return root
}

// yamlLines splits text where the parser counts a new line, so that a position finds the line that it means.
func yamlLines(text []byte) []string {
	breaks := strings.NewReplacer("\r\n", "\n", "\r", "\n", "\u0085", "\n", "\u2028", "\n", "\u2029", "\n")
	return strings.Split(breaks.Replace(string(text)), "\n")
}

func (r *reader) failSyntax(text []byte, err error) {
	var syntax *yaml.LoadError
	if !errors.As(err, &syntax) {
		r.failAt(r.position(1, 1), "The file is not valid YAML: %v.", err)
		return
	}
	at := r.position(syntax.Mark.Line, syntax.Mark.Column)
	lines := yamlLines(text)
	line := lines[min(max(at.Line, 1), len(lines))-1]
	control := regexp.MustCompile(`[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x84\x86-\x9f\x{fffe}\x{ffff}]`).FindIndex(text)
	hardSpace := regexp.MustCompile(`(?m)^[ -]*(\w+:)?\x{a0}`).FindIndex(text)
	switch {
	case at.Line == 0 && control != nil: // the parser gives these no position
		r.failAt(r.position(jsonvalue.LineAndColumn(text, control[0])), "The line holds a control character. Remove it, or write it as an escape in double quotes.")
	case hardSpace != nil:
		r.failAt(r.position(jsonvalue.LineAndColumn(text, hardSpace[1]-len("\u00a0"))), "The line has a no-break space, as text copied from a web page may. Type a plain space in its place.")
	case strings.HasPrefix(line, "```"):
		r.failAt(at, "The line is a Markdown code fence. Remove it.")
	case strings.HasPrefix(strings.TrimLeft(line, " "), "\t"):
		r.failAt(at, "The line is indented with a tab, which YAML does not allow. Use spaces.")
	case strings.Contains(syntax.Message, "unknown anchor"): // its name may be a password
		r.failAt(at, "A value that starts with * is an alias, and no anchor has its name. If it is text, put quotes around it.")
	case strings.Contains(syntax.Message, "depth"):
		r.failLimit(at, jsonvalue.ErrTooDeep)
	case regexp.MustCompile(`(^|[-:,\[]\s*)[^"'\s]*\{\{\w+\.`).MatchString(line):
		r.failAt(at, "The file is not valid YAML: %s. Put quotes around text that holds a placeholder.", syntax.Message)
	case syntax.ContextMark.Line > 0 && syntax.ContextMark.Line != at.Line:
		r.failAt(at, "The file is not valid YAML: %s, %s that starts on line %d.", syntax.Message, syntax.ContextMsg, syntax.ContextMark.Line)
	default:
		r.failAt(at, "The file is not valid YAML: %s.", syntax.Message)
	}
}

// expansion replaces each alias with the node that it names. Nothing is copied, so refusing a document that would
// be huge costs no more than reading it.
type expansion struct {
	*reader
	limit, size int
	anchored    map[*yaml.Node]extent
}

// extent is what a node would take up if it were written out.
type extent struct {
	size, levels int
}

// expand returns the node and its levels of nesting, or nil past a limit.
func (x *expansion) expand(node *yaml.Node, depth int) (expanded *yaml.Node, levels int) {
	if node.Kind == yaml.AliasNode {
		named, complete := x.anchored[node.Alias]
		if !complete { // it is inside what it names, so there is no end to its depth
			named.levels = jsonvalue.MaxDepth + 1
		}
		if !x.fits(node, named, depth) {
			return nil, 0
		}
		return node.Alias, named.levels
	}
	start := x.size
	if node.Kind != yaml.ScalarNode {
		levels = 1
	}
	if !x.fits(node, extent{max(len(node.Value), 1), levels}, depth) {
		return nil, 0
	}
	for i, child := range node.Content {
		var below int
		if node.Content[i], below = x.expand(child, depth+1); node.Content[i] == nil {
			return nil, 0
		}
		levels = max(levels, below+1)
	}
	if node.Kind == yaml.MappingNode {
		node.Content = x.distinctEntries(node.Content)
	}
	if node.Anchor != "" {
		x.anchored[node] = extent{x.size - start, levels}
	}
	return node, levels
}

// fits counts more of the document, and reports the limit that it passes.
func (x *expansion) fits(node *yaml.Node, more extent, depth int) bool {
	switch x.size += more.size; {
	case depth-1+more.levels > jsonvalue.MaxDepth:
		x.failLimit(x.at(node), jsonvalue.ErrTooDeep)
	case x.size <= x.limit:
		return true
	case x.limit == MaxInputBytes:
		x.failLimit(x.at(node), ErrTooLarge)
	default:
		x.fail(node, "%s", fileTooLarge(" once its aliases are expanded"))
	}
	return false
}

// distinctEntries reports keys that are repeated or not text, and lays each `<<` map under the others.
func (x *expansion) distinctEntries(content []*yaml.Node) []*yaml.Node {
	var entries, merged []*yaml.Node
	seen := make(map[string]*yaml.Node, len(content)/2)
	for pair := range slices.Chunk(content, 2) {
		key, value := pair[0], pair[1]
		switch first := seen[key.Value]; {
		case key.Kind != yaml.ScalarNode:
			x.fail(key, "A key must be text. If this is a placeholder, put quotes around it.")
		case first != nil:
			x.fail(key, "The key '%s' is repeated; it first appears on line %d.", key.Value, first.Line)
		case key.Value == "<<" && key.Style == 0 && value.Kind == yaml.MappingNode:
			merged = value.Content
		default:
			entries = append(entries, key, value)
		}
		seen[key.Value] = key
	}
	for pair := range slices.Chunk(merged, 2) {
		if seen[pair[0].Value] == nil {
			entries = append(entries, pair...)
		}
	}
	return entries
}
