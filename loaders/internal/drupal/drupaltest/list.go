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
	"time"

	"toolctl/definitions"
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
		if fault := bundle.faultIn(strings.TrimPrefix(path, "-")); fault != "" {
			Fail(w, http.StatusBadRequest, "Invalid nested filtering. "+fault)
			return
		}
	}
	matches := slices.DeleteFunc(slices.Clone(s.records), func(r *record) bool { return r.Type != bundle.Type || !r.meets(conditions) })
	slices.SortStableFunc(matches, func(a, b *record) int { return a.compare(b, order) })

	offset, _ := strconv.Atoi(query.Get("page[offset]"))
	limit, _ := strconv.Atoi(query.Get("page[limit]"))
	limit = min(cmp.Or(limit, 50), 50)
	data, links := []any{}, map[string]any{}
	// Access is checked after paging, so a page may be short or empty.
	for _, match := range matches[min(offset, len(matches)):min(offset+limit, len(matches))] {
		if match.visibleTo(r) {
			data = append(data, match.resource())
		}
	}
	if offset+limit < len(matches) {
		query.Set("page[offset]", strconv.Itoa(offset+limit))
		query.Set("page[limit]", strconv.Itoa(limit))
		links["next"] = link("http://" + r.Host + r.URL.Path + "?" + query.Encode())
	}
	reply(w, http.StatusOK, map[string]any{"data": data, "links": links})
}

func (b Bundle) faultIn(path string) string {
	name, _, deeper := strings.Cut(path, ".")
	_, isAttribute := b.Attributes[name]
	switch _, isRelationship := b.Relationships[name]; {
	case !isAttribute && !isRelationship && name != "id" && name != b.key():
		return fmt.Sprintf("The field `%s`, given in the path `%s`, does not exist.", name, path)
	case !deeper && (isRelationship || name == "body"):
		return fmt.Sprintf("The field `%s`, given in the path `%s` is incomplete, it must end with a specifier.", name, path)
	}
	return ""
}

func items(value any) []any {
	if list, ok := value.([]any); ok || value == nil {
		return list
	}
	return []any{value}
}

// stored returns the values at a path as a database that ignores case would have them.
func (r *record) stored(path string) (stored []string) {
	if path == "id" {
		return []string{r.uuid}
	}
	values := []any{r.fields}
	for name := range strings.SplitSeq(path, ".") {
		var deeper []any
		for _, value := range values {
			members, _ := value.(map[string]any)
			deeper = append(deeper, items(members[name])...)
		}
		values = deeper
	}
	for _, value := range values {
		text := definitions.AsText(value)
		switch moment, err := time.Parse(time.RFC3339, text); {
		case value == true:
			text = "1"
		case value == false:
			text = "0"
		case err == nil && path == "created":
			text = strconv.FormatInt(moment.Unix(), 10)
		case err == nil:
			text = moment.UTC().Format("2006-01-02T15:04:05.999")
		}
		stored = append(stored, strings.ToLower(text))
	}
	return stored
}

func (r *record) meets(conditions []condition) bool {
	groups := map[string]bool{}
	for _, c := range conditions {
		holds := c.holdsFor(r.stored(c.path))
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

func (r *record) compare(other *record, order []string) int {
	for _, term := range order {
		path, descending := strings.CutPrefix(term, "-")
		result := slices.CompareFunc(r.stored(path), other.stored(path), compareStored)
		if descending {
			result = -result
		}
		if result != 0 {
			return result
		}
	}
	return 0
}
