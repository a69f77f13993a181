package drupal

import (
	"context"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"toolctl/definitions/jsonvalue"
	"toolctl/loaders/internal/compare"
	"toolctl/loaders/source"
	"toolctl/validation"
)

// storedTime is how a date-time field keeps its value, in UTC.
const storedTime = "2006-01-02T15:04:05"

// fieldTest is one of a query's Conditions.
type fieldTest struct {
	source.Condition
	place string // where the call names the field
}

func fieldTests(q source.Query) (tests []fieldTest) {
	for i, c := range q.Conditions() {
		place := wherePlace
		if i < len(q.Filter) {
			place = filterPlace
		}
		tests = append(tests, fieldTest{c, place + c.Field})
	}
	return tests
}

// conditions writes a test as the site takes it. Where it needs alternatives, they form the group named.
func (p *pager) conditions(ctx context.Context, t fieldTest, group string) ([]condition, error) {
	k, written := p.shape[t.Field], jsonvalue.AsText(t.Value)
	switch t.Operator {
	case source.Equals:
		if conditions := equals(t.Field, k, t.Value); conditions != nil {
			return conditions, nil
		}
		return nil, validation.Violate(t.place, "Name a property that the site stores, as in %s.value.", t.Field)
	case source.NotEquals:
		c, err := equalsOne(t, k, t.Value)
		c.operator = map[string]string{"=": "<>", "IN": "NOT IN", "IS NULL": "IS NOT NULL"}[c.operator]
		if t.Value == nil {
			return []condition{c}, err
		}
		c.group = group
		return []condition{c, {path: c.path, operator: "IS NULL", group: group}}, err
	case source.In:
		return equalsAny(t, k, group)
	case source.Contains, source.StartsWith:
		if written == "" {
			return []condition{{path: sortPath(t.Field, p.shape), operator: "IS NOT NULL"}}, nil
		}
		return []condition{{path: sortPath(t.Field, p.shape), operator: strings.ToUpper(string(t.Operator)), values: []string{written}}}, nil
	}
	c, err := p.bound(ctx, t)
	return []condition{c}, err
}

// equalsOne refuses a value that takes several conditions, or that the site can only look for in part.
func equalsOne(t fieldTest, k kind, value any) (condition, error) {
	if conditions := equals(t.Field, k, value); len(conditions) == 1 && !isList(value) {
		return conditions[0], nil
	}
	return condition{}, validation.Violate(t.place+"."+string(t.Operator), "A Drupal site compares single values here. Name one property, as in %s.value.", t.Field)
}

func equalsAny(t fieldTest, k kind, group string) (conditions []condition, err error) {
	for _, value := range compare.Items(t.Value) {
		c, err := equalsOne(t, k, value)
		if err != nil {
			return nil, err
		}
		if value != nil {
			c.operator = "IN"
		}
		c.group = group
		if i := slices.IndexFunc(conditions, func(other condition) bool { return other.path == c.path && other.operator == c.operator }); i >= 0 {
			conditions[i].values = append(conditions[i].values, c.values...)
		} else {
			conditions = append(conditions, c)
		}
	}
	return conditions, nil
}

// bound writes a comparison by order.
func (p *pager) bound(ctx context.Context, t fieldTest) (condition, error) {
	k := p.shape[t.Field]
	c, err := equalsOne(t, k, t.Value)
	c.operator = compare.Symbol(t.Operator)
	moment, notMoment := compare.ParseRFC3339(jsonvalue.AsText(t.Value))
	if err != nil || notMoment != nil || k == text || k == formatted {
		return c, err
	}
	operator, moment := compare.TruncateBound(t.Operator, moment, time.Second)
	c.operator, c.values = compare.Symbol(operator), []string{strconv.FormatInt(moment.Unix(), 10)}
	if k == timestamp {
		return c, nil
	}
	asText, err := p.keepsTimesAsText(ctx, c.path)
	if asText {
		c.values = []string{moment.UTC().Format(storedTime)}
	}
	return c, err
}

// keepsTimesAsText asks for a value with a T in it, since text and seconds are shown alike.
func (p *pager) keepsTimesAsText(ctx context.Context, path string) (bool, error) {
	parameters := url.Values{pageLimit: {"2"}}
	condition{path: path, operator: "CONTAINS", values: []string{"T"}}.addTo(parameters, "filter[c][condition]")
	p.selectFields(parameters, p.bundle, []string{fieldOf(path)})
	a, err := p.get(ctx, p.bundle, parameters)
	return err == nil && (len(a.Data) > 0 || a.Links["next"].Href != ""), err
}

// equals returns the conditions under which a field holds a value, written as Drupal's database keeps it.
func equals(path string, k kind, value any) []condition {
	if id := targetUUID(value); id != "" {
		k, value = reference, id
	}
	switch value := value.(type) {
	case []any: // the site can only look for an item; admits compares the rest
		if len(value) == 0 {
			return equals(path, k, nil)
		}
		return equals(path, k, value[0])
	case map[string]any:
		var conditions []condition
		for _, property := range slices.Sorted(maps.Keys(value)) {
			if property != "processed" {
				conditions = append(conditions, equals(path+"."+property, unknown, value[property])...)
			}
		}
		return conditions
	}

	written := jsonvalue.AsText(value)
	switch {
	case k == formatted:
		path += ".value"
	case k == reference && (value == nil || isUUID(written)):
		path += ".id"
	case k == reference:
		path += targetID
	}
	c := condition{path: path, operator: "=", values: []string{written}}
	moment, err := compare.ParseRFC3339(written)
	seconds := strconv.FormatInt(moment.Unix(), 10)
	switch isMoment := err == nil && moment.Nanosecond() == 0; {
	case value == nil:
		c.operator, c.values = "IS NULL", nil
	case value == true:
		c.values = []string{"1"}
	case value == false:
		c.values = []string{"0"}
	case isMoment && k == timestamp:
		c.values = []string{seconds}
	case isMoment && k != text && k != formatted:
		c.operator, c.values = "IN", []string{moment.UTC().Format(storedTime), seconds, written}
	}
	return []condition{c}
}
