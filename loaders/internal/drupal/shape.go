package drupal

import (
	"context"
	"encoding/json"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"time"

	"toolctl/definitions"
	"toolctl/loaders/source"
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
	if values := items(value); len(values) > 0 && formattedText(values[0]) != nil {
		return formatted
	}
	return mixed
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

// shape infers a bundle's fields from its first few entities.
func (e *endpoint) shape(ctx context.Context, bundle string) (shape, error) {
	if known, ok := e.shapes.Load(bundle); ok {
		return known.(shape), nil
	}
	target := e.collections[bundle]
	target.RawQuery = url.Values{pageLimit: {"5"}}.Encode()
	a, err := e.send(ctx, http.MethodGet, target, nil)
	if err != nil {
		return nil, err
	}
	if a.Data == nil && a.status != http.StatusForbidden { // a user may create what they may not list
		return nil, e.refusal(a, "list "+e.resource+" entities")
	}
	s := shape{}
	for _, sample := range a.Data {
		for name, value := range sample.Attributes {
			s.note(name, kindOf(value))
		}
		for name := range sample.Relationships {
			s.note(name, reference)
		}
	}
	maps.Copy(s, coreShape(e.resource))
	if len(a.Data) > 0 {
		e.shapes.Store(bundle, s)
	}
	return s, nil
}

// couldBeID keeps from the site what its database would round to a number, or fail on.
func (e *endpoint) couldBeID(s shape, id string) bool {
	if len(s) == 0 || s[keyAmong(e.resource, s)] == text {
		return id != ""
	}
	parsed, err := strconv.ParseInt(id, 10, 64)
	return err == nil && strconv.FormatInt(parsed, 10) == id
}

func (repo *repository) Fields(ctx context.Context, bundle string) (source.Fields, error) {
	e, err := repo.open(ctx)
	if err != nil {
		return source.Fields{}, err
	}
	all := shape{}
	for _, bundle := range e.bundles(bundle) {
		s, err := e.shape(ctx, bundle)
		if err != nil {
			return source.Fields{}, err
		}
		for name, k := range s {
			all.note(name, k)
		}
	}
	fields := source.Fields{Open: true, Key: keyAmong(e.resource, all)}
	for _, name := range slices.Sorted(maps.Keys(all)) {
		if !slices.Contains(repo.entityType.Hidden, name) {
			fields.Values = append(fields.Values, &definitions.Value{
				Name: name, Type: all[name].valueType(), Label: definitions.DefaultLabel(name), Optional: true,
			})
		}
	}
	return fields, nil
}
