package drupal

import (
	"context"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"toolctl/definitions"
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

// admits makes the tests that the site's filters make loosely, or cannot make.
func (p *pager) admits(entity *definitions.Entity) bool {
	for _, t := range p.tests {
		have, shown := entity.Fields[t.Field]
		mayBe := func(want any) bool { return mayEqual(have, want) }
		is := func(item any) bool { return sameItem(item, t.Value) }
		switch {
		case !shown:
		case t.Operator == source.Equals && !mayBe(t.Value),
			t.Operator == source.In && !slices.ContainsFunc(items(t.Value), mayBe),
			t.Operator == source.NotEquals && slices.ContainsFunc(items(have), is): // the site asks only that one item differs
			return false
		}
	}
	q := p.query
	return strings.HasPrefix(entity.ID, q.IDPrefix) &&
		(q.Search == entity.ID || q.Search == entity.UUID || strings.Contains(strings.ToLower(entity.Label), strings.ToLower(q.Search)))
}

func mayEqual(have, want any) bool {
	switch want := want.(type) {
	case string:
		haveText, _ := have.(string)
		return haveText == want || !strings.EqualFold(haveText, want) || kindOf(have) != text
	case []any:
		return slices.EqualFunc(items(have), want, sameItem)
	}
	return true
}

func sameItem(have, want any) bool {
	if id := targetUUID(have); id != "" {
		target := valueAt(have, targetID[1:])
		return id == targetUUID(want) || want == any(id) || target != nil && definitions.AsText(target) == definitions.AsText(want)
	}
	return source.Equal(have, want)
}
