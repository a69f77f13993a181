// Package suggest offers the name that someone may have meant.
// It is shared between toolctl's folders, and is no part of the Go API.
package suggest

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// Nearest returns the candidates that word may be a misspelling of, the likeliest first.
func Nearest(word string, candidates []string) []string {
	const maxWordLength = 200 // comparing two words costs the product of their lengths
	if len(word) > maxWordLength {
		return nil
	}
	typed := []rune(strings.ToLower(word))
	tolerance := min(max(1, (len(typed)+1)/3), 3)
	distances := map[string]int{}
	var near []string
	for _, candidate := range candidates {
		if d := editDistance(typed, []rune(strings.ToLower(candidate)), tolerance); d <= tolerance {
			distances[candidate] = d
			near = append(near, candidate)
		}
	}
	slices.SortStableFunc(near, func(a, b string) int { return cmp.Compare(distances[a], distances[b]) })
	return near
}

// Sentence offers the nearest candidate, or else lists them.
func Sentence(word string, candidates []string) string {
	const maxListed = 25
	if near := Nearest(word, candidates); len(near) > 0 {
		return fmt.Sprintf("Did you mean '%s'?", near[0])
	}
	switch {
	case len(candidates) == 0:
		return "There are none."
	case len(candidates) > maxListed:
		return fmt.Sprintf("Use one of: %s and %d more.", strings.Join(candidates[:maxListed], ", "), len(candidates)-maxListed)
	}
	return "Use one of: " + strings.Join(candidates, ", ") + "."
}

// editDistance counts a swap of neighbours as one edit. Past limit, it only promises to be past limit.
func editDistance(a, b []rune, limit int) int {
	if max(len(a)-len(b), len(b)-len(a)) > limit {
		return limit + 1
	}
	older, previous, current := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range previous {
		previous[j] = j
	}
	for i := range a {
		current[0] = i + 1
		for j := range b {
			replace := previous[j]
			if a[i] != b[j] {
				replace++
			}
			current[j+1] = min(replace, previous[j+1]+1, current[j]+1)
			if i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j] {
				current[j+1] = min(current[j+1], older[j-1]+1)
			}
		}
		older, previous, current = previous, current, older
	}
	return previous[len(b)]
}
