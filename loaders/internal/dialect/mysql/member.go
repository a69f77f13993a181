package mysql

import (
	"encoding/json"
	"strings"

	"toolctl/definitions/jsonvalue"
	"toolctl/loaders/internal/compare"
	"toolctl/loaders/internal/database"
	"toolctl/loaders/source"
)

// jsonMember is a member of a JSON column. MariaDB compares JSON as text, so scalars are taken out and compared as SQL
// values, which means the same on both servers.
type jsonMember struct {
	// expression binds the path each time.
	expression func(b *database.Builder) string
	mariaDB    bool
}

func (c *codec) Member(path []string) database.JSONMember {
	steps := "$"
	for _, key := range path {
		steps += "." + jsonvalue.Encode(key)
	}
	return jsonMember{mariaDB: c.column.Charset != "", expression: func(b *database.Builder) string {
		return "JSON_EXTRACT(" + c.Quoted + ", " + b.Bind(steps) + ")"
	}}
}

func (m jsonMember) HasType(b *database.Builder, t jsonvalue.Type) string {
	names := "'" + strings.ToUpper(string(t)) + "'"
	if t == jsonvalue.TypeNumber {
		names = "'INTEGER', 'UNSIGNED INTEGER', 'DOUBLE', 'DECIMAL'"
	}
	return "COALESCE(JSON_TYPE(" + m.expression(b) + "), 'NULL') IN (" + names + ")"
}

func (m jsonMember) Equals(b *database.Builder, value any) string {
	switch {
	case !compare.IsScalar(value) && m.mariaDB: // whose JSON_EQUALS may hold for a missing member
		return m.HasType(b, jsonvalue.TypeOf(value)) + " AND JSON_EQUALS(" + m.expression(b) + ", " + b.Bind(jsonvalue.Encode(value)) + ")"
	case !compare.IsScalar(value):
		return m.expression(b) + " = CAST(" + b.Bind(jsonvalue.Encode(value)) + " AS JSON)"
	}
	item := jsonMember{expression: func(*database.Builder) string { return "toolctl_items.item" }}
	return "(" + m.isScalar(b, value) + " OR " + m.HasType(b, jsonvalue.TypeArray) + " AND (SELECT count(*) FROM JSON_TABLE(" + m.expression(b) +
		", '$[*]' COLUMNS (item JSON PATH '$')) AS toolctl_items WHERE " + item.isScalar(b, value) + ") > 0)"
}

func (m jsonMember) isScalar(b *database.Builder, value any) string {
	return m.HasType(b, jsonvalue.TypeOf(value)) + " AND " + m.compare(b, "=", value)
}

func (m jsonMember) Compare(b *database.Builder, operator source.Operator, value any) string {
	return m.compare(b, compare.Symbol(operator), value)
}

// compare takes a number as a double, which has the range, and then as a decimal, which has the digits.
func (m jsonMember) compare(b *database.Builder, symbol string, value any) string {
	given := func(b *database.Builder) string { return b.Bind(jsonvalue.AsText(value)) }
	if _, isNumber := value.(json.Number); !isNumber {
		return asBytes(m.text(b)) + " " + symbol + " " + asBytes(given(b))
	}
	asNumber := func(text func(*database.Builder) string) string {
		return "(CAST(" + text(b) + " AS DOUBLE), CAST(" + text(b) + " AS DECIMAL(65, 30)))"
	}
	return asNumber(m.text) + " " + symbol + " " + asNumber(given)
}

func (m jsonMember) text(b *database.Builder) string { return "JSON_UNQUOTE(" + m.expression(b) + ")" }

func (m jsonMember) Contains(b *database.Builder, part string, atStart bool) string {
	return b.Contains(b, m.text(b), part, atStart)
}
