package sqltext

import (
	"errors"
	"slices"
	"strings"
)

// Statement is one of several in a text.
type Statement struct {
	Text string // with no comment before it, and no semicolon after
	Line int    // where it starts, from 1
}

// Statements cuts a script at its semicolons. It leaves out a BEGIN and a COMMIT that stand around all of it.
func Statements(text string, kind Kind) (statements []Statement, err error) {
	line, counted := 1, 0
	for tokens := scan(text, kind); len(tokens) > 0; {
		length := statementLength(tokens)
		if length > 0 {
			line, counted = line+strings.Count(text[counted:tokens[0].start], "\n"), tokens[0].start
			statements = append(statements, Statement{span(tokens[:length]).Of(text), line})
		}
		tokens = tokens[min(length+1, len(tokens)):]
	}
	is := func(i int, spellings ...string) bool {
		return slices.Contains(spellings, strings.Join(Words(statements[i].Text, kind), " "))
	}
	last := len(statements) - 1
	if last > 0 && is(0, "BEGIN", "BEGIN TRANSACTION", "BEGIN WORK", "BEGIN IMMEDIATE", "START TRANSACTION") && is(last, "COMMIT", "COMMIT TRANSACTION", "COMMIT WORK", "END") {
		statements = statements[1:last]
	}
	if len(statements) == 0 {
		return nil, errors.New("It holds no statement.")
	}
	return statements, nil
}

// statementLength counts the tokens before the semicolon that ends a statement. The body of a trigger, a routine or a rule has its own.
func statementLength(tokens []token) int {
	hasBody := startsWith(tokens, "BEGIN", "NOT", "ATOMIC")
	blocks, brackets := 0, 0
	for i, t := range tokens {
		switch t.text {
		case "TRIGGER", "PROCEDURE", "FUNCTION", "EVENT", "RULE":
			hasBody = hasBody || tokens[0].text == "CREATE" && brackets == 0 && i < 10 && !slices.ContainsFunc(tokens[:i], isObjectWithoutBody)
		case "(":
			brackets++
		case ")":
			brackets--
		case "BEGIN", "CASE":
			if hasBody && brackets == 0 && (i == 0 || tokens[i-1].text != "END") {
				blocks++
			}
		case "END":
			if hasBody && brackets == 0 && (i+1 == len(tokens) || !slices.Contains([]string{"IF", "LOOP", "WHILE", "REPEAT", "FOR"}, tokens[i+1].text)) {
				blocks--
			}
		case ";":
			if !hasBody || blocks <= 0 && brackets <= 0 {
				return i
			}
		}
	}
	return len(tokens)
}

func isObjectWithoutBody(t token) bool {
	return t.text == "TABLE" || t.text == "VIEW" || t.text == "INDEX"
}
