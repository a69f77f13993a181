// Package plural words a number or a list of things, for messages.
// It is shared between toolctl's folders, and is no part of the Go API.
package plural

import (
	"fmt"

	"github.com/dustin/go-humanize/english"
)

// Count returns text such as "1 row" or "2 entities".
func Count[N int | int64](n N, noun string) string {
	return fmt.Sprint(n, " ", Word(n, noun, ""))
}

// Word picks the form for a number. The plural may be "" if it is regular.
func Word[N int | int64](n N, singular, plural string) string {
	return english.PluralWord(int(n), singular, plural)
}

// List returns text such as "run 5" or "runs 5, 6 and 7".
func List(noun string, names []string) string {
	return Word(len(names), noun, "") + " " + english.WordSeries(names, "and")
}
