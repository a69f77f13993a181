package screen

import (
	"fmt"
	"strings"

	"toolctl/definitions/jsonvalue"

	"github.com/mattn/go-runewidth"
)

// maxShown is how many characters of one value a diff or a question shows.
const maxShown = 200

// aroundDifference shortens two long texts such that the place where they first differ stays in view.
func aroundDifference(before, after string, width int) (string, string) {
	const context = 30
	a, b, same := []rune(before), []rune(after), 0
	for same < min(len(a), len(b)) && a[same] == b[same] {
		same++
	}
	if max(len(a), len(b)) > width && same > context {
		before, after = "…"+string(a[same-context:]), "…"+string(b[same-context:])
	}
	return shorten(before, width), shorten(after, width)
}

func shorten(text string, width int) string { return runewidth.Truncate(text, width, "…") }

// OneLine joins the words of text with single spaces, up to a length. It escapes nothing.
func OneLine(text string, length int) string {
	return shorten(strings.Join(strings.Fields(text), " "), length)
}

// Abridged returns a JSON value whose long texts and lists are cut short, to show above a question.
func Abridged(value any) any {
	const maxItems = 20
	switch value := value.(type) {
	case string:
		return shorten(value, maxShown)
	case []any:
		items := make([]any, min(len(value), maxItems))
		for i := range items {
			items[i] = Abridged(value[i])
		}
		if len(value) > maxItems {
			items = append(items, fmt.Sprintf("… and %d more", len(value)-maxItems))
		}
		return items
	case map[string]any, jsonvalue.Object:
		abridged := jsonvalue.Object{}
		for _, member := range members(value) {
			abridged.Add(member.Name, Abridged(member.Value))
		}
		return abridged
	}
	return value
}
