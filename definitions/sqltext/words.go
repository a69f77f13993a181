package sqltext

import (
	"slices"
	"strings"
)

// Words returns each keyword and name of a statement, in upper case and without quotes.
func Words(text string, kind Kind) (words []string) {
	for _, token := range scan(text, kind) {
		words = append(words, token.name())
	}
	return words
}

// Calls returns, in upper case, each word that stands before a bracket, and so each function that the statement calls.
func Calls(text string, kind Kind) (names []string) {
	tokens := scan(text, kind)
	for i, token := range tokens {
		if name := token.name(); startsWith(tokens[i+1:], "(") && name != "" && isWordRune(rune(name[0])) && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// IsConstant reports whether an expression has the same value each time: it calls nothing, and names no time or variable.
func IsConstant(expression string, kind Kind) bool {
	tokens := scan(expression, kind)
	for i, token := range tokens {
		isCall := startsWith(tokens[i+1:], "(") && isWordRune(rune(token.text[len(token.text)-1])) && !strings.HasPrefix(token.text, "::") && token.text != "VARYING"
		isTime := strings.HasPrefix(token.text, "CURRENT_") || strings.HasPrefix(token.text, "LOCALTIME") || strings.HasPrefix(token.text, "UTC_")
		if isCall || isTime || slices.Contains([]string{"@", "NEXT", ".NEXTVAL", "SELECT"}, token.text) {
			return false
		}
	}
	return true
}
