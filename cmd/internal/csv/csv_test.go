package csv

import (
	standard "encoding/csv"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

// FuzzRoundTrip holds what is written to the splitter, the parser and encoding/csv.
func FuzzRoundTrip(f *testing.F) {
	for _, text := range []string{"", "a", `"`, "a,b", "a\nb", "a\r\nb", "\r", "=1", "'", "'=", "-1.5", "-1.", " \"a\"", "\"\n\"x"} {
		f.Add(text, "plain")
		f.Add("\n", text)
	}
	f.Fuzz(func(t *testing.T, a, b string) {
		if !utf8.ValidString(a) || !utf8.ValidString(b) {
			return
		}
		row := string(AppendRow(nil, []any{a, nil, b}, false))
		splitter, rest := Splitter{Separators: ",", LineEnd: '\n'}, row
		for line := range strings.Lines(row) {
			rest = rest[len(line):]
			if open := splitter.Scan([]byte(line)); open != (rest != "") {
				t.Fatalf("%q: with %q left, a quote is open: %v", row, rest, open)
			}
		}
		cells, err := Parse(row, ',', false)
		if err != nil || len(cells) != 3 || Unguard(cells[0].Text) != a || cells[0].Null || !cells[1].Null || Unguard(cells[2].Text) != b {
			t.Fatalf("%q reads as %+v, %v", row, cells, err)
		}
		theirs, err := standard.NewReader(strings.NewReader(row)).Read()
		ours := []string{strings.ReplaceAll(cells[0].Text, "\r\n", "\n"), "", strings.ReplaceAll(cells[2].Text, "\r\n", "\n")}
		if err != nil || !slices.Equal(theirs, ours) {
			t.Fatalf("encoding/csv reads %q as %q, %v", row, theirs, err)
		}
	})
}
