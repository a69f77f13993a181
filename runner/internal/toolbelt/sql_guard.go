package toolbelt

import (
	"slices"
	"strings"
	"unicode"

	"toolctl/definitions"
	"toolctl/definitions/sqltext"
	"toolctl/loaders"
	"toolctl/loaders/source"
	"toolctl/runner/handler"
	"toolctl/validation"
)

// guard holds a script to what the entity types of its source say: which tables are read-only, and which columns hidden.
type guard struct {
	Script
	types []*definitions.EntityType
}

func guardOf(project *definitions.Project, s Script) *guard {
	types, _ := project.EntityTypes()
	return &guard{s, slices.DeleteFunc(slices.Clone(types), func(t *definitions.EntityType) bool { return t.Source != s.Source })}
}

// newGuard refuses a source with no writable type, and a change of schema that names a read-only table.
func newGuard(project *definitions.Project, s Script) (*guard, error) {
	g := guardOf(project, s)
	if _, all := project.EntityTypes(); !all {
		return nil, validation.Violate(SourceInput, "The file of an entity type has mistakes, so it is not known which tables are read-only. Run `toolctl lint`.")
	} else if !slices.ContainsFunc(g.types, isWritable) {
		return nil, validation.Violate(SourceInput, "The source '%s' is read-only, as none of its types is writable. To change that, set `writable: true` in a type's file.", s.Source)
	}
	for i, statement := range s.Statements {
		if !g.changesSchema(statement.Text) {
			continue
		}
		if t := g.readOnlyAmong(g.names(statement.Text)); t != nil {
			return nil, s.locate(i, validation.Violate(SQLInput, "The statement names %s", describeReadOnly(t)))
		}
	}
	return g, nil
}

func isWritable(t *definitions.EntityType) bool { return t.Writable }

func describeReadOnly(t *definitions.EntityType) string {
	return "'" + t.Table + "', whose type " + t.ID + " is read-only. To change that, set `writable: true` in " + t.Keys["source"].File + "."
}

// changesSchema also holds for any other statement whose rows no journal would show.
func (g *guard) changesSchema(text string) bool { return sqltext.WhyNoPreview(text, g.Kind) != "" }

// typesNamed returns those whose table may be the one of that name. The schema is empty if none was given.
func (g *guard) typesNamed(schema, table string) []*definitions.EntityType {
	return slices.DeleteFunc(slices.Clone(g.types), func(t *definitions.EntityType) bool {
		own, name, qualified := strings.Cut(t.Table, ".")
		return !strings.EqualFold(t.Table, table) && (!qualified || !strings.EqualFold(name, table) || schema != "" && !strings.EqualFold(own, schema))
	})
}

// readOnly returns the first of a table's types, unless any is writable.
func readOnly(types []*definitions.EntityType) *definitions.EntityType {
	if len(types) == 0 || slices.ContainsFunc(types, isWritable) {
		return nil
	}
	return types[0]
}

func (g *guard) readOnlyAmong(names []string) *definitions.EntityType {
	for _, name := range names {
		if t := readOnly(g.typesNamed("", name)); t != nil {
			return t
		}
	}
	return nil
}

// checkTargets fails if the text writes to a read-only table. Where the text does not show that each write is to a writable
// one, as with a function or a view, it returns a check of the rows too.
func (g *guard) checkTargets() (check func(*source.Journal) error, err error) {
	if !slices.ContainsFunc(g.types, func(t *definitions.EntityType) bool { return !t.Writable }) {
		return nil, nil
	}
	for i, statement := range g.Statements {
		writes := sqltext.Writes(statement.Text, g.Kind)
		if writes == nil && !g.changesSchema(statement.Text) {
			check = g.checkRows
		}
		for _, write := range writes {
			types := g.typesNamed(write.Schema, write.Table)
			if t := readOnly(types); t != nil {
				return nil, g.locate(i, handler.Fail(handler.Input, "The statement writes to %s", describeReadOnly(t)))
			} else if t := g.readOnlyAmong(sqltext.WriteTargets(statement.Text)); write.Joins && g.Kind == sqltext.MySQL && t != nil {
				return nil, g.locate(i, handler.Fail(handler.Input, "Through its join, which a subquery would avoid, the statement may write to %s", describeReadOnly(t)))
			}
			if len(types) == 0 || slices.ContainsFunc(types, func(t *definitions.EntityType) bool { return !t.Writable }) {
				check = g.checkRows
			}
		}
	}
	return check, nil
}

