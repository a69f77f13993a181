// Package secrets keeps secret inputs and passwords out of messages.
package secrets

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"toolctl/definitions"
	"toolctl/validation"
)

// Mask hides the secrets among a call's checked inputs, in each form that they may have in text.
func Mask(text string, inputs definitions.Values, checked map[string]any) string {
	secrets := validation.Secrets(inputs.AsMap(), checked)
	for _, secret := range slices.Clone(secrets) {
		quoted := definitions.JSON(secret)
		secrets = append(secrets, quoted[1:len(quoted)-1])
		if parts, err := definitions.ParseJSON([]byte(secret)); err == nil { // a step may read it as a list or map
			secrets = append(secrets, validation.Secrets(&definitions.Value{Secret: true}, parts)...)
		}
		if strings.Contains(secret, "\n") { // a failure's message is a single line
			secrets = append(secrets, strings.Split(secret, "\n")...)
		}
	}
	slices.SortFunc(secrets, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	var replacements []string
	for _, secret := range secrets {
		if secret = strings.TrimSpace(secret); secret != "" {
			replacements = append(replacements, secret, validation.Mask)
		}
	}
	if replacements == nil {
		return text
	}
	return strings.NewReplacer(replacements...).Replace(text)
}

// MaskPasswords hides the password of any URL or connection string that a message quotes, as when one was given
// where something else belongs.
func MaskPasswords(text string) string {
	if !strings.ContainsAny(text, "@=") {
		return text
	}
	text = regexp.MustCompile(`(\w:/+[^\s:/@]*:)\S*@`).ReplaceAllString(text, "${1}"+validation.Mask+"@")
	return regexp.MustCompile(`(?i)([?&; '"](?:password|pwd)=)[^\s&'"]+`).ReplaceAllString(text, "${1}"+validation.Mask)
}
