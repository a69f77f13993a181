package validation

import (
	"strings"
	"testing"

	"toolctl/definitions"
	"toolctl/definitions/jsonvalue"
)

func TestAURIHasOnlyTheCharactersOfOne(t *testing.T) {
	checker := Compile(&definitions.Value{Type: definitions.TypeURI}, View{})
	for text, valid := range map[string]bool{
		"https://example.com/%C3%A9?a=b#c": true, "urn:isbn:1": true, "http://[::1]:80/": true, "mailto:a@example.com": true,
		"http://a/b c": false, "http://a/<b>": false, "https://example.com/é": false, "http://a/?%zz": false, "/relative": false,
	} {
		if _, err := checker.Check(text); (err == nil) != valid {
			t.Errorf("%s: %v", text, err)
		}
	}
}

func TestAnAgentIsNotGivenAnOutputPatternThatItCannotRead(t *testing.T) {
	for pattern, piece := range map[string]string{
		`^[a-z\-]+\.\d{2}(?:x|\p{Lu})\x41$`: "", `[(?i)]`: "",
		`(?i)^abc$`: "(?i", `^[a-z\_]+$`: `\_`, `a\-b`: `\-`, `\Aa\z`: `\A`, `[[:alpha:]]`: "[:", `\pL`: `\p`, `\p{Greek}`: `\p`, `(?P<n>a)`: "(?P",
	} {
		v := &definitions.Value{Type: definitions.TypeString, Pattern: pattern}
		published := strings.Contains(jsonvalue.Encode(Schema(v, View{Output: true, Handles: true})), `"pattern"`)
		if got := Unportable(pattern); got != piece || published != (piece == "") {
			t.Errorf("%s: found %q, want %q; published: %v", pattern, got, piece, published)
		}
	}
}
