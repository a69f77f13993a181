package definitions

import (
	"errors"
	"slices"
	"strings"
)

// Split cuts the statement at its :name parameters, as that kind of database reads it: nothing in a string, a
// quoted name, a comment or a :: cast is one. Parts holds the text before, between and after them.
func (q *Query) Split(kind Kind) (parts, names []string, err error) {
	text, partStart, ended, empty := q.Text, 0, false, true
	var brackets []byte
	for i := 0; i < len(text); {
		rest := text[i:]
		if length, closed := sqlComment(rest, kind); !closed {
			return nil, nil, errors.New("A comment in the statement is not closed.")
		} else if length > 0 || strings.ContainsRune(" \t\r\n;", rune(rest[0])) {
			if rest[0] == ';' && !ended {
				parts, ended = append(parts, text[partStart:i]), true
			}
			i += max(length, 1)
			continue
		}
		empty = false
		if ended {
			return nil, nil, errors.New("'sql' holds more than one statement. Make each a step of its own, under `steps`.")
		}

		length, closed := sqlQuoted(rest, kind)
		switch name := parameterName(rest); {
		case !closed:
			return nil, nil, errors.New("A quote in the statement is not closed.")
		case length > 0:
		case strings.HasPrefix(rest, "::"):
			length = 2
		case name != "" && (!isSlice(text[:i], brackets) || kind != PostgreSQL):
			parts, names = append(parts, text[partStart:i]), append(names, name)
			length = 1 + len(name)
			partStart = i + length
		case isOwnParameter(rest, kind):
			return nil, nil, errors.New("Parameters are written as :name, with the name of an input.")
		case rest[0] == '[' || rest[0] == '(':
			brackets = append(brackets, rest[0])
		case rest[0] == ']' || rest[0] == ')':
			brackets = brackets[:max(len(brackets)-1, 0)]
		default:
			length = len(rest) - len(strings.TrimLeftFunc(rest, isWordRune)) // a word whole, as it may hold $ or end in E
		}
		i += max(length, 1)
	}
	if empty {
		return nil, nil, errors.New("'sql' holds no statement.")
	}
	if kind == PostgreSQL && copiesThroughClient(text) {
		return nil, nil, errors.New("COPY cannot use STDIN or STDOUT here, as a tool has no stream to give it. Use INSERT with --batch, or SELECT.")
	}
	if turnsForeignKeysOff(text, kind) {
		return nil, nil, errors.New("Foreign keys stay on: the setting would end with this statement, and later ones would still cascade. " +
			"Take it out, or do this work in the database's own shell.")
	}
	if !ended {
		parts = append(parts, text[partStart:])
	}
	return parts, names, nil
}

func isWordRune(c rune) bool {
	return c == '_' || c == '$' || c > 127 || '0' <= c && c <= '9' || 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z'
}

// parameterName returns the name, dots and all, of the parameter that text starts with.
func parameterName(text string) string {
	if text[0] != ':' {
		return ""
	}
	end := 1 + nameLength(text[1:])
	for end > 1 && strings.HasPrefix(text[end:], ".") && nameLength(text[end+1:]) > 0 {
		end += 1 + nameLength(text[end+1:])
	}
	return text[1:end]
}

// isSlice reports whether a colon after this text parts the bounds of an array slice, as in tags[low:high].
func isSlice(before string, brackets []byte) bool {
	return len(brackets) > 0 && brackets[len(brackets)-1] == '[' &&
		(strings.HasSuffix(before, ")") || strings.TrimRightFunc(before, isWordRune) != before)
}

// isOwnParameter reports whether text starts with a parameter in the database's own syntax, which nothing would fill.
func isOwnParameter(text string, kind Kind) bool {
	startsWord := len(text) > 1 && isWordRune(rune(text[1]))
	switch kind {
	case PostgreSQL:
		return text[0] == '$' && startsWord
	case SQLite:
		return text[0] == '?' || slices.Contains([]byte("$@:"), text[0]) && startsWord
	}
	return text[0] == '?'
}

// sqlComment measures the comment that text starts with.
func sqlComment(text string, kind Kind) (length int, closed bool) {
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

// sqlQuoted measures the string or quoted name that text starts with.
func sqlQuoted(text string, kind Kind) (length int, closed bool) {
	start, closer, backslashes := 1, text[:1], false
	switch tag := nameLength(text[1:]); {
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
