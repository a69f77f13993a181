package sqltext

import (
	"errors"
	"slices"
	"strings"
)

// Split cuts the statement at its :name parameters, as that kind of database reads it: nothing in a string, a
// quoted name, a comment or a :: cast is one. Parts holds the text before, between and after them.
func Split(text string, kind Kind) (parts, names []string, err error) {
	partStart, ended, empty := 0, false, true
	var brackets []byte
	tokens := scan(text, kind)
	length := statementLength(tokens)
	for i, t := range tokens {
		rest := text[t.start:]
		switch name := parameterName(rest); {
		case t.start < partStart, t.unclosed == "" && strings.HasPrefix(t.text, "/*"): // within a parameter, or a comment
			continue
		case t.text == ";" && i >= length:
			if !ended {
				parts, ended = append(parts, text[partStart:t.start]), true
			}
			continue
		case ended && t.unclosed != "comment":
			return nil, nil, errors.New("'sql' holds more than one statement. Make each a step of its own, under `steps`.")
		case t.unclosed != "":
			return nil, nil, errors.New("A " + t.unclosed + " in the statement is not closed.")
		case name != "" && (!isSlice(text[:t.start], brackets) || kind != PostgreSQL):
			parts, names = append(parts, text[partStart:t.start]), append(names, name)
			partStart = t.start + 1 + len(name)
		case isOwnParameter(rest, kind):
			return nil, nil, errors.New("Parameters are written as :name, with the name of an input.")
		case t.text == "[" || t.text == "(":
			brackets = append(brackets, rest[0])
		case t.text == "]" || t.text == ")":
			brackets = brackets[:max(len(brackets)-1, 0)]
		}
		empty = false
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

// parameterName returns the name, dots and all, of the parameter that text starts with.
func parameterName(text string) string {
	if text[0] != ':' {
		return ""
	}
	end := 1 + NameLength(text[1:])
	for end > 1 && strings.HasPrefix(text[end:], ".") && NameLength(text[end+1:]) > 0 {
		end += 1 + NameLength(text[end+1:])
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
		quoted, _ := measureQuoted(text, kind)
		return text[0] == '$' && startsWord && quoted == 0
	case SQLite:
		return text[0] == '?' || slices.Contains([]byte("$@:"), text[0]) && startsWord
	}
	return text[0] == '?'
}

// InList reports whether the parameter between two parts of a statement stands alone in IN (...). SQL has no empty
// list, so ifEmpty is what replaces the parameter and the part after it: IN then matches no row, and NOT IN every row.
func InList(before, after string, kind Kind) (ifEmpty string, alone bool) {
	opening, closing := scan(before, kind), scan(after, kind)
	slices.Reverse(opening)
	switch {
	case !startsWith(opening, "(", "IN") || !startsWith(closing, ")"):
		return "", false
	case startsWith(opening, "(", "IN", "NOT"):
		return "NULL) IS NULL " + after[closing[0].end:], true
	}
	return "NULL) IS NOT NULL " + after[closing[0].end:], true
}

// ControlsTransaction reports whether a statement begins or ends a transaction or a savepoint.
func ControlsTransaction(text string, kind Kind) bool {
	tokens := scan(text, kind)
	switch FirstKeyword(text, kind) {
	case "BEGIN":
		return !startsWith(tokens, "BEGIN", "NOT", "ATOMIC") // a block of statements in MariaDB
	case "COMMIT", "END", "ROLLBACK", "ABORT", "SAVEPOINT", "RELEASE":
		return true
	}
	return startsWith(tokens, "START", "TRANSACTION") || startsWith(tokens, "PREPARE", "TRANSACTION") ||
		startsWith(tokens, "XA", "START") || startsWith(tokens, "XA", "BEGIN")
}

// copiesThroughClient reports whether a statement of PostgreSQL is a COPY whose data the client must send or take.
func copiesThroughClient(text string) bool {
	tokens := scan(text, PostgreSQL)
	if !startsWith(tokens, "COPY") {
		return false
	}
	target := copyTarget(tokens)
	return len(target) > 1 && (target[1].text == "STDIN" || target[1].text == "STDOUT")
}

// copyTarget takes the tokens of a COPY, and returns them from its own FROM or TO on.
func copyTarget(tokens []token) []token { return tokens[find(tokens, "FROM", "TO"):] }

// turnsForeignKeysOff reports whether a statement sets SQLite's or MySQL's switch for them to anything but on.
func turnsForeignKeysOff(text string, kind Kind) bool {
	keyword, tokens := FirstKeyword(text, kind), scan(text, kind)
	if (kind != SQLite || keyword != "PRAGMA") && (kind != MySQL || keyword != "SET" || startsWith(tokens, "SET", "STATEMENT")) {
		return false
	}
	for i, token := range tokens[:max(len(tokens)-2, 0)] {
		if name := token.name(); name == "FOREIGN_KEYS" || name == "FOREIGN_KEY_CHECKS" {
			return !slices.Contains([]string{"ON", "TRUE", "YES", "1"}, strings.Trim(tokens[i+2].text, `'"`))
		}
	}
	return false
}
