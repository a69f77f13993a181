package drupaltest

import (
	"cmp"
	"fmt"
	"maps"
	"math/big"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

type condition struct {
	path, operator string
	values         []string
	group          string
}

// conditionsIn reads the short and the long form of filters. Every group is taken to be joined by OR.
func conditionsIn(query url.Values) (conditions []condition) {
	for name := range query {
		if prefix, long := strings.CutSuffix(name, "[condition][path]"); long {
			prefix += "[condition]"
			c := condition{query.Get(name), query.Get(prefix + "[operator]"), query[prefix+"[value]"], query.Get(prefix + "[memberOf]")}
			for i := 0; query.Has(fmt.Sprintf("%s[value][%d]", prefix, i)); i++ {
				c.values = append(c.values, query.Get(fmt.Sprintf("%s[value][%d]", prefix, i)))
			}
			conditions = append(conditions, c)
		} else if path, short := strings.CutPrefix(name, "filter["); short && !strings.Contains(path, "[") {
			conditions = append(conditions, condition{path: strings.TrimSuffix(path, "]"), operator: "=", values: query[name]})
		}
	}
	return conditions
}

func (s *Server) list(w http.ResponseWriter, r *http.Request, bundle Bundle) {
	query := r.URL.Query()
	conditions, order := conditionsIn(query), strings.FieldsFunc(query.Get("sort"), func(r rune) bool { return r == ',' })
	paths := slices.Clone(order)
	for _, c := range conditions {
		paths = append(paths, c.path)
	}
	for _, path := range paths {
		if status, detail := s.faultIn(bundle, strings.TrimPrefix(path, "-")); status != 0 {
			Fail(w, status, detail)
			return
		}
	}
	matches := slices.DeleteFunc(slices.Clone(s.records), func(r *record) bool { return r.Type != bundle.Type || !s.meets(r, conditions) })
	if bundle.Type == aliasType && len(conditions) > 0 && userOf(r) != Editor {
		matches = nil // a filter that the user may not apply matches nothing, and the answer does not say so
	}
	slices.SortStableFunc(matches, func(a, b *record) int { return s.compare(a, b, order) })

	offset, _ := strconv.Atoi(query.Get("page[offset]"))
	limit, _ := strconv.Atoi(query.Get("page[limit]"))
	limit = min(cmp.Or(limit, 50), 50)
	data, links, meta := []any{}, map[string]any{}, map[string]any{}
	// Access is checked after paging, so a page may be short or empty.
	for _, match := range matches[min(offset, len(matches)):min(offset+limit, len(matches))] {
		if match.visibleTo(r) {
			data = append(data, s.resource(match, r))
		} else {
			meta["omitted"] = map[string]any{"detail": "Some resources have been omitted because of insufficient authorization."}
		}
	}
	if offset+limit < len(matches) {
		query.Set("page[offset]", strconv.Itoa(offset+limit))
		query.Set("page[limit]", strconv.Itoa(limit))
		links["next"] = link("http://" + r.Host + r.URL.Path + "?" + query.Encode())
	}
	reply(w, http.StatusOK, map[string]any{"data": data, "links": links, "meta": meta})
}

func (s *Server) meets(r *record, conditions []condition) bool {
	groups := map[string]bool{}
	for _, c := range conditions {
		holds := c.holdsFor(s.stored(r, c.path))
		if c.group != "" {
			groups[c.group] = groups[c.group] || holds
		} else if !holds {
			return false
		}
	}
	return !slices.Contains(slices.Collect(maps.Values(groups)), false)
}

// holdsFor asks that any one item meets the condition, as a join with the field's table does.
func (c condition) holdsFor(stored []string) bool {
	if c.operator == "IS NULL" {
		return len(stored) == 0
	}
	return slices.ContainsFunc(stored, func(have string) bool {
		want := strings.ToLower(strings.Join(c.values, ""))
		listed := slices.ContainsFunc(c.values, func(value string) bool { return compareStored(have, strings.ToLower(value)) == 0 })
		switch order := compareStored(have, want); c.operator {
		case "IS NOT NULL":
			return true
		case "CONTAINS":
			return strings.Contains(have, want)
		case "STARTS_WITH":
			return strings.HasPrefix(have, want)
		case "<>", "NOT IN":
			return !listed
		case "<", "<=":
			return order < 0 || order == 0 && c.operator == "<="
		case ">", ">=":
			return order > 0 || order == 0 && c.operator == ">="
		}
		return listed
	})
}

func compareStored(a, b string) int {
	x, xOK := new(big.Rat).SetString(a)
	y, yOK := new(big.Rat).SetString(b)
	if xOK && yOK {
		return x.Cmp(y)
	}
	return cmp.Compare(a, b)
}

func (s *Server) compare(r, other *record, order []string) int {
	for _, term := range order {
		path, descending := strings.CutPrefix(term, "-")
		own, others := s.stored(r, path), s.stored(other, path)
		result := slices.CompareFunc(own, others, compareStored)
		if s.nullLast && (own == nil || others == nil) {
			result = -result
		}
		if descending {
			result = -result
		}
		if result != 0 {
			return result
		}
	}
	return 0
}
