package jsonvalue

import (
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// KeyOrder is the order in which a JSON value's keys were written, at every depth. The value itself is made of Go
// maps, which keep none. Where two orders are joined, the first decides.
type KeyOrder []OrderedKey

// OrderedKey is a key of an object, or the index of a list's item.
type OrderedKey struct {
	Name   string
	Within KeyOrder
}

// ReadKeyOrder returns the order in some text, as far as that is JSON.
func ReadKeyOrder(text string) KeyOrder {
	return readKeyOrder(jsontext.NewDecoder(strings.NewReader(text)))
}

func readKeyOrder(decoder *jsontext.Decoder) (order KeyOrder) {
	start, _ := decoder.ReadToken() // with an error it is of no kind
	kind := start.Kind()
	if kind != '{' && kind != '[' {
		return nil
	}
	for i := 0; !slices.Contains([]jsontext.Kind{0, '}', ']'}, decoder.PeekKind()); i++ {
		name := strconv.Itoa(i)
		if kind == '{' {
			token, err := decoder.ReadToken()
			if err != nil {
				return order
			}
			name = token.String()
		}
		if within := readKeyOrder(decoder); kind == '{' || within != nil {
			order = append(order, OrderedKey{name, within})
		}
	}
	_, _ = decoder.ReadToken()
	return order
}

// Within returns the order in one member.
func (o KeyOrder) Within(name string) (within KeyOrder) {
	for _, key := range o {
		if key.Name == name {
			within = append(within, key.Within...)
		}
	}
	return within
}

// Apply returns a JSON value for printing, with its maps as Objects. Keys that the order lacks come last.
func (o KeyOrder) Apply(value any) any {
	if len(o) == 0 {
		return value
	}
	names, within := make([]string, 0, len(o)), map[string]KeyOrder{}
	for _, key := range o {
		if _, named := within[key.Name]; !named {
			names = append(names, key.Name)
		}
		within[key.Name] = append(within[key.Name], key.Within...)
	}
	switch value := value.(type) {
	case map[string]any:
		object := Ordered(value, names)
		for i, member := range object {
			object[i].Value = within[member.Name].Apply(member.Value)
		}
		return object
	case []any:
		items := make([]any, len(value))
		for i, item := range value {
			items[i] = within[strconv.Itoa(i)].Apply(item)
		}
		return items
	}
	return value
}
