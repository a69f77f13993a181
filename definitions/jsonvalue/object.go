package jsonvalue

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// Object is a JSON object that keeps its members in order, for documents that people read.
type Object []Member

// Member is one name and value of an Object.
type Member struct {
	Name  string
	Value any
}

// Add appends a member.
func (o *Object) Add(name string, value any) { *o = append(*o, Member{name, value}) }

// AddText adds a member, unless its text is empty.
func (o *Object) AddText(name, text string) {
	if text != "" {
		o.Add(name, text)
	}
}

// Map returns the members as a JSON value, which has no order.
func (o Object) Map() map[string]any {
	members := make(map[string]any, len(o))
	for _, member := range o {
		members[member.Name] = member.Value
	}
	return members
}

// MarshalJSON writes the members in order.
func (o Object) MarshalJSON() ([]byte, error) { return Append(nil, o), nil }

// UnmarshalJSON keeps the members in order, and every digit. Their own members are in maps.
func (o *Object) UnmarshalJSON(text []byte) error {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	if start, err := decoder.Token(); err != nil || start == nil {
		return err
	} else if start != json.Delim('{') {
		return errors.New("not a JSON object")
	}
	for *o = (Object{}); decoder.More(); {
		var value any
		name, err := decoder.Token()
		if err := cmp.Or(err, decoder.Decode(&value)); err != nil {
			return err
		}
		o.Add(name.(string), value)
	}
	return nil
}

// Encode writes a JSON value, an Object or an entity on one line.
func Encode(value any) string { return string(Append(nil, value)) }

// Append appends what Encode returns. It walks Objects and their parts itself, because encoding/json would scan
// the text of each once for every level above it.
func Append(text []byte, value any) []byte {
	switch value := value.(type) {
	case string:
		return AppendText(text, value)
	case json.Number:
		return append(text, cmp.Or(value, "0")...)
	case bool:
		return strconv.AppendBool(text, value)
	case int:
		return strconv.AppendInt(text, int64(value), 10)
	case nil:
		return append(text, "null"...)
	case map[string]any:
		return Append(text, Sorted(value))
	case Object:
		text = append(text, '{')
		for i, member := range value {
			if i > 0 {
				text = append(text, ',')
			}
			text = Append(append(AppendText(text, member.Name), ':'), member.Value)
		}
		return append(text, '}')
	case []any:
		text = append(text, '[')
		for i, item := range value {
			if i > 0 {
				text = append(text, ',')
			}
			text = Append(text, item)
		}
		return append(text, ']')
	}
	buffer := bytes.NewBuffer(text)
	encoder := json.NewEncoder(buffer)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		panic(fmt.Sprintf("not a JSON value: %v", err))
	}
	return bytes.TrimSuffix(buffer.Bytes(), []byte("\n"))
}

// AppendText is Append for a string.
func AppendText(text []byte, value string) []byte {
	text = slices.Grow(text, len(value)+len(value)/4) // with room for escapes, or a long one is copied many times
	text, _ = jsontext.AppendQuote(text, value)       // it mends invalid UTF-8, and only says so
	return text
}

// Sorted returns a map's members in order of name.
func Sorted(members map[string]any) Object {
	object := make(Object, 0, len(members))
	for name, value := range members {
		object.Add(name, value)
	}
	slices.SortFunc(object, func(a, b Member) int { return strings.Compare(a.Name, b.Name) })
	return object
}

// Ordered returns a map's members in the order of these names, which are distinct, and then any others in order of name.
func Ordered(members map[string]any, names []string) Object {
	object := make(Object, 0, len(members))
	for _, name := range names {
		if value, ok := members[name]; ok {
			object.Add(name, value)
		}
	}
	if len(object) == len(members) {
		return object
	}
	others := maps.Clone(members)
	for _, name := range names {
		delete(others, name)
	}
	return append(object, Sorted(others)...)
}

// AsText returns text as it is, null as nothing, and any other value as JSON.
func AsText(value any) string {
	switch value := value.(type) {
	case nil:
		return ""
	case string:
		return value
	case json.Number:
		return string(value)
	case Native:
		return string(value)
	}
	return Encode(value)
}

// NullIfEmpty returns the JSON value for text that may be missing.
func NullIfEmpty(text string) any {
	if text == "" {
		return nil
	}
	return text
}
