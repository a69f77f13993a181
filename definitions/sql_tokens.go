package definitions

import (
	"slices"
	"strings"
)

// FirstKeyword returns the word that a statement starts with, in upper case.
func FirstKeyword(text string, kind Kind) string {
	for _, token := range sqlTokens(text, kind) {
		if token.text != "(" {
			return token.text
		}
	}
	return ""
}

// InList reports whether the parameter between two parts of a statement stands alone in IN (...). SQL has no empty
// list, so ifEmpty is what replaces the parameter and the part after it: IN then matches no row, and NOT IN every row.
func InList(before, after string, kind Kind) (ifEmpty string, alone bool) {
	opening, closing := sqlTokens(before, kind), sqlTokens(after, kind)
	slices.Reverse(opening)
	switch {
	case !startsWith(opening, "(", "IN") || !startsWith(closing, ")"):
		return "", false
	case startsWith(opening, "(", "IN", "NOT"):
		return "NULL) IS NULL " + after[closing[0].end:], true
	}
	return "NULL) IS NOT NULL " + after[closing[0].end:], true
}

// controlsTransaction reports whether a statement begins or ends a transaction or a savepoint.
func controlsTransaction(text string, kind Kind) bool {
	tokens := sqlTokens(text, kind)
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
	tokens := sqlTokens(text, PostgreSQL)
	if !startsWith(tokens, "COPY") {
		return false
	}
	target := copyTarget(tokens)
	return len(target) > 1 && (target[1].text == "STDIN" || target[1].text == "STDOUT")
}

// copyTarget takes the tokens of a COPY, and returns them from its own FROM or TO on.
func copyTarget(tokens []sqlToken) []sqlToken {
	depth := 0
	for i, token := range tokens {
		switch token.text {
		case "(":
			depth++
		case ")":
			depth--
		case "FROM", "TO":
			if depth == 0 {
				return tokens[i:]
			}
		}
	}
	return nil
}

// turnsForeignKeysOff reports whether a statement sets SQLite's or MySQL's switch for them to anything but on.
func turnsForeignKeysOff(text string, kind Kind) bool {
	keyword, tokens := FirstKeyword(text, kind), sqlTokens(text, kind)
	if (kind != SQLite || keyword != "PRAGMA") && (kind != MySQL || keyword != "SET" || startsWith(tokens, "SET", "STATEMENT")) {
		return false
	}
	for i, token := range tokens[:max(len(tokens)-2, 0)] {
		if name := token.name(); name == "FOREIGN_KEYS" || name == "FOREIGN_KEY_CHECKS" {
			on, _ := ParseBool(strings.Trim(tokens[i+2].text, `'"`))
			return !on
		}
	}
	return false
}

// sqlToken is a word in upper case, a string, a quoted name or a punctuation mark.
type sqlToken struct {
	text string
	end  int
}

// name returns the token without quotes, or the dot before it.
func (t sqlToken) name() string { return strings.Trim(t.text, ".\"`[]") }

// sqlTokens leaves out comments and space. A comment that MySQL runs as code is one token.
func sqlTokens(text string, kind Kind) (tokens []sqlToken) {
	for end := 0; end < len(text); {
		rest := text[end:]
		comment, _ := sqlComment(rest, kind)
		quoted, _ := sqlQuoted(rest, kind)
		word := rest
		if rest[0] == ':' || rest[0] == '.' { // what follows is a name, even if it is written as a keyword is
			word = rest[1:]
		}
		length := max(comment, quoted, len(rest)-len(strings.TrimLeftFunc(word, isWordRune)), 1)
		end += length
		isCode := kind == MySQL && (strings.HasPrefix(rest, "/*!") || strings.HasPrefix(rest, "/*M!"))
		if (comment == 0 || isCode) && rest[0] > ' ' {
			tokens = append(tokens, sqlToken{strings.ToUpper(rest[:length]), end})
		}
	}
	return tokens
}

func startsWith(tokens []sqlToken, texts ...string) bool {
	return slices.EqualFunc(tokens[:min(len(tokens), len(texts))], texts, func(token sqlToken, text string) bool { return token.text == text })
}
