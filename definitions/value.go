// Package definitions holds tools, values, entity types and entities as plain data, and reads them from a
// project's files.
//
// Wherever this module says "a JSON value" it means nil, bool, string, json.Number, []any or map[string]any.
// Go programs use [Entity] and [JSON]. The other names are shared between toolctl's folders, and may change.
package definitions

import (
	"encoding/json"
	"slices"
	"strings"
)

// Type is the type of a value, as a definition writes it.
type Type string

// The types of values.
const (
	TypeString   Type = "string"
	TypeText     Type = "text"
	TypePath     Type = "path"
	TypeInteger  Type = "integer"
	TypeFloat    Type = "float"
	TypeDecimal  Type = "decimal"
	TypeBoolean  Type = "boolean"
	TypeEmail    Type = "email"
	TypeURI      Type = "uri"
	TypeDate     Type = "date"
	TypeDatetime Type = "datetime"
	TypeList     Type = "list"
	TypeMap      Type = "map"
	TypeAny      Type = "any"
	TypeEntity   Type = "entity"
)

// IsText reports whether the type is published as a JSON string.
func (t Type) IsText() bool {
	switch t {
	case TypeString, TypeText, TypePath, TypeDecimal, TypeEmail, TypeURI, TypeDate, TypeDatetime:
		return true
	}
	return false
}

// IsNumber reports whether the type is published as a JSON number.
func (t Type) IsNumber() bool { return t == TypeInteger || t == TypeFloat }

// Value defines an input, an output, an entity field, or a part of one.
type Value struct {
	Name        string
	Type        Type
	EntityType  string // the <type> of entity:<type>
	Label       string
	Description string
	Examples    []any

	Optional  bool // may be null or absent
	Omissible bool // may be absent though not null, as a column that has a default
	Default   any  // nil for none
	Locked    bool
	Secret    bool
	// OffsetOptional lets a date-time go without its offset, or be a date alone. A column's source then supplies the zone.
	OffsetOptional bool

	Items      *Value // set for every list
	Multiple   bool   // the list was declared with `multiple: true`
	Properties Values // nil for a free-form map

	Bundles []string
	Count   Bounds
	Length  Bounds
	Range   Bounds
	Choices []any
	Pattern string

	// Hints for whoever fills the value in. Validation ignores them.
	ChoiceLabels map[string]string // a name for people, by the text of a choice
	References   string            // the entity type that the value is an ID of
	ForeignKey   string            // for a field, the entity type whose key it holds
	Redundant    bool              // another input gives the same, so a form need not ask for both

	At Positions
}

// Positions says where the parts of a value's definition stand, for checks made after reading.
type Positions struct {
	Name, Default, Examples, Choices Position
	typeName, bundles                Position
}

// Bounds is an inclusive interval. An empty end is open.
type Bounds struct {
	Min, Max json.Number
}

// Required reports whether the value must be given.
func (v *Value) Required() bool { return !v.Optional && !v.Omissible && v.Default == nil }

// AddChoice appends a choice, with its name for people.
func (v *Value) AddChoice(choice, label string) {
	if v.ChoiceLabels == nil {
		v.ChoiceLabels = map[string]string{}
	}
	v.Choices, v.ChoiceLabels[choice] = append(v.Choices, choice), label
}

// Leaf returns the definition that is left when every layer of list is taken off.
func (v *Value) Leaf() *Value {
	for v.Type == TypeList {
		v = v.Items
	}
	return v
}

// Item returns the definition of a list's items, and for anything else one that allows any value.
func (v *Value) Item() *Value {
	if v.Items != nil {
		return v.Items
	}
	return &Value{Type: TypeAny, Optional: true, Secret: v.Secret}
}

// Member returns the definition of a map's member, and for an undeclared one a definition that allows any value.
func (v *Value) Member(name string) *Value {
	if member := v.Properties.Get(name); member != nil {
		return member
	}
	return &Value{Name: name, Type: TypeAny, Optional: true, Secret: v.Secret}
}

// TypeName formats the type as its definition did: with `multiple: true` it is the item's.
func (v *Value) TypeName() string {
	switch {
	case v.Multiple:
		return v.Items.TypeName()
	case v.EntityType != "":
		return "entity:" + v.EntityType
	}
	return string(v.Type)
}

// Contains reports whether the value, or any part of it, matches.
func (v *Value) Contains(matches func(*Value) bool) bool {
	return matches(v) || v.Items != nil && v.Items.Contains(matches) || v.Properties.Contains(matches)
}

// IsEntity reports whether the value itself is an entity.
func (v *Value) IsEntity() bool { return v.Type == TypeEntity }

// IsSecret reports whether the value itself is marked secret.
func (v *Value) IsSecret() bool { return v.Secret }

// Values are named values in declared order.
type Values []*Value

// Get returns the value of that name, or nil.
func (vs Values) Get(name string) *Value {
	for _, v := range vs {
		if v.Name == name {
			return v
		}
	}
	return nil
}

// Names returns the names in declared order.
func (vs Values) Names() []string {
	names := make([]string, len(vs))
	for i, v := range vs {
		names[i] = v.Name
	}
	return names
}

// Contains reports whether any of the values, or any part of one, matches.
func (vs Values) Contains(matches func(*Value) bool) bool {
	return slices.ContainsFunc(vs, func(v *Value) bool { return v.Contains(matches) })
}

// AsMap returns the definition of a map that has exactly these members.
func (vs Values) AsMap() *Value {
	if vs == nil {
		vs = Values{} // nil would allow any members
	}
	return &Value{Type: TypeMap, Properties: slices.Clip(vs)}
}

// DefaultLabel returns the label of something that declares none.
func DefaultLabel(name string) string {
	letters := []rune(strings.ReplaceAll(name, "_", " "))
	if len(letters) == 0 {
		return ""
	}
	return strings.ToUpper(string(letters[0])) + string(letters[1:])
}
