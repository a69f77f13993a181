package drupal

import (
	"encoding/json"
	"strconv"
	"time"

	"toolctl/definitions"
	"toolctl/loaders/internal/compare"
)

// kind is what is known of a field. Drupal shows field definitions to administrators alone.
type kind int

const (
	unknown kind = iota // never seen with a value
	mixed               // a list, a map, or values that disagree
	text
	boolean
	integer
	number
	timestamp // a date-time kept as seconds
	datetime  // a date-time kept as text or as seconds
	formatted
	reference
	urlAlias
	password
)

// shape is the fields of a bundle.
type shape map[string]kind

func (k kind) valueType() definitions.Type {
	switch k {
	case text:
		return definitions.TypeString
	case boolean:
		return definitions.TypeBoolean
	case integer:
		return definitions.TypeInteger
	case number:
		return definitions.TypeFloat
	case timestamp, datetime:
		return definitions.TypeDatetime
	}
	return definitions.TypeAny
}

func kindOf(value any) kind {
	switch value := value.(type) {
	case nil:
		return unknown
	case bool:
		return boolean
	case json.Number:
		return number // a float that is whole looks like an integer
	case string:
		if _, err := time.Parse("2006-01-02T15:04:05-07:00", value); err == nil {
			return datetime
		}
		return text
	}
	switch values := compare.Items(value); {
	case len(values) == 0:
		return unknown
	case formattedText(values[0]) != nil:
		return formatted
	case isURLAlias(values[0]):
		return urlAlias
	}
	return mixed
}

func (r resource) kindOf(name string) kind {
	if _, related := r.Relationships[name]; related {
		return reference
	}
	return kindOf(r.Attributes[name])
}

func (s shape) note(name string, k kind) {
	switch known := s[name]; {
	case known == unknown:
		s[name] = k
	case k == unknown, k == known:
	case min(k, known) == text && max(k, known) == datetime:
		s[name] = text
	default:
		s[name] = mixed
	}
}

// couldBeID keeps from the site what its database would round to a number, or fail on.
func (e *endpoint) couldBeID(s shape, id string) bool {
	if len(s) == 0 || s[keyAmong(e.resource, s)] == text {
		return id != ""
	}
	parsed, err := strconv.ParseInt(id, 10, 64)
	return err == nil && strconv.FormatInt(parsed, 10) == id
}
