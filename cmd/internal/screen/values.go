package screen

import (
	"strings"

	"github.com/mattn/go-runewidth"

	"toolctl/definitions/jsonvalue"
)

// Values prints named JSON values as an indented outline.
func (s *Stream) Values(values jsonvalue.Object) {
	if len(values) > 0 {
		s.Println(s.Outline(values))
	}
}

// Fields prints one row as its names, with their values lined up beside them. No value is cut.
func (s *Stream) Fields(fields jsonvalue.Object) {
	width := 0
	for _, field := range fields {
		width = max(width, runewidth.StringWidth(Line(field.Name)))
	}
	var text strings.Builder
	for _, field := range fields {
		value := block(plain(field.Value), strings.Repeat(" ", width)+gap)
		if field.Value == nil {
			value = s.Paint(Faint, value)
		}
		text.WriteString(s.Paint(Name, runewidth.FillRight(Line(field.Name), width)) + gap + value + "\n")
	}
	s.Print(text.String())
}

// Outline returns what Values prints.
func (s *Stream) Outline(values jsonvalue.Object) string {
	var text strings.Builder
	s.outline(&text, values, "")
	return text.String()
}

// outline writes a value from the current column, indenting any further lines.
func (s *Stream) outline(text *strings.Builder, value any, indent string) {
	newline := func(i int) {
		if i > 0 {
			text.WriteString("\n" + indent)
		}
	}
	if !hasParts(value) {
		if plain, ok := value.(string); ok && strings.TrimSpace(plain) != "" {
			text.WriteString(block(plain, indent))
		} else {
			text.WriteString(Line(jsonvalue.Encode(value)))
		}
		return
	}
	if items, ok := value.([]any); ok {
		for i, item := range items {
			newline(i)
			text.WriteString("- ")
			s.outline(text, item, indent+gap)
		}
		return
	}
	for i, member := range members(value) {
		newline(i)
		text.WriteString(s.Paint(Name, Line(member.Name)+":"))
		if lines, _ := member.Value.(string); hasParts(member.Value) || strings.Contains(lines, "\n") {
			text.WriteString("\n" + indent + gap)
		} else {
			text.WriteString(" ")
		}
		s.outline(text, member.Value, indent+gap)
	}
}

func hasParts(value any) bool {
	switch value := value.(type) {
	case []any:
		return len(value) > 0
	case map[string]any:
		return len(value) > 0
	case jsonvalue.Object:
		return len(value) > 0
	}
	return false
}

func members(value any) jsonvalue.Object {
	if unordered, ok := value.(map[string]any); ok {
		return jsonvalue.Sorted(unordered)
	}
	return value.(jsonvalue.Object)
}
