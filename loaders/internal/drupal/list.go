package drupal

import (
	"cmp"
	"context"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"

	"toolctl/definitions"
	"toolctl/loaders/internal/compare"
	"toolctl/loaders/source"
	"toolctl/validation"
)

// Where a call names the fields of a query.
const (
	filterPlace = "filter."
	wherePlace  = "where."
	sortPlace   = "sort_field"
)

func (repo *repository) Count(ctx context.Context, q source.Query) (int, error) {
	return compare.CountByScan(ctx, repo, q) // JSON:API gives no count
}

func (repo *repository) Aggregate(ctx context.Context, q source.Query, a source.Aggregation, each func(row []any) error) error {
	return compare.AggregateByScan(ctx, repo, q, a, each)
}

// Scan merges the bundles, each sorted by the site. It counts the offset itself, because the site's offsets
// include rows that the user may not see.
func (repo *repository) Scan(ctx context.Context, q source.Query, each func(*definitions.Entity) error) error {
	e, err := repo.open(ctx)
	if err != nil {
		return err
	}
	end := math.MaxInt
	if q.Limit > 0 {
		end = q.Offset + q.Limit
	}
	pagers, err := e.startPagers(ctx, q, end)
	if err != nil {
		return err
	}
	defer explainList(q.Notes, slices.Clone(pagers))
	byHead := e.headOrder(q)
	merges := false
	for position := range end {
		for _, p := range pagers {
			if err := p.fill(ctx, end-position); err != nil {
				return err
			}
		}
		pagers = slices.DeleteFunc(pagers, func(p *pager) bool { return len(p.queue) == 0 })
		if len(pagers) == 0 {
			break
		}
		if merges = merges || len(pagers) > 1; merges {
			if err := checkMerge(ctx, pagers, position == 0); err != nil {
				return err
			}
		}
		first := slices.MinFunc(pagers, byHead)
		if position >= q.Offset {
			if err := each(e.entity(first.queue[0])); err != nil {
				return err
			}
		}
		first.queue = first.queue[1:]
	}
	return nil
}

func explainList(notes *source.Notes, pagers []*pager) {
	if slices.ContainsFunc(pagers, func(p *pager) bool { return p.contradicted }) {
		notes.Add("The site matched more, which were left out because they show other values. It searches every translation: " +
			"to list one, use a source whose url is for its language.")
	}
}

func (e *endpoint) startPagers(ctx context.Context, q source.Query, needed int) ([]*pager, error) {
	if err := e.checkNames(q); err != nil {
		return nil, err
	}
	var pagers []*pager
	lacking := map[string]int{}
	bundles := e.bundles(q.Bundle)
	for _, bundle := range bundles {
		p, err := e.startPager(ctx, bundle, q, needed)
		if err != nil {
			return nil, err
		}
		if name, _, deeper := strings.Cut(q.SortField, "."); deeper && p.shape[name] == reference && len(bundles) > 1 {
			return nil, validation.Violate(sortPlace, "Name a bundle to sort by a field of a related entity.")
		}
		for _, place := range p.lacks {
			lacking[place]++
		}
		pagers = append(pagers, p)
	}
	var violations validation.Violations
	for _, place := range slices.Sorted(maps.Keys(lacking)) {
		if lacking[place] == len(pagers) {
			violations = append(violations, validation.Violate(place, noSuchField)...)
		}
	}
	return pagers, violations.Err()
}

// checkNames refuses hidden fields, passwords, and names that the site would read as more than a name.
func (e *endpoint) checkNames(q source.Query) error {
	var violations validation.Violations
	path := regexp.MustCompile(`^\w[\w.-]*$`)
	check := func(place, name string) {
		if e.hides(name) || !path.MatchString(name) {
			violations = append(violations, validation.Violate(place, noSuchField)...)
		} else if e.isPassword(name) {
			violations = append(violations, validation.Violate(place, "A password can only be written. Leave it out.")...)
		}
	}
	for _, t := range fieldTests(q) {
		check(t.place, t.Field)
	}
	if q.SortField != "" {
		check(sortPlace, q.SortField)
	}
	if slices.ContainsFunc(q.Fields, e.isPassword) {
		check("fields", passwordField)
	}
	// The site filters by nid as well, but shows nothing under that name.
	if key := core(e.resource).key; key != "" && slices.Contains(q.Fields, key) {
		violations = append(violations, validation.Violate("fields", "The site shows %s as %s.", key, internalPrefix+key)...)
	}
	return violations.Err()
}

// headOrder compares pagers by the first entity in their queues.
func (e *endpoint) headOrder(q source.Query) func(a, b *pager) int {
	order := newOrdering(e.resource, q.SortField)
	head := func(p *pager) (value, id any) {
		fields := p.queue[0].fields()
		return valueAt(fields, sortPath(q.SortField, p.shape)), fields[keyAmong(e.resource, fields)]
	}
	return func(a, b *pager) int {
		if q.Descending {
			a, b = b, a
		}
		aValue, aID := head(a)
		bValue, bID := head(b)
		return cmp.Or(order.compare(aValue, bValue), order.compare(aID, bID))
	}
}
