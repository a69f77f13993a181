// Package completions works out what TAB offers, and holds the scripts that ask for it from each shell. It runs no
// tool and opens no network connection. Whatever cannot be read is left out, as TAB has nowhere to report an error.
// It is shared between toolctl's folders, and is no part of the Go API.
package completions

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// Candidate is a whole word that TAB may complete to.
type Candidate struct {
	Word, Description string
}

// Unfinished reports whether more is to be typed straight after the word. The scripts apply the same rule.
func (c Candidate) Unfinished() bool { return strings.TrimRight(c.Word, "=./") != c.Word }

// String returns the line that the scripts read: the word, a tab and a short description that is safe to print.
func (c Candidate) String() string {
	const maxLength = 60
	summary, _, _ := strings.Cut(c.Description, "\n\n")
	words := strings.FieldsFunc(summary, func(r rune) bool { return unicode.IsSpace(r) || unprintable(r) })
	letters := []rune(strings.Join(words, " "))
	if len(letters) > maxLength {
		letters = append(letters[:maxLength-3], '.', '.', '.')
	}
	if len(letters) == 0 && strings.TrimSpace(c.Word) != c.Word {
		letters = []rune{'-'} // Cobra trims each line, and would take the word's last space with it
	}
	return c.Word + "\t" + string(letters)
}

// Matching returns the candidates that start with what was typed, less those that no command line could show.
func Matching(typed string, candidates []Candidate) []Candidate {
	var matches []Candidate
	for _, c := range candidates {
		if strings.HasPrefix(c.Word, typed) && utf8.ValidString(c.Word) && !strings.ContainsFunc(c.Word, unprintable) {
			matches = append(matches, c)
		}
	}
	return matches
}

func unprintable(r rune) bool {
	return unicode.In(r, unicode.Cc, unicode.Zl, unicode.Zp, unicode.Bidi_Control)
}

// Prefixed puts text before the word of each candidate.
func Prefixed(text string, candidates []Candidate) []Candidate {
	for i := range candidates {
		candidates[i].Word = text + candidates[i].Word
	}
	return candidates
}
