package screen

import (
	"strings"
	"toolctl/definitions/jsonvalue"
)

// Values prints named JSON values as an indented outline.
func (s *Stream) Values(values jsonvalue.Object) {
	if len(values) > 0 {
		s.Println(s.Outline(values))
	}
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
