// Package secrets keeps secret inputs and passwords out of messages.
package secrets

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"toolctl/definitions"
	"toolctl/definitions/jsonvalue"
	"toolctl/validation"
)

// Mask hides the secrets among a call's checked inputs.
func Mask(text string, inputs definitions.Values, checked map[string]any) string {
	if secrets := Find(inputs, checked); len(secrets) > 0 {
		return Replacer(secrets).Replace(text)
	}
	return text
}

// Find returns the secrets among a call's checked inputs, in each form that they may have in text.
func Find(inputs definitions.Values, checked map[string]any) []string {
	secrets := validation.Secrets(inputs.AsMap(), checked)
	for _, secret := range slices.Clone(secrets) {
		quoted := jsonvalue.Encode(secret)
		secrets = append(secrets, quoted[1:len(quoted)-1])
		if parts, err := jsonvalue.Parse([]byte(secret)); err == nil { // a step may read it as a list or map
			secrets = append(secrets, validation.Secrets(&definitions.Value{Secret: true}, parts)...)
		}
		if strings.Contains(secret, "\n") { // a failure's message is a single line
			secrets = append(secrets, strings.Split(secret, "\n")...)
		}
	}
	for i, secret := range secrets {
		secrets[i] = strings.TrimSpace(secret)
	}
	return slices.DeleteFunc(secrets, func(secret string) bool { return secret == "" })
}

// Replacer puts a mask in place of each secret, the longest first.
func Replacer(secrets []string) *strings.Replacer {
	var replacements []string
	for _, secret := range slices.SortedFunc(slices.Values(secrets), func(a, b string) int { return cmp.Compare(len(b), len(a)) }) {
		replacements = append(replacements, secret, validation.Mask)
	}
	return strings.NewReplacer(replacements...)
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

// Remove takes the secrets out of given inputs, and returns their paths. A list that may hold any goes whole.
func Remove(definition *definitions.Value, given map[string]any) (paths []string) {
	for _, v := range definition.Properties {
		switch members, isMap := given[v.Name].(map[string]any); {
		case given[v.Name] == nil || !v.Contains((*definitions.Value).IsSecret):
		case isMap && !v.Secret && v.Items == nil:
			for _, path := range Remove(v, members) {
				paths = append(paths, v.Name+"."+path)
			}
		default:
			delete(given, v.Name)
			paths = append(paths, v.Name)
		}
	}
	return paths
}

// RemovePath takes one value out of given inputs, with any map that this leaves empty. It reports whether there was one.
func RemovePath(given map[string]any, path validation.Path) (found bool) {
	members, _ := given[path[0]].(map[string]any)
	if len(path) == 1 {
		_, found = given[path[0]]
	} else if found = RemovePath(members, path[1:]); !found || len(members) > 0 {
		return found
	}
	delete(given, path[0])
	return found
}
