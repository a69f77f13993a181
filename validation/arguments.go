package validation

import (
	"errors"
	"maps"
	"strings"

	"toolctl/definitions"
)

// Argument is one layer of a call's inputs: a Pair, a Document or Members. What text means depends on the
// definition that it meets, so arguments are kept as they were given until that is known.
type Argument interface {
	layOver(a *assembly)
}

// Pair is name=text as typed in a shell. Dots in the name lead into maps.
type Pair struct {
	Name, Text string
}

// Document is a YAML map of inputs.
type Document struct {
	definitions.Literal
}

// Members is a map of inputs that are JSON values or entities.
type Members map[string]any

// Assemble lays arguments over one another, reading each by the definition of the inputs. The later wins, and maps
// merge. The error is a definitions.LimitError.
func Assemble(inputs *definitions.Value, arguments []Argument) (map[string]any, error) {
	a := assembly{definition: inputs, inputs: map[string]any{}, started: map[string][]any{}}
	for _, argument := range arguments {
		argument.layOver(&a)
	}
	if a.limit != nil {
		return nil, a.limit
	}
	return a.inputs, definitions.CheckLimits(a.inputs)
}

type assembly struct {
	definition *definitions.Value
	inputs     map[string]any
	started    map[string][]any // the lists that pairs have started, by name
	limit      error
}

func (m Members) layOver(a *assembly) {
	merge(a.inputs, m)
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
	members, _ := d.As(a.definition).(map[string]any)
	Members(members).layOver(a)
}

// merge changes under, and copies the maps of over, so that a later merge cannot change an argument.
func merge(under, over map[string]any) {
	for name, value := range over {
		if upper, isMap := value.(map[string]any); isMap {
			lower, merges := under[name].(map[string]any)
			if !merges {
				lower = make(map[string]any, len(upper))
			}
			merge(lower, upper)
			value = lower
		}
		under[name] = value
	}
}

func (p Pair) layOver(a *assembly) {
	path := strings.Split(p.Name, ".")
	if len(path) > definitions.MaxDepth {
		a.limit = definitions.ErrTooDeep
		return
	}
	v := a.definition
	for _, name := range path {
		if v = v.Leaf().Properties.Get(name); v == nil {
			v = &definitions.Value{Type: definitions.TypeString}
		}
	}
	value := a.read(v, p.Text)
	if v.Type == definitions.TypeList {
		value = a.extend(p, v, value)
	}
	if _, isMap := value.(map[string]any); isMap {
		a.forgetLists(p.Name+".", value)
	}
	for i := len(path) - 1; i > 0; i-- {
		value = map[string]any{path[i]: value}
	}
	merge(a.inputs, map[string]any{path[0]: value})
}

// read keeps text as it is, and reads any other type as JSON when it is JSON.
func (a *assembly) read(v *definitions.Value, text string) any {
	if v.Type.IsText() || v.Leaf().Type.IsText() && !strings.HasPrefix(strings.TrimSpace(text), "[") {
		return text
	}
	value, err := readJSON(text)
	if limit, ok := errors.AsType[definitions.LimitError](err); ok {
		a.limit = limit
	}
	if err != nil {
		return text
	}
	return value
}

// extend returns the list that a pair leaves: a JSON list sets it whole, and anything else is one more item.
func (a *assembly) extend(p Pair, list *definitions.Value, value any) any {
	items, started := a.started[p.Name]
	if !started && (value == nil || value == "" && list.Optional) {
		return nil
	}
	if whole, ok := value.([]any); ok {
		items = whole
	} else {
		items = append(items, value)
	}
	a.started[p.Name] = items
	return items
}
