package screen

import (
	"strings"
)

// MarkdownTable prints rows whose cells are already Markdown.
func (s *Stream) MarkdownTable(heading []string, rows [][]string) {
	var text strings.Builder
	text.WriteString("| " + strings.Join(heading, " | ") + " |\n|" + strings.Repeat(" --- |", len(heading)))
	for _, row := range rows {
		text.WriteString("\n| " + strings.Join(row, " | ") + " |")
	}
	s.Println(text.String())
}

// Markdown turns any text into one line of Markdown that shows that text.
func Markdown(text string) string {
	text = Line(strings.Join(strings.Fields(text), " "))
	var safe strings.Builder
	digits := len(text) - len(strings.TrimLeft(text, "0123456789"))
	for i, c := range text {
		inNumber := c != '=' && i+1 < len(text) && '0' <= text[i+1] && text[i+1] <= '9'
		startsBlock := !inNumber && (i == 0 && strings.ContainsRune("-+=", c) || i == digits && i > 0 && strings.ContainsRune(".)", c))
		insideWord := c == '_' && i > 0 && i+1 < len(text) && isAlphanumeric(text[i-1]) && isAlphanumeric(text[i+1])
		if startsBlock || strings.ContainsRune("\\`*_[]<>|&~#$", c) && !insideWord {
			safe.WriteByte('\\')
		}
		safe.WriteRune(c)
	}
	return safe.String()
}

func isAlphanumeric(c byte) bool {
	return '0' <= c && c <= '9' || 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z'
}

// CodeBlock fences one line of any text.
func CodeBlock(language, text string) string {
	fence := "```"
	for strings.Contains(text, fence) {
		fence += "`"
	}
	return fence + language + "\n" + Line(text) + "\n" + fence
}
