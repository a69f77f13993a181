package drupal

import (
	"context"
	"slices"

	"toolctl/validation"
)

// A merge of bundles is in order only if the site's database sorts each as toolctl does. This file notices when not.

func (p *pager) sortValue(r resource) any {
	return valueAt(r.fields(), sortPath(p.query.SortField, p.shape))
}

// noteOrder compares a match with the one before it.
func (p *pager) noteOrder(r resource) {
	if p.query.SortField == "" {
		return
	}
	if p.previous != nil {
		order := p.order.compare(p.sortValue(*p.previous), p.sortValue(r))
		p.misordered = p.misordered || order != 0 && (order < 0) == p.query.Descending
	}
	p.previous = &r
}

// checkLeadingNulls asks whether values follow the nulls that start a descending list, as they do on PostgreSQL.
// A merge would otherwise pass over those values without having seen them.
func (p *pager) checkLeadingNulls(ctx context.Context) error {
	if !p.query.Descending || p.next == nil || p.previous == nil || p.sortValue(p.queue[0]) != nil {
		return nil
	}
	if _, shown := shownAt(p.queue[0].fields(), p.query.SortField); !shown {
		return nil
	}
	parameters, err := p.parameters(ctx)
	if err != nil {
		return err
	}
	parameters.Set(pageLimit, "5")
	condition{path: sortPath(p.query.SortField, p.shape), operator: "IS NOT NULL"}.addTo(parameters, "filter[set][condition]")
	a, err := p.get(ctx, p.bundle, parameters)
	if err != nil {
		return err
	}
	p.misordered = p.misordered || slices.ContainsFunc(a.Data, func(r resource) bool {
		entity := p.entity(r)
		return p.sortValue(r) != nil && p.admits(entity) && !p.contradicts(entity)
	})
	return nil
}

// checkMerge refuses to go on with several bundles, if any is known to come in another order.
func checkMerge(ctx context.Context, pagers []*pager, atStart bool) error {
	for _, p := range pagers {
		if atStart {
			if err := p.checkLeadingNulls(ctx); err != nil {
				return err
			}
		}
		if p.misordered {
			return validation.Violate(sortPlace, "The site orders this field otherwise than toolctl, so its bundles cannot be merged by it. "+
				"Name a bundle, or sort by another field. If some entities have no value, leaving them out with is_null may help.")
		}
	}
	return nil
}
