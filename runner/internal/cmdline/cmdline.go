// Package cmdline writes the line that makes a call when it is pasted into a POSIX shell.
package cmdline

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"

	"al.essio.dev/pkg/shellescape"

	"toolctl/definitions"
	"toolctl/definitions/jsonvalue"
	"toolctl/validation"
)

// maxValueBytes keeps each word within what a system lets one argument hold.
const maxValueBytes = 100_000

// Write returns the words of start, then the inputs that the definition declares, then the flags. It uses pairs
// where they say exactly the same, and --input for the rest. A secret is replaced by its name in capitals.
func Write(start []string, definition *definitions.Value, inputs map[string]any, flags []string) string {
	var w writer
	words := []string{shellescape.QuoteCommand(start)}
	rest := w.members(nil, definition, WithoutSecrets(definition, inputs))
	words = append(words, w.pairs...)
	if len(rest) > 0 {
		words = append(words, "--input="+shellescape.Quote(printableJSON(rest)))
	}
	for _, flag := range flags {
		if name, value, hasValue := strings.Cut(flag, "="); hasValue {
			flag = name + "=" + shellescape.Quote(value)
		}
		words = append(words, flag)
	}
	return strings.Join(words, " ")
}

// WithoutSecrets returns inputs, valid or not, with an Unknown for each part that is or may hold a secret.
func WithoutSecrets(definition *definitions.Value, inputs map[string]any) map[string]any {
	return validation.Rewrite(definition, inputs, func(_ validation.Path, v *definitions.Value, value any) any {
		_, isMap := value.(map[string]any)
		_, isList := value.([]any)
		hasParts := isMap && v.Properties != nil || isList && v.Items != nil
		if value != nil && (v.Secret || !hasParts && v.Contains((*definitions.Value).IsSecret)) {
			return validation.UnknownFor(v.Name)
		}
		return value
	}).(map[string]any)
}

type writer struct {
	pairs []string
}

// members writes a map's members as pairs, and returns those that no pair can express.
func (w *writer) members(path validation.Path, definition *definitions.Value, members map[string]any) map[string]any {
	declared := definition.Properties
	if declared == nil { // a pair reads the members of a free-form map as text
		for _, name := range slices.Sorted(maps.Keys(members)) {
			declared = append(declared, &definitions.Value{Name: name, Type: definitions.TypeString})
		}
	}
	rest := map[string]any{}
	for _, v := range declared {
		name := v.Name
		value, given := members[name]
		parts, isMap := value.(map[string]any)
		switch {
		case !given || v.Locked:
		case strings.ContainsAny(name, `.=@{["`) || name == "" || !printable(name):
			rest[name] = value
		case isMap && len(parts) > 0 && v.Type == definitions.TypeMap && (v.Properties != nil || allText(parts)):
			written := len(w.pairs)
			if left := w.members(path.With(name), v, parts); len(left) > 0 || len(w.pairs) == written {
				rest[name] = left
			}
		case !w.pair(path.With(name), v, value):
			rest[name] = value
		}
	}
	return rest
}

func allText(members map[string]any) bool {
	for _, member := range members {
		if _, isText := member.(string); !isText {
			return false
		}
	}
	return true
}

// pair writes one value, if some text for it reads back as the same value.
func (w *writer) pair(path validation.Path, v *definitions.Value, value any) bool {
	name := path.String()
	write := func(text string) bool {
		w.pairs = append(w.pairs, shellescape.Quote(name)+"="+shellescape.Quote(text))
		return true
	}
	if items, ok := value.([]any); ok && len(items) == 1 {
		if unknown, ok := items[0].(validation.Unknown); ok {
			return write(string(unknown))
		}
	}
	if unknown, ok := value.(validation.Unknown); ok {
		return write(string(unknown))
	}
	asJSON := printableJSON(value)
	if len(asJSON) > maxValueBytes {
		return write(string(validation.UnknownFor(path[len(path)-1])))
	}
	want, _ := jsonvalue.Parse([]byte(asJSON))
	for _, text := range []string{jsonvalue.AsText(value), asJSON} {
		inputs, err := validation.Assemble(definitions.Values{v}.AsMap(), []validation.Argument{validation.Pair{Name: v.Name, Text: text}})
		if err == nil && printable(text) && reflect.DeepEqual(inputs[v.Name], want) {
			return write(text)
		}
	}
	return false
}

func printable(text string) bool {
	return !strings.ContainsFunc(text, func(c rune) bool { return !unicode.IsPrint(c) })
}

// printableJSON escapes whatever a terminal would act on or hide, so that what is seen is what is pasted.
func printableJSON(value any) string {
	var text strings.Builder
	for _, c := range jsonvalue.Encode(value) {
		if unicode.IsPrint(c) {
			text.WriteRune(c)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, c) {
			fmt.Fprintf(&text, `\u%04x`, unit)
		}
	}
	return text.String()
}
