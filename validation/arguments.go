package validation

import (
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"

	"toolctl/definitions"
	"toolctl/definitions/jsonvalue"
)

// Argument is one layer of a call's inputs: a Pair, a Cell, a Document, Members or an Object. What text means depends on the
// definition that it meets, so arguments are kept as they were given until that is known.
type Argument interface {
	layOver(a *assembly)
	keyOrder() jsonvalue.KeyOrder
}

// Pair is name=text as typed in a shell. Dots in the name lead into maps.
type Pair struct {
	Name, Text string
	JSON       bool // it was name:=text, whose text is JSON whatever the type
}

// Cell is one cell of a table's row. Its text is read as a Pair's is.
type Cell struct {
	Path Path
	Text string
	Null bool // the cell is empty, and has not even ""
	// Quoted text is never taken for the word that means null.
	Quoted bool
	// Blank says that it is Null for being empty, and not by that word.
	Blank bool
}

// Document is a YAML map of inputs.
type Document struct {
	definitions.Literal
}

// Members is a map of inputs that are JSON values or entities.
type Members map[string]any

// Object is Members that were read from JSON text.
type Object struct {
	Members
	Text []byte
}

// Assemble lays arguments over one another, reading each by the definition of the inputs. The later wins, and maps
// merge. The error is Violations or a jsonvalue.LimitError.
func Assemble(inputs *definitions.Value, arguments []Argument) (map[string]any, error) {
	a := assembly{declared: inputs.Leaf().Properties}
	if err := a.assemble(arguments); err != nil {
		return nil, err
	}
	return a.inputs, jsonvalue.CheckDepth(a.inputs)
}

// AssembleOne is Assemble for one input, and spends nothing on the others. It leaves most limits to the checks that follow.
func AssembleOne(input *definitions.Value, arguments []Argument) (any, error) {
	return AssembleFields(input, nil, arguments)
}

// AssembleFields is AssembleOne for a map of an entity's fields. Within those that hold JSON, text that no definition
// reads is left as jsonvalue.Untyped, and a member's whole map as Whole. Finish each with SetMembers.
func AssembleFields(input *definitions.Value, jsonFields []string, arguments []Argument) (any, error) {
	a := assembly{declared: definitions.Values{input}, only: input.Name, jsonFields: jsonFields}
	err := a.assemble(arguments)
	return a.inputs[input.Name], err
}

func (a *assembly) assemble(arguments []Argument) error {
	a.inputs = map[string]any{}
	for _, argument := range arguments {
		argument.layOver(a)
	}
	return a.err
}

// KeyOrder returns the order in which arguments have their names, and the keys within their values.
func KeyOrder(arguments []Argument) (order jsonvalue.KeyOrder) {
	for _, argument := range arguments {
		order = append(order, argument.keyOrder()...)
	}
	return order
}

func (p Pair) keyOrder() jsonvalue.KeyOrder {
	return Cell{Path: strings.Split(p.Name, "."), Text: p.Text}.keyOrder()
}

func (c Cell) keyOrder() jsonvalue.KeyOrder {
	order := jsonvalue.ReadKeyOrder(c.Text)
	for _, name := range slices.Backward(c.Path) {
		order = jsonvalue.KeyOrder{{Name: name, Within: order}}
	}
	return order
}

func (d Document) keyOrder() jsonvalue.KeyOrder { return d.KeyOrder() }
func (Members) keyOrder() jsonvalue.KeyOrder    { return nil }
func (o Object) keyOrder() jsonvalue.KeyOrder   { return jsonvalue.ReadKeyOrder(string(o.Text)) }

type assembly struct {
	declared definitions.Values
	only     string // unless it is empty, the one input that is wanted
	inputs   map[string]any
	started  map[string][]any // the lists that pairs have started, by name
	err      error

	jsonFields []string // see AssembleFields
}

func (a *assembly) wants(input string) bool { return a.only == "" || a.only == input }

func (m Members) layOver(a *assembly) {
	for name, value := range m {
		if a.wants(name) {
			mergeMember(a.inputs, name, value)
		}
	}
	a.forgetLists("", map[string]any(m))
}

// forgetLists ends each started list that a map, given under that prefix, replaces.
func (a *assembly) forgetLists(prefix string, members any) {
	maps.DeleteFunc(a.started, func(started string, _ []any) bool {
		rest, under := strings.CutPrefix(started, prefix)
		_, replaced := Lookup(members, strings.Split(rest, "."))
		return under && replaced
	})
}

func (d Document) layOver(a *assembly) {
	members, _ := d.As(a.declared.AsMap()).(map[string]any)
	Members(members).layOver(a)
}

