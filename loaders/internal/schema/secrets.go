package schema

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"toolctl/definitions"

	"golang.org/x/text/unicode/norm"
)

// secretNames guesses from a column's name whether it holds a secret.
type secretNames struct {
	codes, texts *regexp.Regexp
}

// SecretColumns names the columns of a table that are named like credentials.
func SecretColumns(table *Table) (names []string) {
	ending := func(words string) *regexp.Regexp { return regexp.MustCompile(`(^|_)(` + words + `)` + storedAs) }
	secrets := secretNames{codes: ending(secretCodes), texts: ending(secretTexts)}
	for _, column := range table.Columns {
		if secrets.hides(table, column) {
			names = append(names, column.Name)
		}
	}
	return names
}

// hides passes over a foreign key, unless it holds a copy of a secret.
func (s secretNames) hides(table *Table, c *Column) bool {
	for _, key := range table.ForeignKeys {
		if i := slices.Index(key.Columns, c.Name); i >= 0 {
			return i < len(key.TargetColumns) && s.isSecret(c, SnakeCase(key.TargetColumns[i])) && s.isSecret(c, SnakeCase(c.Name))
		}
	}
	return s.isSecret(c, SnakeCase(c.Name))
}

// isSecret goes by words, so that it passes over secretary, token_id and a count such as total_tokens.
func (s secretNames) isSecret(c *Column, name string) bool {
	if strings.HasSuffix(name, "_id") {
		return false
	}
	for _, sign := range []string{"password", "passwd", "passphrase", "apikey", "privatekey"} {
		if strings.Contains(strings.ReplaceAll(name, "_", ""), sign) {
			return true
		}
	}
	return s.endsAsCredential(c, name) || slices.ContainsFunc(strings.Split(name, "_"), func(word string) bool {
		word = strings.TrimSuffix(strings.TrimRight(word, "0123456789"), "hash")
		if !c.Type.IsNumber() && word != "pass" {
			word = strings.TrimSuffix(word, "s")
		}
		return word == "pwd" || word == "pass" && c.IsText() || strings.HasSuffix(word, "secret") || strings.HasSuffix(word, "token") || word == "secretkey"
	})
}

// The endings of names that are secrets. Key, code and seed are common words, so they count only after certain others.
const (
	secondFactor = `otp|totp|hotp|mfa|2_?fa|two_?factor`
	secretCodes  = `otp|cvv|cvc|(` + secondFactor + `|access|activation|auth|authorization|backup|login|recovery|reset|security|verification)_?codes?`
	secretTexts  = `pw|totp|jwt|salt|creds|credentials?|(pin|key)_?(hash|digest)|(seed|recovery)_?phrase|(` + secondFactor + `|wallet)_?seeds?|(` + secondFactor +
		`|access|activation|app|auth|confirmation|consumer|crypto|decryption|deploy|encryption|hmac|licen[cs]e|login|master|priv|recovery|reset|security|session|shared|signing|verification|webhook)_?keys?`
	storedAs = `(_?(hash|hashed|digest|enc|encrypted|ciphertext|json|data|blob|value))*_?\d*$`
)

// endsAsCredential looks at the end of a name, so that it passes over otp_enabled and access_key_name. A number can be
// a code, but one named session_key is a row's key.
func (s secretNames) endsAsCredential(c *Column, name string) bool {
	if c.Type == definitions.TypeBoolean || c.Choices != nil {
		return false
	}
	return s.codes.MatchString(name) || !c.Type.IsNumber() && s.texts.MatchString(name)
}

// SnakeCase drops accents, and takes whatever else is not an ASCII letter or digit for a break between words.
func SnakeCase(name string) string {
	letters := []rune(strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Mn, r) {
			return -1
		} else if r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r) {
			return ' '
		}
		return r
	}, norm.NFD.String(name)))
	var spaced strings.Builder
	for i, r := range letters {
		endsAcronym := i+1 < len(letters) && unicode.IsLower(letters[i+1])
		if i > 0 && unicode.IsUpper(r) && (!unicode.IsUpper(letters[i-1]) || endsAcronym) {
			spaced.WriteByte(' ')
		}
		spaced.WriteRune(unicode.ToLower(r))
	}
	return strings.Join(strings.Fields(spaced.String()), "_")
}
