package sqltext

import (
	"slices"
	"strings"
)

// Write is what the text shows of one INSERT, REPLACE, UPDATE, DELETE or MERGE.
type Write struct {
	Verb          string
	Schema, Table string // without quotes, and in PostgreSQL's case
	Reference     string // what its columns are qualified with, as it is written
	Target        Span   // the table, with any alias
	IsMain        bool   // it is the statement itself, and not part of its WITH
	With          Span   // what stands before the main one
	Joins         bool   // its target is a join, as MySQL allows
	Returning     bool

	// Assignments are those after SET, or after ON DUPLICATE KEY UPDATE.
	Assignments []Assignment
	// Selection is the WHERE, ORDER BY and LIMIT of an UPDATE or a DELETE.
	Selection Span

	// An INSERT has the expressions of its Rows, or else a Query. Its Columns are nil if it names none.
	Columns []string
	Rows    [][]Span
	Query   Span
	Upserts bool
}

// Span is a part of a statement's text.
type Span struct{ Start, End int }

// Of returns that part.
func (s Span) Of(text string) string { return text[s.Start:s.End] }

// Assignment sets one column. Where several share a value, each has all of it.
type Assignment struct {
	Column string
	Value  Span
}

// Sets names the columns of the assignments.
func (w Write) Sets() (columns []string) {
	for _, assignment := range w.Assignments {
		columns = append(columns, assignment.Column)
	}
	return columns
}

// Writes returns the writes of a statement. It knows nothing of those in the functions that it calls.
func Writes(text string, kind Kind) (writes []Write) {
	p := parser{text, kind}
	tokens := scan(text, kind)
	if keyword := FirstKeyword(text, kind); keyword != "WITH" && !isVerb(keyword) {
		return nil
	}
	for i := 0; i < len(tokens); i = skip(tokens, i) {
		if inner := within(tokens[i:]); len(inner) > 0 && isVerb(inner[0].text) && i > 0 && slices.Contains([]string{"AS", "MATERIALIZED"}, tokens[i-1].text) {
			writes = append(writes, p.write(inner))
		} else if isVerb(tokens[i].text) && (i == 0 || tokens[i-1].text == ")") && !startsWith(tokens[i+1:], "(") {
			main := p.write(tokens[i:])
			main.IsMain, main.With = true, span(tokens[:i])
			return append(writes, main)
		}
	}
	return writes
}

func isVerb(word string) bool {
	return slices.Contains([]string{"INSERT", "REPLACE", "UPDATE", "DELETE", "MERGE"}, word)
}

type parser struct {
	text string
	kind Kind
}

func (p parser) write(tokens []token) Write {
	w := Write{Verb: tokens[0].text}
	end := find(tokens, "RETURNING")
	w.Returning, tokens = end < len(tokens), tokens[1:end]
	for len(tokens) > 1 && p.isModifier(tokens[0].text) {
		if tokens[0].text == "OR" {
			tokens = tokens[1:]
		}
		tokens = tokens[1:]
	}
	tokens = p.target(&w, tokens)
	switch w.Verb {
	case "UPDATE":
		set := find(tokens, "SET")
		w.Joins, tokens = set > 0, tokens[min(set+1, len(tokens)):]
		end := find(tokens, "WHERE", "ORDER", "LIMIT")
		w.Assignments, w.Selection = p.assignments(tokens[:end]), span(tokens[end:])
	case "DELETE":
		w.Joins, w.Selection = find(tokens, "WHERE", "ORDER", "LIMIT") > 0, span(tokens)
	default:
		p.insert(&w, tokens)
	}
	return w
}

func (p parser) isModifier(word string) bool {
	own := map[Kind][]string{PostgreSQL: {"ONLY"}, MySQL: {"LOW_PRIORITY", "HIGH_PRIORITY", "DELAYED", "QUICK", "IGNORE"}}[p.kind]
	return word == "INTO" || word == "FROM" || word == "OR" || slices.Contains(own, word)
}

