package definitions

import (
	"slices"
	"strings"
)

func queryKeys() []string { return []string{"source", "rows", "affected"} }

func (r *toolReader) readQuery(s section, scope scope) *Query {
	outputs := r.tool.Outputs
	query := &Query{
		Text: r.code(s.values["sql"], "'sql'", "Write :name, which is bound as a parameter."),
		Rows: s.choice("rows", outputs.Names()...), Affected: s.choice("affected", outputs.Names()...),
		At: s.positions()["sql"],
	}
	if rows := outputs.Get(query.Rows); rows != nil && rows.Type != TypeAny && (rows.Items == nil || rows.Items.Type != TypeMap && rows.Items.Type != TypeAny) {
		s.fail(s.values["rows"], "The rows are a list of maps. Declare '%s' as {type: map, multiple: true}.", rows.Name)
	}
	if affected := outputs.Get(query.Affected); affected != nil && affected.Type != TypeAny && !affected.Type.IsNumber() {
		s.fail(s.values["affected"], "The count is a number. Declare '%s' as {type: integer}.", affected.Name)
	}
	if len(r.errs) == 0 {
		r.checkFilled("Name it in 'rows' or 'affected'.", query.Rows, query.Affected)
	}

	s.need("source", "shop")
	if s.has("source") {
		query.Source = s.sourceName(r.project.Settings)
	}
	switch kind := KindOf(r.project.Settings.Sources[query.Source].URL); {
	case kind == Drupal:
		s.fail(s.values["source"], "The source '%s' is a Drupal site, and 'sql' needs a database.", query.Source)
	case query.Text != strings.ReplaceAll(s.text("sql"), "{{{{", "{{"): // its placeholder has been reported
	case kind != "":
		r.errs = append(r.errs, r.checkStatement(s, query, kind, scope)...)
	default: // a variable holds the URL, so the statement need only suit one kind of database
		errs := r.checkStatement(s, query, PostgreSQL, scope)
		if r.checkStatement(s, query, MySQL, scope) != nil && r.checkStatement(s, query, SQLite, scope) != nil {
			r.errs = append(r.errs, errs...)
		}
	}
	return query
}

func (r *toolReader) checkStatement(s section, query *Query, kind Kind, scope scope) Errors {
	trial := *r
	trial.reader = &reader{file: r.file, lines: r.lines}
	_, names, err := query.Split(kind)
	if err != nil {
		trial.fail(s.values["sql"], "%v", err)
	} else if controlsTransaction(query.Text, kind) {
		trial.fail(s.values["sql"], "A statement cannot begin or end a transaction: toolctl runs each in one of its own. "+
			"To keep all of several steps or none, remove it and use `atomic: true`.")
	}
	for _, name := range names {
		path := strings.Split(name, ".")
		if r.tool.Inputs.Get(path[0]) == nil {
			trial.fail(s.values["sql"], "The parameter :%s names no input. %s", name, Suggest(path[0], r.tool.Inputs.Names()))
			continue
		}
		trial.resolve(s.values["sql"], &Placeholder{Path: slices.Insert(path, 0, "inputs")}, scope)
	}
	return trial.errs
}
