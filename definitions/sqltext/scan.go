// Package sqltext reads what it can from the text of an SQL statement, without a parser: where its parameters are, and
// what it plainly does. It is shared between toolctl's folders, and is no part of the Go API.
package sqltext

import (
	"slices"
	"strings"
)

// Kind is a kind of database, by its name.
type Kind string

// The kinds.
const (
	SQLite     Kind = "SQLite"
	PostgreSQL Kind = "PostgreSQL"
	MySQL      Kind = "MySQL"
)

// token is a word in upper case, a string, a quoted name or a punctuation mark.
type token struct {
	text       string
	start, end int
	unclosed   string // "comment" or "quote", if it starts one that has no end
}

// name returns the token without quotes, or the dot before it.
func (t token) name() string { return strings.Trim(t.text, ".\"`[]") }

// scan leaves out comments and space. A comment that MySQL runs as code is one token.
func scan(text string, kind Kind) (tokens []token) {
	for end := 0; end < len(text); {
		rest, t := text[end:], token{start: end}
		comment, commentEnds := measureComment(rest, kind)
		quoted, quoteEnds := measureQuoted(rest, kind)
		if !commentEnds {
			t.unclosed = "comment"
		} else if !quoteEnds {
			t.unclosed = "quote"
		}
		word := rest // what follows these marks is a name, even if it is written as a keyword is
		if strings.HasPrefix(rest, "::") {
			word = rest[2:]
		} else if rest[0] == ':' || rest[0] == '.' {
			word = rest[1:]
		}
		end += max(comment, quoted, len(rest)-len(strings.TrimLeftFunc(word, isWordRune)), 1)
		isCode := kind == MySQL && (strings.HasPrefix(rest, "/*!") || strings.HasPrefix(rest, "/*M!"))
		if (comment == 0 || isCode) && rest[0] > ' ' {
			t.text, t.end = strings.ToUpper(text[t.start:end]), end
			tokens = append(tokens, t)
		}
	}
	return tokens
}

func startsWith(tokens []token, texts ...string) bool {
	return slices.EqualFunc(tokens[:min(len(tokens), len(texts))], texts, func(t token, text string) bool { return t.text == text })
}

// FirstKeyword returns the word that a statement starts with, in upper case.
func FirstKeyword(text string, kind Kind) string {
	for _, token := range scan(text, kind) {
		if token.text != "(" {
			return token.text
		}
	}
	return ""
}

func isWordRune(c rune) bool {
	return c == '_' || c == '$' || c > 127 || '0' <= c && c <= '9' || 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z'
}

// NameLength measures the name, of the form [A-Za-z_][A-Za-z0-9_]*, that text starts with.
func NameLength(text string) int {
	for i, c := range text {
		if letter := c == '_' || 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z'; !letter && (i == 0 || c < '0' || c > '9') {
			return i
		}
	}
	return len(text)
}

// measureComment measures the comment that text starts with.
func measureComment(text string, kind Kind) (length int, closed bool) {
	dashes := strings.HasPrefix(text, "--") && (kind != MySQL || len(text) == 2 || text[2] <= ' ')
	if dashes || kind == MySQL && text[0] == '#' {
		line, _, _ := strings.Cut(text, "\n")
		return len(line), true
	}
	if !strings.HasPrefix(text, "/*") {
		return 0, true
	}
	for i, depth := 2, 1; i < len(text); i++ {
		if strings.HasPrefix(text[i:], "*/") {
			i, depth = i+1, depth-1
			if depth == 0 {
				return i + 1, true
			}
		} else if kind == PostgreSQL && strings.HasPrefix(text[i:], "/*") {
			i, depth = i+1, depth+1
		}
	}
	return 0, false
}

// measureQuoted measures the string or quoted name that text starts with.
func measureQuoted(text string, kind Kind) (length int, closed bool) {
	start, closer, backslashes := 1, text[:1], false
	switch tag := NameLength(text[1:]); {
	case text[0] == '\'' || text[0] == '"':
		backslashes = kind == MySQL
	case text[0] == '`' && kind != PostgreSQL:
	case text[0] == '[' && kind == SQLite:
		closer = "]"
	case kind == PostgreSQL && (strings.HasPrefix(text, "E'") || strings.HasPrefix(text, "e'")):
		start, closer, backslashes = 2, "'", true
	case kind == PostgreSQL && text[0] == '$' && strings.HasPrefix(text[1+tag:], "$"):
		start, closer = tag+2, text[:tag+2]
	default:
		return 0, true
	}
	for i := start; i < len(text); i++ {
		switch {
		case backslashes && (text[i] == '\\' || strings.HasPrefix(text[i:], closer+closer)):
			i++
		case strings.HasPrefix(text[i:], closer):
			return i + len(closer), true
		}
	}
	return 0, false
}
