package definitions

import (
	"cmp"
	"encoding/json"
	"errors"
	"math/big"
	"regexp"
	"regexp/syntax"
	"strings"
	"toolctl/definitions/jsonvalue"
	"toolctl/definitions/sqltext"

	"go.yaml.in/yaml/v4"
)

// role is what a value is defined for.
type role string

const (
	asInput  role = "input"
	asOutput role = "output"
	asField  role = "field"
)

func valueKeys() []string {
	return []string{
		"type", "label", "description", "examples", "required", "default", "locked", "secret", "items", "properties",
		"multiple", "bundles", "count", "length", "range", "choices", "pattern",
	}
}

func typeNames() []string {
	return []string{
		"string", "text", "path", "integer", "float", "decimal", "boolean", "email", "uri", "date", "datetime",
		"list", "map", "any", "entity",
	}
}

// namedValues reads a tool's inputs or outputs, or a type's fields.
func (s section) namedValues(key string, role role) Values {
	var values Values
	folded := map[string]string{}
	for name, node := range s.entries(s.values[key], quoted(key)) {
		if !isName(name.Value) {
			s.fail(name, "'%s' is not a valid %s name. Use letters, digits and _, and do not start with a digit.", name.Value, role)
		} else if other, taken := folded[strings.ToLower(name.Value)]; taken {
			s.fail(name, "The %ss '%s' and '%s' differ only by case. Rename one.", role, other, name.Value)
		}
		folded[strings.ToLower(name.Value)] = name.Value
		values = append(values, s.value(name, node, role, false))
	}
	return values
}

func isName(text string) bool { return text != "" && sqltext.NameLength(text) == len(text) }

func (r *reader) value(name, node *yaml.Node, role role, secret bool) *Value {
	v := &Value{Name: name.Value, Label: DefaultLabel(name.Value), Secret: secret}
	r.fillValue(v, name, node, role)
	return v
}

func (r *reader) fillValue(v *Value, name, node *yaml.Node, role role) section {
	if node.Kind == yaml.ScalarNode {
		r.fail(name, "The %s '%s' needs a definition, as in `%s: {type: %s}`.", role, v.Name, name.Value, cmp.Or(node.Value, "string"))
		v.Type = TypeAny
		return section{}
	}
	s := r.section(node, "A definition", valueKeys())
	if role != asInput {
		s.forbid("is for inputs only", "locked", "secret")
	}
	if v.Secret = s.flag("secret", false) || v.Secret; v.Secret {
		r.conceal(s.values["default"])
		r.conceal(s.values["examples"])
	}
	v.Label = cmp.Or(s.text("label"), v.Label)
	v.Description = strings.TrimSpace(s.text("description"))
	v.Optional = !s.flag("required", true)
	v.Locked = s.flag("locked", false)
	v.At = Positions{
		Name: r.at(name), typeName: r.at(s.values["type"]), Default: r.at(s.values["default"]),
		Examples: r.at(s.values["examples"]), Choices: r.at(s.values["choices"]), bundles: r.at(s.values["bundles"]),
	}

	typed := v
	if v.Multiple = s.flag("multiple", false); v.Multiple {
		v.Type, v.Items = TypeList, &Value{Name: v.Name, Label: v.Label, Secret: v.Secret, At: v.At}
		v.Count = s.bounds("count", s.size)
		delete(s.values, "count")
		typed = v.Items
	}
	if s.readType(typed, role) {
		s.readParts(typed, role)
		s.readConstraints(typed)
	}

	v.Default = r.literal(s.values["default"], v)
	for _, example := range s.list("examples") {
		v.Examples = append(v.Examples, r.literal(example, v))
	}
	switch {
	case v.Locked && v.Contains((*Value).IsEntity):
		s.fail(s.keys["locked"], "An entity input cannot be locked.")
	case v.Locked && v.Default == nil:
		s.fail(s.keys["locked"], "A locked input always takes its default. Add a `default`.")
	}
	return s
}

func (s section) readType(v *Value, role role) (ok bool) {
	v.Type = TypeAny
	s.need("type", "string")
	name, isTypedEntity := strings.CutPrefix(s.text("type"), "entity:")
	switch {
	case isTypedEntity && !isIDPart(name):
		s.fail(s.values["type"], "'%s' is not the ID of an entity type. Write the type as in \"entity:node\".", name)
		return false
	case isTypedEntity:
		v.Type, v.EntityType = TypeEntity, name
	case s.choice("type", typeNames()...) == "":
		return false
	default:
		v.Type = Type(name)
	}
	if v.IsEntity() && role == asField {
		s.fail(s.values["type"], "A field cannot hold an entity. Keep the entity's ID in a string field.")
	}
	return true
}

