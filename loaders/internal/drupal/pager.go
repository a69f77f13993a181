package drupal

import (
	"context"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"toolctl/definitions"
	"toolctl/loaders/internal/compare"
	"toolctl/loaders/source"
	"toolctl/validation"
)

const (
	pageLimit   = "page[limit]"
	maxPageSize = 50
	// maxIdlePages ends links that go on for ever without showing anything new.
	maxIdlePages = 1000
)

// pager reads the matches in one bundle, a page at a time.
type pager struct {
	*endpoint
	bundle string
	shape  shape
	query  source.Query // without a sort field that the bundle lacks
	tests  []fieldTest  // the query's, less those of fields that it lacks
	lacks  []string     // where in the call such fields were named

	queue        []resource
	next         url.Values // nil after the last page
	sparse       bool       // rows have been left out, so small pages would be many
	idlePages    int
	contradicted bool // a match of the site's was left out for showing other values
	links        map[string]bool
	seen         map[string]bool // rows shift between pages while others write

	order      ordering
	previous   *resource // the last match, if there is a sort field
	misordered bool      // the site's order is not toolctl's
}

// startPager reads the first page. A field that the bundle lacks counts as null throughout it.
func (e *endpoint) startPager(ctx context.Context, bundle string, q source.Query, needed int) (*pager, error) {
	typed := queriedFields(q)
	if label := e.entityType.LabelField; q.Search != "" && label != "" {
		typed = append(typed, label)
	}
	s, err := e.sample(ctx, bundle, typed)
	if err != nil {
		return nil, err
	}
	p := &pager{endpoint: e, bundle: bundle, shape: s.shape, query: q, tests: fieldTests(q), links: map[string]bool{}, seen: map[string]bool{}}
	p.order = newOrdering(e.resource, q.SortField)
	canMatch := !slices.ContainsFunc(p.tests, func(t fieldTest) bool { return t.Operator == source.In && len(compare.Items(t.Value)) == 0 })
	// Even a bundle that cannot match is asked about the other fields, since a name is a mistake only if all lack it.
	for canMatch || len(p.tests) > 0 || p.query.SortField != "" {
		if p.next, err = p.parameters(ctx); err != nil {
			return nil, err
		}
		a, err := p.request(ctx, needed)
		if err != nil {
			return nil, err
		}
		if name := a.unqueryable(); name != "" {
			return nil, p.computedField(name, a)
		}
		if a.status != http.StatusBadRequest {
			if canMatch {
				return p, p.take(a)
			}
			break
		}
		place := p.fieldAtFault(a.detail())
		switch {
		case place == "":
			return nil, p.badQuery(a)
		case !a.lacksField():
			return nil, validation.Violate(place, "%s", e.quote(strings.TrimPrefix(a.detail(), "Invalid nested filtering. ")))
		case place == sortPlace:
			p.query.SortField = ""
		default:
			p.tests = slices.DeleteFunc(p.tests, func(t fieldTest) bool {
				canMatch = canMatch && (t.place != place || compare.Predicate(t.Condition, definitions.TypeAny)(nil))
				return t.place == place
			})
		}
		p.lacks = append(p.lacks, place)
	}
	p.next = nil
	return p, nil
}

// fieldAtFault returns which part of the query a 400 is about, or "".
func (p *pager) fieldAtFault(detail string) (place string) {
	match := regexp.MustCompile("given in the path `([^`]*)`").FindStringSubmatch(detail)
	if match == nil {
		return ""
	}
	for _, t := range p.tests {
		if strings.HasPrefix(match[1]+".", t.Field+".") {
			return t.place
		}
	}
	if name := p.query.SortField; name != "" && strings.HasPrefix(match[1]+".", name+".") {
		return sortPlace
	}
	return ""
}

// computedField blames the part of the query that names a field which is not in the site's database.
func (p *pager) computedField(name string, a *answer) error {
	const message = "The site cannot filter or sort by %s, which it computes rather than stores (%s). List it with `fields` instead."
	for _, t := range p.tests {
		if slices.Contains(strings.Split(t.Field, "."), name) {
			return validation.Violate(t.place, message, name, p.describe(a))
		}
	}
	if slices.Contains(strings.Split(p.query.SortField, "."), name) {
		return validation.Violate(sortPlace, message, name, p.describe(a))
	}
	return p.badQuery(a)
}

// badQuery explains a refusal that names no part of the query.
func (p *pager) badQuery(a *answer) error {
	if len(a.Errors) == 0 || len(p.tests) == 0 && p.query.SortField == "" {
		return p.refusal(a, "list "+p.resource+" entities")
	}
	return rejected("The site cannot filter or sort in this way (%s).", p.describe(a))
}

func (p *pager) request(ctx context.Context, needed int) (*answer, error) {
	if p.sparse {
		needed = maxPageSize
	}
	p.next.Set(pageLimit, strconv.Itoa(min(needed, maxPageSize)))
	return p.get(ctx, p.bundle, p.next)
}

// take queues the matches on a page. Of the link to the next, only the query is used, so it cannot lead elsewhere.
func (p *pager) take(a *answer) error {
	if a.Data == nil {
		return p.refusal(a, "list "+p.resource+" entities")
	}
	p.idlePages++
	for _, r := range a.Data {
		if !p.seen[r.ID] {
			p.seen[r.ID], p.idlePages = true, 0
			switch entity := p.entity(r); {
			case !p.admits(entity):
			case p.contradicts(entity):
				p.contradicted = true
			default:
				p.noteOrder(r)
				p.queue = append(p.queue, r)
			}
		}
	}
	p.sparse = p.sparse || strconv.Itoa(len(p.queue)) != p.next.Get(pageLimit)
	href := a.Links["next"].Href
	if href == "" {
		p.next = nil
		return nil
	}
	next, err := url.Parse(href)
	if err != nil || next.RawQuery == "" || p.links[href] || p.idlePages == maxIdlePages {
		return p.unavailable("the site's links to further pages of %s entities do not come to an end.", p.resource)
	}
	p.links[href], p.next = true, next.Query()
	return nil
}

// fill reads on until there is a match in the queue or no page is left.
func (p *pager) fill(ctx context.Context, needed int) error {
	for len(p.queue) == 0 && p.next != nil {
		a, err := p.request(ctx, needed)
		if err != nil {
			return err
		}
		if err := p.take(a); err != nil {
			return err
		}
	}
	return nil
}
