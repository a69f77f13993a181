package cmd

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"github.com/spf13/cobra"

	"toolctl/runner"
)

type searchOptions struct {
	listOptions
	words []string
	match string
}

func newSearchCommand(inv *invocation) *cobra.Command {
	options := searchOptions{match: "or"}
	command := &cobra.Command{
		Use:     "search <words>...",
		Aliases: []string{"tool:search", "tsearch"},
		Short:   "Find tools by words in their ID, label or description",
		Example: `  toolctl search delete
  toolctl search entity list --match=and`,
		Args: takes(1, -1, "the words to look for"),
		RunE: func(_ *cobra.Command, args []string) error {
			options.words = strings.Fields(strings.ToLower(strings.Join(args, " ")))
			return runSearch(inv, options)
		},
	}
	options.addTo(command)
	addChoice(command, &options.match, "match", "the `operator` between the words", "or", "and")
	return command
}

func runSearch(inv *invocation, options searchOptions) error {
	tools, err := filteredTools(inv, options.listOptions)
	if err != nil {
		return err
	}
	printTools(inv, bestMatches(tools, options.words, options.match == "and"), options.format,
		"No tool matches. Try other or fewer words, or see them all with `"+inv.Name+" list`.")
	return nil
}

// bestMatches ranks tools by how many of the words they hold, then by where.
func bestMatches(tools []runner.Summary, words []string, needAll bool) []runner.Summary {
	type match struct {
		runner.Summary
		words, score int
	}
	var matches []match
	for _, tool := range tools {
		m := match{Summary: tool}
		for _, word := range words {
			score := max(9*closeness(tool.ID, word), 3*closeness(tool.Label, word)) + closeness(tool.Description, word)
			m.words, m.score = m.words+min(score, 1), m.score+score
		}
		if m.words > 0 && (!needAll || m.words == len(words)) {
			matches = append(matches, m)
		}
	}
	slices.SortStableFunc(matches, func(a, b match) int { return cmp.Or(b.words-a.words, b.score-a.score) })
	best := make([]runner.Summary, len(matches))
	for i, m := range matches {
		best[i] = m.Summary
	}
	return best
}

// closeness is highest when the word is all of the text, then one of its words, then any part of it.
func closeness(text, word string) int {
	switch text = strings.ToLower(text); {
	case !strings.Contains(text, word):
		return 0
	case text == word:
		return 5
	case slices.Contains(strings.FieldsFunc(text, func(c rune) bool { return !unicode.IsLetter(c) && !unicode.IsDigit(c) }), word):
		return 3
	}
	return 2
}
