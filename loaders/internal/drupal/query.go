package drupal

import (
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"toolctl/definitions"
	"toolctl/loaders/source"
)

const targetID = ".meta." + internalPrefix + "target_id"

// condition is one test in a filter. Paths and values travel as values, so neither can add to the query.
type condition struct {
	path, operator string
	values         []string
	alternative    bool // one of a group in which any may hold
}

// parameters writes a query for one bundle.
func (e *endpoint) parameters(q source.Query, s shape) url.Values {
	key := keyAmong(e.resource, s)
	var conditions []condition
	for _, name := range slices.Sorted(maps.Keys(q.Filter)) {
		conditions = append(conditions, equals(name, s[name], q.Filter[name])...)
	}
	if q.IDPrefix != "" {
		conditions = append(conditions, condition{path: key, operator: "STARTS_WITH", values: []string{q.IDPrefix}})
	}
	if q.Search != "" {
		conditions = append(conditions, e.searches(q.Search, s)...)
	}
	parameters := url.Values{}
	for i, c := range conditions {
		c.addTo(parameters, "filter[c"+strconv.Itoa(i)+"][condition]")
	}

	order := []string{key}
	if q.SortField != "" && q.SortField != key {
		order = []string{sortPath(q.SortField, s), key}
	}
	direction := ""
	if q.Descending {
		direction = "-"
	}
	if len(s) == 0 { // with nothing seen, the key's name is a guess
		order = order[:len(order)-1]
	}
	if len(order) > 0 {
		parameters.Set("sort", direction+strings.Join(order, ","+direction))
	}
	return parameters
}

func (c condition) addTo(parameters url.Values, prefix string) {
	parameters.Set(prefix+"[path]", c.path)
	parameters.Set(prefix+"[operator]", c.operator)
	for i, value := range c.values {
		if c.operator == "IN" {
			parameters.Set(prefix+"[value]["+strconv.Itoa(i)+"]", value)
		} else {
			parameters.Set(prefix+"[value]", value)
		}
	}
	if c.alternative {
		parameters.Set(prefix+"[memberOf]", "any")
		parameters.Set("filter[any][group][conjunction]", "OR")
	}
}

func sortPath(name string, s shape) string {
	switch s[name] {
	case formatted:
		return name + ".value"
	case reference:
		return name + targetID
	}
	return name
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

	written := definitions.AsText(value)
	switch {
	case k == formatted:
		path += ".value"
	case k == reference && (value == nil || isUUID(written)):
		path += ".id"
	case k == reference:
		path += targetID
	}
	c := condition{path: path, operator: "=", values: []string{written}}
	moment, err := time.Parse(time.RFC3339, strings.ToUpper(written))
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
		c.operator, c.values = "IN", []string{moment.UTC().Format("2006-01-02T15:04:05"), seconds, written}
	}
	return []condition{c}
}

// searches returns no conditions when the site has no label to look in, which leaves the search to admits.
func (e *endpoint) searches(search string, s shape) []condition {
	names := e.labelFields()
	i := slices.IndexFunc(names, func(name string) bool {
		return (s[name] == text || s[name] == formatted) && !e.hides(name) && name != "display_name" // which is computed
	})
	if i < 0 {
		return nil
	}
	conditions := []condition{{sortPath(names[i], s), "CONTAINS", []string{search}, true}}
	if isUUID(search) {
		return append(conditions, condition{"id", "=", []string{search}, true})
	}
	if e.couldBeID(s, search) {
		return append(conditions, condition{keyAmong(e.resource, s), "=", []string{search}, true})
	}
	return conditions
}

// admits makes the tests that the site's filters make loosely, or cannot make.
func admits(q source.Query, entity *definitions.Entity) bool {
	for name, want := range q.Filter {
		have, shown := entity.Fields[name]
		haveText, _ := have.(string)
		switch want := want.(type) {
		case string:
			if haveText != want && strings.EqualFold(haveText, want) && kindOf(have) == text {
				return false
			}
		case []any:
			if shown && !slices.EqualFunc(items(have), want, sameItem) {
				return false
			}
		}
	}
	return strings.HasPrefix(entity.ID, q.IDPrefix) &&
		(q.Search == entity.ID || q.Search == entity.UUID || strings.Contains(strings.ToLower(entity.Label), strings.ToLower(q.Search)))
}

func sameItem(have, want any) bool {
	if id := targetUUID(have); id != "" {
		target := valueAt(have, targetID[1:])
		return id == targetUUID(want) || want == any(id) || target != nil && definitions.AsText(target) == definitions.AsText(want)
	}
	return source.Equal(have, want)
}
