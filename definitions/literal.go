package definitions

import (
	"cmp"
	"encoding/json"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"toolctl/definitions/jsonvalue"

	"go.yaml.in/yaml/v4"
)

// Literal is a YAML value whose scalars wait for a type: 1.10 is a number or text, as its definition says.
type Literal struct {
	node *yaml.Node
}

// As returns the JSON value, each scalar read by the type declared for it, and by YAML 1.2 core where none is.
// Whether the value fits the definition, and the limits, is for validation to say.
func (l Literal) As(definition *Value) any {
	if isNull(l.node) {
		return nil
	}
	switch l.node.Kind {
	case yaml.SequenceNode:
		items, each := make([]any, len(l.node.Content)), definition.Item()
		for i, item := range l.node.Content {
			items[i] = Literal{item}.As(each)
		}
		return items
	case yaml.MappingNode:
		members := map[string]any{}
		for pair := range slices.Chunk(l.node.Content, 2) {
			members[pair[0].Value] = Literal{pair[1]}.As(definition.Leaf().Member(pair[0].Value))
		}
		return members
	}
	return scalarAs(l.node, definition)
}

func (r *reader) literal(node *yaml.Node, definition *Value) any {
	value := Literal{node}.As(definition)
	if err := jsonvalue.CheckLimits(value); err != nil {
		r.failLimit(r.at(node), err)
		return nil
	}
	return value
}

func scalarAs(node *yaml.Node, definition *Value) any {
	if !isPlain(node) || definition.Leaf().Type.IsText() {
		return node.Value
	}
	switch node.Value {
	case "true", "True", "TRUE":
		return true
	case "false", "False", "FALSE":
		return false
	}
	if number, ok := coreNumber(node.Value); ok {
		return json.Number(number)
	}
	return node.Value
}

// coreNumber rewrites a number of YAML 1.2's core schema as JSON, keeping its digits. JSON has no .inf or .nan,
// so those stay text.
func coreNumber(text string) (string, bool) {
	for prefix, base := range map[string]int{"0x": 16, "0o": 8} {
		if digits, found := strings.CutPrefix(text, prefix); found && len(digits) <= 2*jsonvalue.MaxDigits && !strings.ContainsAny(digits, "+-") {
			number, ok := new(big.Int).SetString(digits, base)
			return number.String(), ok
		}
	}
	sign, unsigned := "", strings.TrimPrefix(text, "+")
	if rest, negative := strings.CutPrefix(text, "-"); negative {
		sign, unsigned = "-", rest
	}
	mantissa, exponent := unsigned, ""
	if e := strings.IndexAny(unsigned, "eE"); e >= 0 {
		mantissa, exponent = unsigned[:e], unsigned[e:]
	}
	whole, fraction, _ := strings.Cut(mantissa, ".")
	if whole+fraction == "" || strings.Trim(whole+fraction, "0123456789") != "" {
		return "", false
	}
	if whole = strings.TrimLeft(whole, "0"); whole == "" {
		whole = "0"
	}
	number := sign + strings.TrimSuffix(whole+"."+fraction, ".") + exponent
	return number, json.Valid([]byte(number))
}

// Flow returns it as YAML on one line, with no comment or anchor, which reads the same whatever the types.
func (l Literal) Flow() string {
	parts := make([]string, len(l.node.Content))
	for i, node := range l.node.Content {
		parts[i] = Literal{node}.Flow()
	}
	switch l.node.Kind {
	case yaml.SequenceNode:
		return "[" + strings.Join(parts, ", ") + "]"
	case yaml.MappingNode:
		var entries []string
		for pair := range slices.Chunk(parts, 2) {
			entries = append(entries, pair[0]+": "+pair[1])
		}
		return "{" + strings.Join(entries, ", ") + "}"
	}
	if _, isText := l.As(&Value{Type: TypeAny}).(string); isText {
		return strconv.Quote(l.node.Value)
	}
	return cmp.Or(l.node.Value, "null")
}

// KeyOrder returns the order in which the YAML has its keys.
func (l Literal) KeyOrder() (order jsonvalue.KeyOrder) {
	for i, node := range l.node.Content {
		if l.node.Kind == yaml.SequenceNode {
			order = append(order, jsonvalue.OrderedKey{Name: strconv.Itoa(i), Within: Literal{node}.KeyOrder()})
		} else if i%2 == 1 {
			order = append(order, jsonvalue.OrderedKey{Name: l.node.Content[i-1].Value, Within: Literal{node}.KeyOrder()})
		}
	}
	return order
}
