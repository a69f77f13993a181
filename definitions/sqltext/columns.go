package sqltext

import (
	"slices"
	"strings"
)

// Names returns, in upper case, each word and quoted name of a statement.
func Names(text string, kind Kind) (names []string) {
	for _, token := range scan(text, kind) {
		names = append(names, token.name())
	}
	return names
}

// InsertedColumn finds the column that the parameter between two parts of a statement is the whole value for, in the
// VALUES of an INSERT. It returns the name in upper case, or "" if the statement lists none, and the position, or -1.
func InsertedColumn(before, after string, kind Kind) (name string, position int) {
	left, right := scan(before, kind), scan(after, kind)
	is := func(t token, texts ...string) bool { return slices.Contains(texts, t.text) }
	into := slices.IndexFunc(left, func(t token) bool { return is(t, "INTO") })
	if into < 0 || len(right) == 0 || !is(left[len(left)-1], "(", ",") || !is(right[0], ")", ",") {
		return "", -1
	}
	var names []string
	depth, inValues := 0, false
	for _, token := range left[into:] {
		switch {
		case is(token, "("):
			if depth++; depth == 1 {
				position = 0
			}
		case is(token, ")"):
			depth--
		case is(token, ",") && depth == 1:
			position++
		case depth == 0 && !is(token, ","):
			inValues = is(token, "VALUES")
		case depth == 1 && !inValues:
			names = append(names, token.name())
		}
	}
	switch {
	case !inValues || depth != 1:
		return "", -1
	case position < len(names):
		return names[position], position
	}
	return "", position
}

// ComparedColumn returns, in upper case, the name that the parameter between two parts of a statement is directly
// compared with or assigned to, or "". Any other parameter in them is written as ?.
func ComparedColumn(before, after string, kind Kind) string {
	left, right := scan(before, kind), scan(after, kind)
	slices.Reverse(left)
	is := func(tokens []token, texts ...string) bool {
		return len(tokens) > 0 && slices.Contains(texts, tokens[0].text)
	}
	skip := func(tokens []token, texts ...string) []token {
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
