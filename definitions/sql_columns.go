package definitions

import (
	"slices"
	"strings"
)

// SQLNames returns, in upper case, each word and quoted name of a statement.
func SQLNames(text string, kind Kind) (names []string) {
	for _, token := range sqlTokens(text, kind) {
		names = append(names, token.name())
	}
	return names
}

// ComparedColumn returns, in upper case, the name that the parameter between two parts of a statement is directly
// compared with or assigned to, or "". Any other parameter in them is written as ?.
func ComparedColumn(before, after string, kind Kind) string {
	left, right := sqlTokens(before, kind), sqlTokens(after, kind)
	slices.Reverse(left)
	is := func(tokens []sqlToken, texts ...string) bool {
		return len(tokens) > 0 && slices.Contains(texts, tokens[0].text)
	}
	skip := func(tokens []sqlToken, texts ...string) []sqlToken {
		for is(tokens, texts...) {
			tokens = tokens[1:]
		}
		return tokens
	}
	arithmetic, comparison := []string{"+", "-", "*", "/", "|"}, []string{"<", ">", "=", "!", "IS", "NOT", "IN", "BETWEEN"}
	if is(left, arithmetic...) || is(right, arithmetic...) {
		return ""
	}
	if len(left) > 2 && is(left, "AND") && is(left[2:], "BETWEEN") {
		left = left[2:]
	} else if list := skip(left, "?", ",", "("); is(list, "IN") {
		left = list
	}
	if column := skip(left, comparison...); is(left, comparison...) && len(column) > 0 {
		return column[0].name()
	}
	column := skip(right, comparison...)
	for len(column) > 1 && strings.HasPrefix(column[1].text, ".") { // past its table
		column = skip(column[1:], ".")
	}
	if !is(right, comparison...) || len(column) == 0 || is(column[1:], append(arithmetic, "(")...) {
		return ""
	}
	return column[0].name()
}
