package toolbelt

import (
	"context"
	"slices"
	"strconv"

	"toolctl/definitions"
	"toolctl/definitions/suggest"
	"toolctl/loaders/source"
	"toolctl/runner/internal/entities"
	"toolctl/runner/internal/job"
	"toolctl/validation"
)

const (
	allTypes   = "all"
	maxRelated = 20 // entities of each type
)

// related returns the output of that name, for the types that `with` names, and the order of each one's fields.
func (c *call) related(ctx context.Context, entity *definitions.Entity, columns job.Columns) (map[string]any, error) {
	names := c.names("with")
	wanted := func(id string) bool { return slices.Contains(names, id) || slices.Contains(names, allTypes) }
	referrers, err := c.Access.Referrers(ctx, c.entityType, wanted)
	if err != nil {
		return nil, err
	}
	byType := map[string][]entities.Referrer{}
	for _, referrer := range referrers {
		byType[referrer.Type.ID] = append(byType[referrer.Type.ID], referrer)
	}
	for i, id := range names {
		if byType[id] == nil && (id != allTypes || c.entityType.Source == "") {
			return nil, c.notRelated(ctx, "with."+strconv.Itoa(i), id)
		}
	}
	related := map[string]any{}
	for id, referrers := range byType {
		if related[id], columns["related."+id+".results"], err = listReferring(ctx, entity, referrers); err != nil {
			return nil, err
		}
	}
	return related, nil
}

func (c *call) notRelated(ctx context.Context, path, id string) error {
	t := c.entityType
	if t.Source == "" {
		return validation.Violate(path, "Nothing is known to refer to %s, as the store and config files have no foreign keys. List the other type with a condition.", t.ID)
	}
	if _, err := c.Access.Open(path, id, entities.View); err != nil {
		return err
	}
	referrers, err := c.Access.Referrers(ctx, t, func(string) bool { return true })
	if err != nil {
		return err
	}
	var ids []string
	for _, referrer := range referrers {
		ids = append(ids, referrer.Type.ID)
	}
	if ids == nil {
		return validation.Violate(path, "No field of %s refers to %s, nor one of any other type.", id, t.ID)
	}
	return validation.Violate(path, "No field of %s refers to %s. %s", id, t.ID, suggest.Sentence(id, slices.Compact(ids)))
}

// listReferring takes the ways in which one type refers to an entity.
func listReferring(ctx context.Context, entity *definitions.Entity, referrers []entities.Referrer) (related map[string]any, columns []string, err error) {
	t, total, results := referrers[0].Type, 0, []any{}
	// On Drupal, a field with several items may both equal a value and differ from it. Its count is a scan in any case.
	isDrupal, seen := t.Resource != "", map[string]bool{}
	for _, conditions := range disjoint(entity, referrers) {
		query, count := source.Query{Where: conditions}, 0
		if !isDrupal {
			query.Limit = maxRelated + 1
		}
		err := t.Repository.Scan(ctx, query, func(other *definitions.Entity) error {
			if isDrupal && seen[other.ID] {
				return nil
			}
			if seen[other.ID], count = true, count+1; len(results) < maxRelated {
				row := selected(other, nil)
				row[metadataColumn], results = metadata(other), append(results, row)
				columns = append(slices.Clone(other.FieldOrder), metadataColumn)
			}
			return nil
		})
		if err == nil && !isDrupal && count > maxRelated {
			count, err = t.Repository.Count(ctx, query)
		}
		if err != nil {
			return nil, nil, err
		}
		total += count
	}
	return map[string]any{"total": number(total), "results": results}, columns, nil
}

// disjoint returns queries that between them find each referring entity once, since a query has no OR.
func disjoint(entity *definitions.Entity, referrers []entities.Referrer) (queries [][]source.Condition) {
	unmatched := [][]source.Condition{nil} // by the referrers so far
	for _, referrer := range referrers {
		values := referrer.Values(entity)
		if slices.Contains(values, nil) { // nothing refers to a null
			continue
		}
		var next [][]source.Condition
		for _, conditions := range unmatched {
			for i, field := range referrer.Fields {
				next = append(next, append(slices.Clone(conditions), source.Condition{Field: field, Operator: source.NotEquals, Value: values[i]}))
				conditions = append(slices.Clone(conditions), source.Condition{Field: field, Operator: source.Equals, Value: values[i]})
			}
			queries = append(queries, conditions)
		}
		unmatched = next
	}
	return queries
}
