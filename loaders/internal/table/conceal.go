package table

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"toolctl/loaders/internal/compare"
	"toolctl/validation"
)

// withoutHidden returns what the database says of a refused write, such as a trigger's own message, with no value of a
// hidden column in it. It returns "" for words that name such a column.
func (w *rowWrite) withoutHidden(detail string) string {
	if len(w.hidden) == 0 {
		return detail
	}
	if slices.ContainsFunc(w.entityType.Hidden, func(name string) bool { return strings.Contains(compare.Fold(detail), compare.Fold(name)) }) {
		return ""
	}
	for _, value := range slices.SortedFunc(slices.Values(w.hiddenTexts(w.before)), func(a, b string) int { return cmp.Compare(len(b), len(a)) }) {
		if value = strings.ToValidUTF8(value, ""); value != "" && len(value) <= len(detail) {
			detail = regexp.MustCompile(`(^|[^\pL\d])`+regexp.QuoteMeta(value)+`($|[^\pL\d])`).ReplaceAllString(detail, "${1}"+validation.Mask+"${2}")
		}
	}
	// A value that a default or a trigger has only just made is not known. Those are tokens and hashes.
	return regexp.MustCompile(`[^\s,()"']{16,}`).ReplaceAllStringFunc(detail, func(word string) string {
		if strings.ContainsAny(word, "0123456789") && strings.Count(word, "_") < 2 { // a constraint's name has more
			return validation.Mask
		}
		return word
	})
}
