package drupal

import (
	"context"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"toolctl/loaders/source"
)

const targetID = ".meta." + internalPrefix + "target_id"

// condition is one test in a filter. Paths and values travel as values, so neither can add to the query.
type condition struct {
	path, operator string
	values         []string
	group          string // names those of which any may hold
}

// parameters writes the query for the pager's bundle.
func (p *pager) parameters(ctx context.Context) (url.Values, error) {
	q, s, key := p.query, p.shape, keyAmong(p.resource, p.shape)
	var conditions []condition
	for i, t := range p.tests {
		written, err := p.conditions(ctx, t, "any"+strconv.Itoa(i))
		if err != nil {
			return nil, err
		}
		conditions = append(conditions, written...)
	}
	if q.IDPrefix != "" {
		conditions = append(conditions, condition{path: key, operator: "STARTS_WITH", values: []string{q.IDPrefix}})
	}
	if q.Search != "" {
		conditions = append(conditions, p.searches(q.Search, s)...)
	}
	parameters := url.Values{}
	if q.Fields != nil && len(s) > 0 { // or the key's name is not known
		p.selectFields(parameters, p.bundle, p.neededFields())
	}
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
	return parameters, nil
}

// neededFields adds to the fields asked for those by which rows are named, tested and merged.
func (p *pager) neededFields() []string {
	names := slices.Concat(p.query.Fields, queriedFields(p.query), []string{keyAmong(p.resource, p.shape)})
	for _, name := range p.labelFields() {
		if _, has := p.shape[name]; has || name == p.entityType.LabelField {
			names = append(names, name)
		}
	}
	return names
}

// queriedFields names the fields that a query tests or sorts by. It never returns nil.
func queriedFields(q source.Query) []string {
	names := []string{}
	for _, c := range q.Conditions() {
		names = append(names, fieldOf(c.Field))
	}
	if q.SortField != "" {
		names = append(names, fieldOf(q.SortField))
	}
	return names
}

func (c condition) addTo(parameters url.Values, prefix string) {
	parameters.Set(prefix+"[path]", c.path)
	parameters.Set(prefix+"[operator]", c.operator)
	for i, value := range c.values {
		if c.operator == "IN" || c.operator == "NOT IN" {
			parameters.Set(prefix+"[value]["+strconv.Itoa(i)+"]", value)
		} else {
			parameters.Set(prefix+"[value]", value)
		}
	}
	if c.group != "" {
		parameters.Set(prefix+"[memberOf]", c.group)
		parameters.Set("filter["+c.group+"][group][conjunction]", "OR")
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

// searches returns no conditions when the site has no label to look in, which leaves the search to admits.
func (e *endpoint) searches(search string, s shape) []condition {
	names := e.labelFields()
	i := slices.IndexFunc(names, func(name string) bool {
		return (s[name] == text || s[name] == formatted) && !e.hides(name) && name != "display_name" // which is computed
	})
	if i < 0 {
		return nil
	}
	conditions := []condition{{sortPath(names[i], s), "CONTAINS", []string{search}, "any"}}
	if isUUID(search) {
		return append(conditions, condition{"id", "=", []string{search}, "any"})
	}
	if e.couldBeID(s, search) {
		return append(conditions, condition{keyAmong(e.resource, s), "=", []string{search}, "any"})
	}
	return conditions
}