// merge changes under, and copies the maps of over, so that a later merge cannot change an argument.
func merge(under, over map[string]any) {
	for name, value := range over {
		mergeMember(under, name, value)
	}
}

func mergeMember(under map[string]any, name string, value any) {
	if upper, isMap := value.(map[string]any); isMap {
		merge(mapAt(under, name), upper)
	} else {
		under[name] = value
	}
}

// mapAt returns a member that is a map, which it makes in place of anything else.
func mapAt(members map[string]any, name string) map[string]any {
	if whole, isWhole := members[name].(Whole); isWhole {
		return whole
	}
	member, isMap := members[name].(map[string]any)
	if !isMap {
		member = map[string]any{}
		members[name] = member
	}
	return member
}

func (p Pair) layOver(a *assembly) {
	if input, _, _ := strings.Cut(p.Name, "."); a.wants(input) {
		a.setText(strings.Split(p.Name, "."), p.Text, p.JSON)
	}
}

// layOver gives a list the cell's items alone, whatever pairs have given it before.
func (c Cell) layOver(a *assembly) {
	if !a.wants(c.Path[0]) {
		return
	}
	if a.started != nil {
		delete(a.started, c.Path.String())
	}
	if c.Null {
		a.set(c.Path, nil)
	} else {
		a.setText(c.Path, c.Text, false)
	}
}

func (a *assembly) setText(path Path, text string, isJSON bool) {
	if len(path) > jsonvalue.MaxDepth {
		a.err = jsonvalue.ErrTooDeep
		return
	}
	v, freeForm := a.definitionAt(path)
	inJSON := len(path) > 1 && slices.Contains(a.jsonFields, path[1])
	var value any = text
	switch untyped := jsonvalue.Untyped(text); {
	case isJSON:
		value = a.readJSONPair(path, text)
	case inJSON && freeForm:
		value = untyped
	case v != nil:
		value = a.read(v, text)
		if inJSON && v.Type == definitions.TypeAny && value == text && untyped.StartsAsJSON() { // a mistake, unless it is what is stored
			value = untyped
		}
	}
	if v != nil && v.Type == definitions.TypeList {
		value = a.extend(path.String(), v, value)
	}
	if members, isMap := value.(map[string]any); isMap {
		a.forgetLists(path.String()+".", value)
		if inJSON && len(path) > 2 {
			value = Whole(members)
		}
	}
	a.set(path, value)
}

// definitionAt returns nil for a member that is not declared. FreeForm says that it need not be.
func (a *assembly) definitionAt(path Path) (v *definitions.Value, freeForm bool) {
	v = a.declared.Get(path[0])
	for i := 1; i < len(path) && v != nil; i++ {
		freeForm = v.Properties == nil && (v.Type == definitions.TypeMap || v.Type == definitions.TypeAny)
		v = v.Leaf().Properties.Get(path[i])
	}
	return v, freeForm
}

func (a *assembly) readJSONPair(path Path, text string) any {
	value, err := jsonvalue.Parse([]byte(text))
	if limit, ok := errors.AsType[jsonvalue.LimitError](err); ok {
		a.err = limit
	} else if err != nil {
		a.err = Violate(path.String(), `The value after := cannot be read as JSON: %v. For text, write %s=TEXT or %[2]s:='"TEXT"'.`, err, path)
	}
	return value
}

func (a *assembly) set(path Path, value any) {
	members, last := a.inputs, len(path)-1
	for _, name := range path[:last] {
		members = mapAt(members, name)
	}
	mergeMember(members, path[last], value)
}

// read keeps text as it is, and reads any other type as JSON when it is JSON.
func (a *assembly) read(v *definitions.Value, text string) any {
	if v.Type.IsText() || v.Leaf().Type.IsText() && !strings.HasPrefix(strings.TrimSpace(text), "[") {
		return text
	} else if text > "1" && strings.Trim(text, "0123456789") == "" { // as most are, and with no decoder to make
		return json.Number(text)
	}
	value, err := jsonvalue.Parse([]byte(text))
	if limit, ok := errors.AsType[jsonvalue.LimitError](err); ok {
		a.err = limit
	}
	if err != nil {
		return text
	}
	return value
}

// extend returns the list that a pair leaves: a JSON list sets it whole, and anything else is one more item.
func (a *assembly) extend(name string, list *definitions.Value, value any) any {
	items, started := a.started[name]
	if !started && (value == nil || value == "" && list.Optional) {
		return nil
	}
	if whole, ok := value.([]any); ok {
		items = whole
	} else {
		items = append(items, value)
	}
	if a.started == nil {
		a.started = map[string][]any{}
	}
	a.started[name] = items
	return items
}