// checkRows leaves cascades and triggers to the database's own rules.
func (g *guard) checkRows(journal *source.Journal) error {
	checked := map[*source.Table]bool{}
	for change, err := range journal.Changes() {
		if err != nil {
			return err
		} else if change.Table == nil || change.Indirect || checked[change.Table] {
			continue
		}
		checked[change.Table] = true
		if err := g.checkTable(change.Table.Name, change.Table.Qualified); err != nil {
			return err
		}
	}
	for _, gap := range journal.Gaps() {
		if gap.OnlyTriggerInserts || gap.HasItsRows {
			continue
		} else if err := g.checkTable(gap.Table); err != nil {
			return err
		} else if gap.ThroughView && !slices.ContainsFunc(g.typesNamed("", gap.Table), isWritable) {
			return handler.Fail(handler.Input, "The tables behind the view '%s' cannot be seen, and one may be read-only. Write to the table itself, or give the view a writable type.", gap.Table)
		}
		for i := 0; i < len(g.Statements) && gap.Table == ""; i++ { // as when a DO block, which is a string, has truncated a table
			if t := g.readOnlyAmong(g.names(g.Statements[i].Text)); t != nil {
				return handler.Fail(handler.Input, "Not all that the SQL does can be seen, and it names %s", describeReadOnly(t))
			}
		}
	}
	return nil
}

// checkTable takes the names of one table.
func (g *guard) checkTable(names ...string) error {
	types := slices.DeleteFunc(slices.Clone(g.types), func(t *definitions.EntityType) bool {
		return !slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(name, t.Table) })
	})
	if t := readOnly(types); t != nil {
		return handler.Fail(handler.Input, "The SQL writes to %s", describeReadOnly(t))
	}
	return nil
}

// names returns the words of a statement in upper case, with those of any code that it has in a string or, on MySQL, in a comment.
func (g *guard) names(text string) (names []string) {
	isBlock := sqltext.FirstKeyword(text, g.Kind) == "DO"
	takesStrings := g.Kind == sqltext.SQLite && g.changesSchema(text) // for a table's name
	for _, word := range sqltext.Words(text, g.Kind) {
		if isBlock || strings.HasPrefix(word, "/*") {
			names = append(names, allWords(word)...)
		} else if word != "" && (word[0] != '\'' || takesStrings) {
			names = append(names, strings.Trim(word, "'"))
		}
	}
	return names
}

// allWords includes those in strings.
func allWords(text string) []string {
	return strings.FieldsFunc(text, func(c rune) bool { return c != '_' && !unicode.IsLetter(c) && !unicode.IsDigit(c) })
}

// namesHidden reports whether a statement may hold a hidden column's value or a password, even if it then changes no row.
func (g *guard) namesHidden(text string) bool {
	words, keyword := g.names(text), sqltext.FirstKeyword(text, g.Kind)
	hides := func(t *definitions.EntityType) bool { return t.Hidden != nil }
	for _, write := range sqltext.Writes(text, g.Kind) {
		if write.Verb != "UPDATE" && write.Verb != "DELETE" && write.Columns == nil && slices.ContainsFunc(g.typesNamed(write.Schema, write.Table), hides) {
			return true
		}
	}
	for _, t := range g.types {
		if hides(t) && keyword == "CALL" && g.Kind == sqltext.MySQL || // whose rows are not seen
			slices.ContainsFunc(t.Hidden, func(name string) bool { return slices.Contains(words, strings.ToUpper(name)) }) {
			return true
		}
	}
	return slices.Contains(words, "IDENTIFIED") || loaders.IsNamedLikeSecret(slices.Compact(slices.Sorted(slices.Values(words))))
}
