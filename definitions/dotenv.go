package definitions

import (
	"crypto/rand"
	"errors"
	"regexp"
	"strings"

	"github.com/compose-spec/compose-go/v2/dotenv"
	"github.com/compose-spec/compose-go/v2/template"
)

// No message quotes the file, which holds secrets. Even the name after a $ may be part of a password.
const (
	badDotenvLine = "The line is not NAME=value, or a quote or ${ in it is not closed. Correct it, or start it with #."
	unsetInDotenv = "The value has a $ that names a variable which is not set. If the $ is part of the value, put the value in single quotes. " +
		"Otherwise set the variable, or give it a default, as in ${VAR:-text}."
)

// readDotenv sets a file's variables in one of the project's layers. It parses a statement at a time, so that a later
// one sees the earlier ones with the layer's own strength, and so that a mistake has a line.
func (p *Project) readDotenv(file string, into layer) error {
	text, err := p.readFile(file)
	if err != nil {
		return err
	}
	parser := newDotenvParser(p.Settings.Variables)
	statement, at := "", Position{File: file, Line: 1}
	for line := range strings.Lines(string(text) + "\n") { // the library takes a last line with no end for a value
		statement += line
		values, problem := parser.parse(statement)
		if problem == badDotenvLine && parser.quoted.MatchString(statement) { // a later line may close it
			continue
		} else if problem != "" {
			return at.Errorf("%s", problem)
		}
		for name, value := range values {
			into[name] = variable{value: value}
		}
		statement, at.Line = "", at.Line+strings.Count(statement, "\n")
	}
	if statement != "" {
		return at.Errorf(badDotenvLine)
	}
	return nil
}

// dotenvParser is Docker Compose's parser, made to refuse a variable that is unset and has no default. The library
// only logs that, and its lookup is not told whether there is a default. So the name in each $NAME and ${NAME} gets a
// random prefix, by which the lookup knows it. Where the $ turns out to be plain text, the prefix is taken out again.
type dotenvParser struct {
	variables                      Variables
	prefix                         string
	noDefault, quoted, onlyComment *regexp.Regexp
}

func newDotenvParser(variables Variables) dotenvParser {
	return dotenvParser{
		variables: variables, prefix: "_" + rand.Text(),
		noDefault:   regexp.MustCompile(`(?i)(\$)([a-z_])|(\$\{)([a-z_]\w*\})`),
		quoted:      regexp.MustCompile(`^[^=:\n]*[=:][ \t]*['"]`),
		onlyComment: regexp.MustCompile(`^([^=:\n]*[=:])[ \t]+#.*`), // which the library would take for the value
	}
}

func (d dotenvParser) parse(statement string) (values map[string]string, problem string) {
	const unset = "\x00" // no variable can hold it
	marked := d.noDefault.ReplaceAllString(d.onlyComment.ReplaceAllString(statement, "$1"), "${1}${3}"+d.prefix+"${2}${4}")
	values, err := dotenv.UnmarshalWithLookup(marked, func(name string) (string, bool) {
		name, noDefault := strings.CutPrefix(name, d.prefix)
		if value, set := d.variables.Lookup(name); set || !noDefault {
			return value, set
		}
		return unset, true
	})
	if _, required := errors.AsType[*template.MissingRequiredError](err); required {
		return nil, unsetInDotenv
	}
	if _, nameless := values[""]; err != nil || nameless || strings.Contains(statement, unset) {
		return nil, badDotenvLine
	}
	for name, value := range values {
		if strings.Contains(value, unset) {
			return nil, unsetInDotenv
		}
		values[name] = strings.ReplaceAll(value, d.prefix, "")
	}
	return values, ""
}
