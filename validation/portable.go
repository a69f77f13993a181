package validation

import (
	"errors"
	"net/url"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

// Other programs check values against the schemas that toolctl publishes, and must reach the same verdict.

// strictURI is the format `uri` with the characters of RFC 3986. The library's own lets spaces and the like through.
func strictURI() *jsonschema.Format {
	const allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-._~:/?#[]@!$&'()*+,;=%"
	return &jsonschema.Format{Name: "uri", Validate: func(value any) error {
		text, isText := value.(string)
		if !isText {
			return nil
		}
		_, escapeErr := url.PathUnescape(text)
		if parsed, err := url.Parse(text); err != nil || escapeErr != nil || !parsed.IsAbs() || strings.Trim(text, allowed) != "" {
			return errors.New("not a URI")
		}
		return nil
	}}
}

// Unportable returns the first piece of an RE2 pattern that JavaScript's expressions, which JSON Schema assumes,
// refuse or read otherwise. It returns "" if it knows of none.
func Unportable(pattern string) string {
	inClass := false
	for i := 0; i < len(pattern); i++ {
		rest := pattern[i:]
		switch {
		case rest[0] == '\\' && len(rest) > 1:
			category := (rest[1] == 'p' || rest[1] == 'P') && strings.HasPrefix(rest[2:], "{") && strings.Index(rest, "}") <= len(`\p{Lu`)
			shared := strings.IndexByte(`dDsSwWbBfnrtv^$\.*+?()[]{}|/`, rest[1]) >= 0 || rest[1] == 'x' && !strings.HasPrefix(rest[2:], "{")
			i++
			if !category && !shared && (!inClass || rest[1] != '-') {
				return rest[:2]
			}
		case inClass && strings.HasPrefix(rest, "[:"):
			return "[:"
		case rest[0] == '[' || rest[0] == ']':
			inClass = rest[0] == '['
		case !inClass && strings.HasPrefix(rest, "(?") && len(rest) > 2 && rest[2] != ':' && rest[2] != '<':
			return rest[:3]
		}
	}
	return ""
}
