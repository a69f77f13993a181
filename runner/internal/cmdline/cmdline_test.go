package cmdline

import (
	"reflect"
	"regexp"
	"strings"
	"testing"

	"toolctl/definitions"
	"toolctl/definitions/jsonvalue"
	"toolctl/validation"
)

func FuzzALineIsPrintableAndReadsBackAsItsInputs(f *testing.F) {
	for _, seed := range []string{
		`{"s":"it's $HOME\n\u202e","v":"1","l":["[a]"]}`, `{"m":{"a b":"-x","c.d":"","e[0]":"f","\"":"g"}}`,
		`{"o":{"n":1.0,"t":[]},"v":{"a":null},"s":null}`, `{"l":"a","o":{},"m":{"a":{"b":"c"}}}`,
	} {
		f.Add(seed)
	}
	tool, err := new(definitions.Project).Signature("t", []byte(`
description: Takes one of each.
operation: read
inputs:
  s: {type: string, required: false}
  l: {type: string, multiple: true, required: false}
  v: {type: any, required: false}
  m: {type: map, required: false}
  o: {type: map, required: false, properties: {n: {type: float, required: false}, t: {type: list, required: false}}}
`))
	if err != nil {
		f.Fatal(err)
	}
	root := tool.Inputs.AsMap()
	checker := validation.Compile(root, validation.View{})
	f.Fuzz(func(t *testing.T, text string) {
		given, unreadable := jsonvalue.Parse([]byte(text))
		inputs, err := checker.Check(given)
		if unreadable != nil || err != nil || len(text) > maxValueBytes/12 {
			return
		}
		line := Write([]string{"toolctl"}, root, inputs.(map[string]any), nil)
		if !printable(line) {
			t.Fatalf("%q is not printable", line)
		}
		got, err := validation.Assemble(root, argumentsOf(t, shellWords(t, line)[1:]))
		if err != nil || !reflect.DeepEqual(got, inputs) {
			t.Fatalf("%s reads as %v, %v, want %v", line, got, err, inputs)
		}
	})
}

// shellWords knows only the quoting that no POSIX shell expands.
func shellWords(t *testing.T, line string) []string {
	piece := regexp.MustCompile(`'([^']*)'|"(')"|([\w@%+=:,./-]+)`)
	words := regexp.MustCompile(`(?:`+piece.String()+`)+`).FindAllString(line, -1)
	if strings.Join(words, " ") != line {
		t.Fatalf("a shell may expand part of %s", line)
	}
	for i, word := range words {
		words[i] = piece.ReplaceAllString(word, "$1$2$3")
	}
	return words
}

func argumentsOf(t *testing.T, words []string) []validation.Argument {
	var flags, pairs []validation.Argument
	for _, word := range words {
		switch name, text, _ := strings.Cut(word, "="); {
		case name == "--input":
			members, err := jsonvalue.Parse([]byte(text))
			if err != nil {
				t.Fatal(err)
			}
			flags = append(flags, validation.Members(members.(map[string]any)))
		case strings.ContainsAny(name, `{["`) || strings.HasSuffix(name, "@"):
			t.Fatalf("%s would not be taken for a pair", word)
		default:
			pairs = append(pairs, validation.Pair{Name: name, Text: text})
		}
	}
	return append(flags, pairs...)
}
