package validation

import (
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"

	"toolctl/definitions"
	"toolctl/definitions/jsonvalue"
	"toolctl/definitions/suggest"
)

// The validator's own messages speak of keywords and round numbers, so every sentence that users see is here.

func undeclared(path Path, parent *definitions.Value, withSuggestion bool) string {
	unknown := "Unknown name."
	if len(path) == 1 && parent.Name == "" {
		unknown = "Unknown input."
	}
	if !withSuggestion {
		return unknown
	}
	var names []string
	for _, member := range parent.Properties {
		if !member.Locked {
			names = append(names, member.Name)
		}
	}
	return unknown + " " + suggest.Sentence(path[len(path)-1], names)
}

func missing(v *definitions.Value) string {
	switch {
	case v.Type == definitions.TypeList && size(v.Count.Min) == 0:
		return "A value is required: a list, which may be []."
	case expected(v) == "text" && v.Type != definitions.TypeAny:
		return "A text value is required."
	case v.Type == definitions.TypeAny && v.Choices == nil:
		return "A value other than null is required."
	}
	return fmt.Sprintf("A value is required: %s.", expected(v))
}

func expected(v *definitions.Value) string {
	const maxListed = 50 // the sentence is repeated for each item at fault
	if more := len(v.Choices) - maxListed; more > 0 {
		return fmt.Sprintf("one of %s and %d more", ListChoices(v.Choices[:maxListed]), more)
	}
	if v.Choices != nil {
		return "one of " + ListChoices(v.Choices)
	}
	switch v.Type {
	case definitions.TypePath:
		return "a path"
	case definitions.TypeInteger:
		return "an integer"
	case definitions.TypeFloat:
		return "a number"
	case definitions.TypeDecimal:
		return "a decimal number such as 12.50"
	case definitions.TypeBoolean:
		return "true or false"
	case definitions.TypeEmail:
		return "an email address"
	case definitions.TypeURI:
		return "a URI with a scheme and %-escapes, such as https://example.com/a%20b"
	case definitions.TypeDate:
		return "a date such as 2025-01-31"
	case definitions.TypeDatetime:
		if v.OffsetOptional {
			return "a date and time such as 2025-01-31T09:00:00, with or without an offset"
		}
		return "a date and time such as 2025-01-31T09:00:00Z"
	case definitions.TypeList:
		return "a list"
	case definitions.TypeMap:
		return "a map (a JSON object)"
	case definitions.TypeEntity:
		return "an entity"
	}
	return "text"
}

// ListChoices formats choices for a sentence.
func ListChoices(choices []any) string {
	words := make([]string, len(choices))
	for i, choice := range choices {
		if words[i] = jsonvalue.AsText(choice); words[i] == "" || strings.ContainsAny(words[i], " ,") {
			words[i] = jsonvalue.Encode(choice)
		}
	}
	return strings.Join(words, ", ")
}

func unfit(k jsonschema.ErrorKind, v *definitions.Value, value any) string {
	switch k := k.(type) {
	case *kind.Minimum:
		return must("be at least "+string(v.Range.Min), v, value)
	case *kind.Maximum:
		return must("be at most "+string(v.Range.Max), v, value)
	case *kind.MinLength:
		if k.Want == 1 {
			return "Must not be empty."
		}
		return counted("at least", k.Want, "character", k.Got, v)
	case *kind.MaxLength:
		return counted("at most", k.Want, "character", k.Got, v)
	case *kind.MinItems:
		return counted("at least", k.Want, "item", k.Got, v)
	case *kind.MaxItems:
		return counted("at most", k.Want, "item", k.Got, v)
	case *kind.MinProperties:
		return counted("at least", k.Want, "member", k.Got, v)
	case *kind.MaxProperties:
		return counted("at most", k.Want, "member", k.Got, v)
	case *kind.Pattern:
		if v.Pattern != "" {
			return must("match the pattern "+v.Pattern, v, value)
		}
	case *kind.Type:
		if text, _ := value.(string); strings.HasPrefix(text, "{") || strings.HasPrefix(text, "[") {
			if _, err := jsonvalue.Parse([]byte(text)); err != nil {
				return fmt.Sprintf("Must be %s. The text given cannot be read as JSON: %v.", expected(v), err)
			}
		}
	case *kind.Format:
		if moment, _ := value.(string); v.Type == definitions.TypeDatetime && lacksOffset(moment) {
			return "The time has no offset from UTC. End it with Z or an offset such as +02:00."
		}
	}
	return must("be "+expected(v), v, value)
}

func lacksOffset(moment string) bool {
	_, withSeconds := time.Parse("2006-01-02T15:04:05", moment)
	_, without := time.Parse("2006-01-02T15:04", moment)
	return withSeconds == nil || without == nil
}

func counted(bound string, want int, unit string, got int, v *definitions.Value) string {
	if want != 1 {
		unit += "s"
	}
	if v.Secret {
		return fmt.Sprintf("Must have %s %d %s.", bound, want, unit)
	}
	return fmt.Sprintf("Must have %s %d %s, not %d.", bound, want, unit, got)
}

func must(rule string, v *definitions.Value, value any) string {
	if v.Contains((*definitions.Value).IsSecret) {
		return fmt.Sprintf("Must %s.", rule)
	}
	return fmt.Sprintf("Must %s, not %s.", rule, Brief(value))
}

// Brief names a value in a few words. Long text is left out rather than cut, because the rest of a message is
// searched for secrets, and part of one would not be found.
func Brief(value any) string {
	const maxLength = 80
	switch value := value.(type) {
	case string:
		if len(value) > maxLength {
			return fmt.Sprintf("the %d characters given", utf8.RuneCountInString(value))
		}
	case []any:
		return "a list"
	case map[string]any:
		return "a map"
	case *definitions.Entity:
		return "an entity"
	}
	return jsonvalue.Encode(value)
}