func (s section) readParts(v *Value, role role) {
	if v.Type != TypeList {
		s.forbid("is for the type list; to repeat another type, use `multiple: true`", "items")
	} else {
		v.Items = &Value{Name: v.Name, Type: TypeAny, Label: v.Label, Secret: v.Secret, At: v.At}
	}
	if s.has("items") {
		item := s.fillValue(v.Items, s.keys["items"], s.values["items"], role)
		item.forbid("does not apply to the items of a list; put it on the list", "default", "locked")
		if v.Items.Optional {
			item.forbid("cannot be false for the items of a list, which are never null", "required")
		}
		v.Secret = v.Secret || v.Items.Secret
	}

	if v.Type != TypeMap {
		s.forbid("is for the type map", "properties")
	}
	if s.has("properties") {
		v.Properties = Values{}
		for name, node := range s.entries(s.values["properties"], "'properties'") {
			v.Properties = append(v.Properties, s.value(name, node, role, v.Secret))
		}
	}
}

func (s section) readConstraints(v *Value) {
	onlyFor := func(applies bool, types string, keys ...string) {
		if !applies {
			s.forbid("does not apply to the type "+string(v.Type)+"; it is for "+types, keys...)
		}
	}
	onlyFor(v.Type == TypeList || v.Type == TypeMap, "lists and maps", "count")
	onlyFor(v.Type.IsText(), "text", "length")
	onlyFor(v.Type.IsText() && v.Type != TypeDecimal, "text other than decimal", "pattern")
	if v.Type == TypeDecimal {
		s.forbid("does not apply to the type decimal, which is text. Use the type float, whose digits reach the tool unchanged", "range")
	} else {
		onlyFor(v.Type.IsNumber(), "integer and float", "range")
	}
	onlyFor(v.Type.IsText() || v.Type.IsNumber() || v.Type == TypeBoolean || v.Type == TypeAny, "single values, such as a list's items", "choices")
	onlyFor(v.IsEntity(), "entities", "bundles")

	v.Count = s.bounds("count", s.size)
	v.Length = s.bounds("length", s.size)
	v.Range = s.bounds("range", s.number)
	v.Bundles = s.texts("bundles")
	for _, node := range s.list("choices") {
		if isNull(node) {
			s.fail(node, "Null cannot be a choice. Use `required: false`, or put quotes around the text.")
			continue
		}
		v.Choices = append(v.Choices, s.literal(node, v))
	}
	for _, key := range []string{"choices", "bundles"} {
		if node := s.values[key]; node != nil && node.Kind == yaml.SequenceNode && len(node.Content) == 0 {
			s.fail(node, "'%s' is empty, so nothing would be allowed. List at least one, or remove the key.", key)
		}
	}
	if s.has("pattern") {
		var invalid *syntax.Error
		if _, err := regexp.Compile(s.text("pattern")); errors.As(err, &invalid) {
			s.fail(s.values["pattern"], "The pattern is not a valid RE2 expression: %s: `%s`.", invalid.Code, invalid.Expr)
			return
		}
		v.Pattern = s.text("pattern")
	}
}

func (s section) bounds(key string, read func(*yaml.Node) json.Number) Bounds {
	if !s.has(key) {
		return Bounds{}
	}
	if s.values[key].Kind != yaml.MappingNode {
		s.fail(s.values[key], "'%s' must be a map, as in `%s: {min: 1, max: 10}`.", key, key)
		return Bounds{}
	}
	ends := s.section(s.values[key], quoted(key), []string{"min", "max"})
	var bounds Bounds
	if ends.has("min") {
		bounds.Min = read(ends.values["min"])
	}
	if ends.has("max") {
		bounds.Max = read(ends.values["max"])
	}
	low, hasLow := new(big.Rat).SetString(string(bounds.Min))
	high, hasHigh := new(big.Rat).SetString(string(bounds.Max))
	if hasLow && hasHigh && low.Cmp(high) > 0 {
		s.fail(s.values[key], "The min of '%s' is above its max, so nothing would be allowed.", key)
	}
	return bounds
}

func (r *reader) size(node *yaml.Node) json.Number {
	return json.Number(jsonvalue.Encode(r.natural(node, "A size")))
}

func (r *reader) number(node *yaml.Node) json.Number {
	number, ok := r.literal(node, &Value{Type: TypeFloat}).(json.Number)
	if !ok {
		r.fail(node, "The ends of a range must be numbers.")
	}
	return number
}
