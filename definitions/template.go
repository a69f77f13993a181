package definitions

import (
	"fmt"
	"slices"
	"strings"
	"toolctl/definitions/sqltext"
)

// Template is text with placeholders in it.
type Template []Segment

// Segment is one piece of a template: a placeholder, or else literal text.
type Segment struct {
	Text        string
	Placeholder *Placeholder
}

// Placeholder names a value of the call, as {{inputs.customer.label}} does.
type Placeholder struct {
	Path []string // starts with inputs, outputs, steps or item
	At   Position

	Value   *Value // what is declared there; of type any where only the call can tell
	missing bool   // something along the path is optional and has no default
}

// name returns the placeholder's path as it is written.
func (p *Placeholder) name() string { return strings.Join(p.Path, ".") }

func (p *Placeholder) String() string { return "{{" + p.name() + "}}" }

// Placeholders returns the template's placeholders in order.
func (t Template) Placeholders() []*Placeholder {
	var placeholders []*Placeholder
	for _, segment := range t {
		if segment.Placeholder != nil {
			placeholders = append(placeholders, segment.Placeholder)
		}
	}
	return placeholders
}

// Alone returns the placeholder that is the whole template, or nil.
func (t Template) Alone() *Placeholder {
	if len(t) != 1 {
		return nil
	}
	return t[0].Placeholder
}

// Literal returns the template's text and whether that is all of it. If not, the text ends at the first placeholder.
func (t Template) Literal() (text string, whole bool) {
	if len(t) == 0 {
		return "", true
	}
	return t[0].Text, len(t) == 1 && t[0].Placeholder == nil
}

// parseTemplate splits text at each {{word.…}}. Other uses of braces, such as Go's {{.Names}}, stay text, and so
// does {{item}} outside a loop.
func parseTemplate(text string, inLoop bool) (Template, error) {
	var template Template
	var literal strings.Builder
	flush := func() {
		if literal.Len() > 0 {
			template = append(template, Segment{Text: literal.String()})
			literal.Reset()
		}
	}
	for {
		start := strings.Index(text, "{{")
		if start < 0 {
			literal.WriteString(text)
			flush()
			return template, nil
		}
		literal.WriteString(text[:start])
		text = text[start:]
		if rest, escaped := strings.CutPrefix(text, "{{{{"); escaped {
			literal.WriteString("{{")
			text = rest
			continue
		}
		inside := strings.TrimLeft(text[2:], " \t")
		word := inside[:sqltext.NameLength(inside)]
		isItem := inLoop && word == LoopItem && strings.HasPrefix(strings.TrimLeft(inside[len(word):], " \t"), "}}")
		if !isItem && (word == "" || !strings.HasPrefix(inside[len(word):], ".")) {
			literal.WriteByte('{')
			text = text[1:]
			continue
		}
		name, rest, closed := strings.Cut(inside, "}}")
		if !closed {
			return nil, fmt.Errorf("The placeholder that starts with {{%s. is not closed. End it with }}, or write {{{{ for a literal {{.", word)
		}
		path := strings.Split(strings.TrimRight(name, " \t"), ".")
		if slices.Contains(path, "") {
			return nil, fmt.Errorf("The placeholder {{%s}} has an empty part.", name)
		}
		flush()
		template = append(template, Segment{Placeholder: &Placeholder{Path: path}})
		text = rest
	}
}
