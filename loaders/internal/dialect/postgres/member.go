package postgres

import (
	"strings"

	"toolctl/definitions/jsonvalue"
	"toolctl/loaders/internal/compare"
	"toolctl/loaders/internal/database"
	"toolctl/loaders/source"
)

// asJSONB recodes NUL, which jsonb cannot hold, in a way that keeps texts distinct and in order.
func asJSONB(text string) string {
	return "replace(replace(replace(" + text + `, '\\', '\u005c'), '\u0001', '\u0001\u0002'), '\u0000', '\u0001\u0001')::jsonb`
}

// recodeNUL is what asJSONB does to each text.
func recodeNUL(text string) string {
	return strings.NewReplacer("\x01", "\x01\x02", "\x00", "\x01\x01").Replace(text)
}

// jsonMember is a member within a jsonb expression.
type jsonMember struct {
	root    string
	path    []string
	recoded bool // the root comes from asJSONB
}

func (c *codec) Member(path []string) database.JSONMember {
	if c.of.base == "jsonb" {
		return jsonMember{root: c.Quoted, path: path}
	}
	return jsonMember{root: asJSONB(c.Quoted + "::text"), path: path, recoded: true}
}

func (m member) Member(path []string) database.JSONMember {
	return jsonMember{root: m.json, path: path, recoded: true}
}

func (m jsonMember) expression(b *database.Builder) string {
	expression := m.root
	for _, key := range m.path {
		if key = m.recode(key); !isStorable(key) {
			return "NULL::jsonb"
		}
		expression += " -> " + b.Bind(key) + "::text"
	}
	return "(" + expression + ")"
}

func (m jsonMember) recode(text string) string {
	if m.recoded {
		return recodeNUL(text)
	}
	return text
}

// bind gives null for a value that jsonb cannot hold.
func (m jsonMember) bind(b *database.Builder, value any) string {
	switch text := jsonvalue.Encode(value); {
	case m.recoded:
		return asJSONB(b.Bind(text))
	case strings.Contains(strings.ReplaceAll(text, `\\`, ""), `\u0000`):
		return "NULL::jsonb"
	default:
		return b.Bind(text) + "::jsonb"
	}
}

func (m jsonMember) HasType(b *database.Builder, t jsonvalue.Type) string {
	return "coalesce(jsonb_typeof(" + m.expression(b) + "), 'null') = '" + string(t) + "'"
}

func (m jsonMember) Equals(b *database.Builder, value any) string {
	if compare.IsScalar(value) { // which contains itself, and is contained by a list that holds it
		return m.expression(b) + " @> " + m.bind(b, value)
	}
	return m.expression(b) + " = " + m.bind(b, value)
}

func (m jsonMember) Compare(b *database.Builder, operator source.Operator, value any) string {
	if _, isText := value.(string); isText {
		return "(" + m.expression(b) + ` #>> '{}') COLLATE "C" ` + compare.Symbol(operator) + " (" + m.bind(b, value) + " #>> '{}')"
	}
	return m.expression(b) + " " + compare.Symbol(operator) + " " + m.bind(b, value)
}

func (m jsonMember) Contains(b *database.Builder, part string, atStart bool) string {
	return b.Contains(b, "("+m.expression(b)+" #>> '{}')", m.recode(part), atStart)
}