// target reads the table and its alias, and returns the tokens after them.
func (p parser) target(w *Write, tokens []token) []token {
	parts, length := p.name(tokens)
	if len(parts) == 0 {
		return tokens
	}
	if w.Table = parts[len(parts)-1]; len(parts) > 1 {
		w.Schema = parts[len(parts)-2]
	}
	w.Reference = span(tokens[:length]).Of(p.text)
	if startsWith(tokens[length:], "*") {
		length++
	}
	if startsWith(tokens[length:], "PARTITION", "(") {
		length = skip(tokens, length+1)
	}
	follows := []string{"SET", "WHERE", "ORDER", "LIMIT", "USING", "FROM", "JOIN", "INNER", "LEFT", "RIGHT", "CROSS", "NATURAL", "STRAIGHT_JOIN"}
	hasAs := startsWith(tokens[length:], "AS")
	if hasAs {
		length++
	}
	if alias, more := p.name(tokens[length:]); len(alias) == 1 && (hasAs || w.Verb != "INSERT" && w.Verb != "REPLACE" && !slices.Contains(follows, tokens[length].text)) {
		w.Reference, length = span(tokens[length:length+more]).Of(p.text), length+more
	}
	w.Target = span(tokens[:length])
	return tokens[length:]
}

// insert also reads a MERGE, of which only the assignments matter.
func (p parser) insert(w *Write, tokens []token) {
	end := len(tokens)
	for i := 0; i < len(tokens); i = skip(tokens, i) {
		if startsWith(tokens[i:], "ON", "DUPLICATE", "KEY", "UPDATE") {
			w.Upserts, w.Assignments, end = true, p.assignments(tokens[i+4:]), i
		} else if startsWith(tokens[i:], "UPDATE", "SET") {
			w.Upserts, w.Assignments = true, append(w.Assignments, p.assignments(tokens[i+2:])...)
		}
	}
	tokens = tokens[:end]
	if names := within(tokens); startsWith(tokens, "(") && !startsWith(names, "SELECT") && !startsWith(names, "WITH") {
		w.Columns, tokens = append([]string{}, p.columns(names)...), tokens[skip(tokens, 0):]
	}
	switch {
	case startsWith(tokens, "SET"):
		w.Rows = [][]Span{nil}
		for _, assignment := range p.assignments(tokens[1:find(tokens, "AS")]) {
			w.Columns, w.Rows[0] = append(w.Columns, assignment.Column), append(w.Rows[0], assignment.Value)
		}
	case startsWith(tokens, "VALUES"), startsWith(tokens, "VALUE"):
		for _, row := range split(tokens[1:find(tokens, "AS", "ON")]) {
			var values []Span
			for _, value := range split(within(row[find(row, "("):])) {
				values = append(values, span(value))
			}
			w.Rows = append(w.Rows, values)
		}
	default:
		w.Query = span(tokens)
	}
}

// assignments reads on to the first item that is none.
func (p parser) assignments(tokens []token) (all []Assignment) {
	for _, item := range split(tokens) {
		equals := find(item, "=")
		if equals == len(item) || equals == 0 {
			break
		}
		targets := item[:equals]
		if startsWith(targets, "(") {
			targets = within(targets)
		}
		for _, column := range p.columns(targets) {
			all = append(all, Assignment{column, span(item[equals+1:])})
		}
	}
	return all
}

// columns reads a list of names. In PostgreSQL a dot leads into a column, and elsewhere to one.
func (p parser) columns(tokens []token) (names []string) {
	for _, item := range split(tokens) {
		if parts, _ := p.name(item); len(parts) > 0 && p.kind == PostgreSQL {
			names = append(names, parts[0])
		} else if len(parts) > 0 {
			names = append(names, parts[len(parts)-1])
		}
	}
	return names
}

// name reads one that may be qualified, and returns its parts and how many tokens it has.
func (p parser) name(tokens []token) (parts []string, length int) {
	for afterDot := true; length < len(tokens); length++ {
		t := tokens[length]
		text, dotted := strings.CutPrefix(p.text[t.start:t.end], ".")
		afterDot = afterDot || dotted
		isQuoted := len(text) > 1 && strings.ContainsAny(text[:1], "\"`['") && (text[0] != '\'' || p.kind == SQLite)
		switch {
		case text == "":
			continue
		case isQuoted && !afterDot && t.start == tokens[length-1].end && p.text[t.start-1] == text[0]: // a doubled quote
			parts[len(parts)-1] += text[:len(text)-1]
		case !afterDot || !isQuoted && !isWordRune(rune(text[0])):
			return parts, length
		case isQuoted:
			parts = append(parts, text[1:len(text)-1])
		case p.kind == PostgreSQL:
			parts = append(parts, strings.Map(lowerASCII, text))
		default:
			parts = append(parts, text)
		}
		afterDot = false
	}
	return parts, length
}

func lowerASCII(c rune) rune {
	if 'A' <= c && c <= 'Z' {
		return c + 'a' - 'A'
	}
	return c
}
