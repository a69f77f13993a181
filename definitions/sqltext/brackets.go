package sqltext

import "slices"

// skip returns the position after a token or, if that opens a bracket, after the one that closes it.
func skip(tokens []token, i int) int {
	for depth := 0; i < len(tokens); {
		switch tokens[i].text {
		case "(", "[":
			depth++
		case ")", "]":
			depth--
		}
		if i++; depth <= 0 {
			break
		}
	}
	return i
}

// within returns what is in the brackets that the tokens start with, if they do.
func within(tokens []token) []token {
	if !startsWith(tokens, "(") {
		return nil
	}
	return tokens[1:max(skip(tokens, 0)-1, 1)]
}

// find returns the position of the first of some words outside any brackets, or else the end.
func find(tokens []token, words ...string) (i int) {
	for i < len(tokens) && !slices.Contains(words, tokens[i].text) {
		i = skip(tokens, i)
	}
	return i
}

// split cuts a list at its own commas.
func split(tokens []token) (items [][]token) {
	for len(tokens) > 0 {
		comma := find(tokens, ",")
		items, tokens = append(items, tokens[:comma]), tokens[min(comma+1, len(tokens)):]
	}
	return items
}

func span(tokens []token) Span {
	if len(tokens) == 0 {
		return Span{}
	}
	return Span{tokens[0].start, tokens[len(tokens)-1].end}
}
