package sqlite

import (
	"fmt"
	"strings"

	"toolctl/definitions"
	"toolctl/definitions/jsonvalue"
	"toolctl/loaders/internal/compare"
	"toolctl/loaders/internal/database"
	"toolctl/loaders/source"
)

// operand compares values as toolctl reads them, through the functions of newDriver. SQLite's own
// comparison would round long numbers and take date-times for text.
type operand struct {
	expression string
	format     format
	comparedAs definitions.Type
}

func (o operand) arguments() string {
	return fmt.Sprintf("%s, %d, %d, '%s'", o.expression, o.format.kind, o.format.scale, o.comparedAs)
}

func (o operand) Text() string    { return "toolctl_text(" + o.arguments() + ")" }
func (o operand) SortKey() string { return "toolctl_rank(" + o.arguments() + ")" }

func (o operand) Equals(b *database.Builder, value any) string {
	if value == nil {
		return o.SortKey() + " IS NULL"
	}
	return "toolctl_matches(" + o.arguments() + ", " + b.Bind(compare.Rank(value, o.comparedAs)) + ")"
}

func (o operand) Compare(b *database.Builder, operator source.Operator, value any) string {
	return o.SortKey() + " " + compare.Symbol(operator) + " " + b.Bind(compare.Rank(value, o.comparedAs))
}

func (o operand) Contains(b *database.Builder, part string, atStart bool) string {
	return "toolctl_has_text(" + o.arguments() + ", " + b.Bind(part, atStart) + ")"
}

// jsonMember is an operand that yields a member's JSON, or null.
type jsonMember struct{ operand }

func (o operand) Member(path []string) database.JSONMember {
	expression := "toolctl_member(" + o.arguments() + ", " + fmt.Sprintf("x'%x'", strings.Join(path, ".")) + ")"
	return jsonMember{operand{expression: expression, format: format{kind: kindJSON}, comparedAs: definitions.TypeAny}}
}

func (m jsonMember) HasType(_ *database.Builder, t jsonvalue.Type) string {
	return "coalesce(toolctl_type(" + m.arguments() + "), 'null') = '" + string(t) + "'"
}

// member is a field of an entity in the store. It takes SQLite's faster comparison wherever that is right.
type member struct {
	operand
	native   string
	declared definitions.Type
}

func (m member) Equals(b *database.Builder, value any) string {
	if value == nil {
		return m.native + " IS NULL"
	}
	if text, ok := value.(string); ok && compare.IsPlainText(m.declared) {
		return m.native + " = " + b.Bind(text)
	}
	return m.operand.Equals(b, value)
}

func (m member) SortKey() string {
	if compare.IsPlainText(m.declared) || m.declared == definitions.TypeBoolean {
		return m.native
	}
	return m.operand.SortKey()
}
