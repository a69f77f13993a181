package definitions

import (
	"cmp"
	"math"
	"strings"
	"toolctl/definitions/sqltext"
	"toolctl/definitions/suggest"

	"go.yaml.in/yaml/v4"
)

func queryKeys() []string { return []string{"source", "rows", "row", "affected", "expect"} }

// readQuery reads a tool's `sql`. A tool that declares no outputs gives its rows or, if it modifies, its count.
func (r *toolReader) readQuery(s section, scope scope) *Query {
	t, query := r.tool, r.readStatement(s, scope, "")
	query.Implied = len(t.Outputs) == 0
	switch {
	case query.Implied && t.Operation.Modifies():
		query.Affected, t.Outputs = stepAffected, Values{affectedOutput()}
	case query.Implied:
		query.Rows, t.Outputs = stepRows, Values{rowsOutput()}
	}
	return query
}

func rowsOutput() *Value {
	return &Value{Name: stepRows, Label: "Rows", Type: TypeList, Multiple: true, Items: &Value{Name: stepRows, Label: "Rows", Type: TypeMap}}
}

func affectedOutput() *Value { return &Value{Name: stepAffected, Label: "Affected", Type: TypeInteger} }

// readStatement takes the source to use if the section names none.
func (r *toolReader) readStatement(s section, scope scope, source string) *Query {
	mistakes := len(r.errs)
	query := &Query{
		Text: r.code(s.values["sql"], "'sql'", "Write :name, which is bound as a parameter."), Source: source, Item: scope[LoopItem], At: s.at(s.values["sql"]),
	}
	holdsPlaceholder := len(r.errs) > mistakes
	r.readQueryOutputs(s, query)
	if s.has("expect") {
		query.Guard = r.readGuard(r.section(s.values["expect"], "'expect'", []string{"rows", "else"}), scope)
	}
	if s.has("source") {
		query.Source = s.databaseName(r.project.Settings)
	} else if source == "" {
		s.need("source", "shop")
	}

	check := func(kind Kind) Errors { return r.checkStatement(s, query, kind, scope) }
	switch kind := KindOf(r.project.Settings.Sources[query.Source].URL); {
	case kind == Drupal || holdsPlaceholder: // that has been reported
	case kind != "":
		r.errs = append(r.errs, check(kind)...)
	default: // a variable holds the URL, so the statement need only suit one kind of database
		if errs := check(PostgreSQL); check(MySQL) != nil && check(SQLite) != nil {
			r.errs = append(r.errs, errs...)
		}
	}
	return query
}

func (s section) databaseName(settings *Settings) string {
	name := s.sourceName(settings)
	if KindOf(settings.Sources[name].URL) == Drupal {
		s.fail(s.values["source"], "The source '%s' is a Drupal site, and 'sql' needs a database.", name)
	}
	return name
}

func (r *toolReader) readQueryOutputs(s section, query *Query) {
	outputs := r.tool.Outputs
	query.Rows, query.Row, query.Affected = s.choice("rows", outputs.Names()...), s.choice("row", outputs.Names()...), s.choice("affected", outputs.Names()...)
	takesRow := func(v *Value) bool { return v != nil && (v.Type == TypeMap || v.Type == TypeAny) }
	if rows := outputs.Get(query.Rows); rows != nil && rows.Type != TypeAny && !takesRow(rows.Items) {
		s.fail(s.values["rows"], "The rows are a list of maps. Declare '%s' as {type: map, multiple: true}.", rows.Name)
	}
	if row := outputs.Get(query.Row); row != nil && !takesRow(row) {
		s.fail(s.values["row"], "A row is a map. Declare '%s' as {type: map}.", row.Name)
	}
	if affected := outputs.Get(query.Affected); affected != nil && affected.Type != TypeAny && !affected.Type.IsNumber() {
		s.fail(s.values["affected"], "The count is a number. Declare '%s' as {type: integer}.", affected.Name)
	}
	if len(r.errs) == 0 {
		r.checkFilled("Name it in 'rows', 'row' or 'affected'.", query.Rows, query.Row, query.Affected)
	}
}

func (r *toolReader) readGuard(s section, scope scope) *Guard {
	s.need("rows", "1")
	guard := &Guard{Max: math.MaxInt64, Else: r.template(s.values["else"], "'else'", scope)}
	switch node := s.values["rows"]; {
	case node == nil:
	case node.Kind == yaml.MappingNode:
		bounds := r.section(node, "'rows'", []string{"min", "max"})
		if bounds.has("max") {
			guard.Max = int64(r.natural(bounds.values["max"], "'max'"))
		} else {
			bounds.need("min", "1")
		}
		guard.Min = int64(r.natural(cmp.Or(bounds.values["min"], &yaml.Node{Value: "0"}), "'min'"))
		if guard.Min > guard.Max {
			r.fail(node, "'min' is more than 'max', so no count could pass.")
		}
	default:
		guard.Min = int64(r.natural(node, "'rows'"))
		guard.Max = guard.Min
	}
	return guard
}

func (r *toolReader) checkStatement(s section, query *Query, kind Kind, scope scope) Errors {
	trial := *r
	trial.reader = &reader{file: r.file, lines: r.lines}
	_, names, err := sqltext.Split(query.Text, kind)
	if err != nil {
		trial.fail(s.values["sql"], "%v", err)
	} else if sqltext.ControlsTransaction(query.Text, kind) {
		trial.fail(s.values["sql"], "A statement cannot begin or end a transaction: toolctl runs each in one of its own. "+
			"To keep all of several steps or none, remove it and use `atomic: true`.")
	}
	for _, name := range names {
		path := query.ParameterPath(name, r.tool.Inputs)
		if path == nil {
			first, _, _ := strings.Cut(name, ".")
			trial.fail(s.values["sql"], "The parameter :%s names no input. %s", name, suggest.Sentence(first, r.tool.Inputs.Names()))
			continue
		}
		trial.resolve(s.values["sql"], &Placeholder{Path: path}, scope)
	}
	return trial.errs
}
