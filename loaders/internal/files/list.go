package files

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"toolctl/definitions"
	"toolctl/loaders/internal/compare"
	"toolctl/loaders/source"
)

// Scan reads no more files than it must: in order of ID, it stops when the page is full.
func (r *repository) Scan(ctx context.Context, query source.Query, each func(*definitions.Entity) error) error {
	ids, err := r.ids()
	if err != nil {
		return err
	}
	if query.Descending {
		slices.Reverse(ids)
	}
	var found []*definitions.Entity
	for _, id := range ids {
		if query.SortField == "" && query.Limit > 0 && len(found) == query.Offset+query.Limit {
			break
		}
		if !strings.HasPrefix(id, query.IDPrefix) {
			continue
		}
		entity, err := r.read(id)
		if err = cmp.Or(ctx.Err(), err); err != nil && !errors.Is(err, source.ErrNotFound) {
			return err
		}
		if entity != nil && matches(entity, query) {
			found = append(found, entity)
		}
	}
	return compare.ScanPage(query, found, func(e *definitions.Entity) []byte {
		return compare.Rank(e.Fields[query.SortField], definitions.TypeAny)
	}, each)
}

func (r *repository) Count(ctx context.Context, query source.Query) (int, error) {
	return compare.CountByScan(ctx, r, query)
}

func (r *repository) Aggregate(ctx context.Context, query source.Query, a source.Aggregation, each func(row []any) error) error {
	return compare.AggregateByScan(ctx, r, query, a, each)
}

func matches(entity *definitions.Entity, query source.Query) bool {
	for _, c := range query.Conditions() {
		holds := compare.Predicate(c, definitions.TypeAny)
		if _, isField := entity.Fields[c.Field]; !isField && strings.Contains(c.Field, ".") {
			holds = compare.MemberPredicate(c)
		}
		if !slices.ContainsFunc(valuesAt(entity.Fields, c.Field), holds) {
			return false
		}
	}
	return (query.Bundle == "" || query.Bundle == entity.Bundle) &&
		(entity.ID == query.Search || compare.HasText(entity.Label, query.Search, false))
}

// valuesAt follows a path with dots, through each item of a list of maps. A key that is the whole path wins.
// Where the path leads nowhere, the value is null.
func valuesAt(value any, path string) (values []any) {
	if items, _ := value.([]any); len(items) > 0 {
		for _, item := range items {
			values = append(values, valuesAt(item, path)...)
		}
		return values
	}
	members, _ := value.(map[string]any)
	name, rest, deeper := strings.Cut(path, ".")
	if whole, has := members[path]; has || !deeper {
		return []any{whole}
	}
	return valuesAt(members[name], rest)
}
