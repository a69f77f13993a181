package toolbelt

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"toolctl/loaders/source"
	"toolctl/runner/internal/entities"
	"toolctl/runner/internal/job"
)

func list(ctx context.Context, c *call) (work, error) {
	query, checker, err := c.listQuery(ctx)
	if err != nil {
		return nil, err
	}
	amount := c.count("amount")
	if amount > 0 {
		query.Limit = amount + 1 // one more tells whether there is a next page
	}
	return func(ctx context.Context) (job.Reply, error) {
		query.Notes = new(source.Notes)
		rows := c.RowsOf("results")
		listed, more, err := c.writeEntities(ctx, query, checker, amount, rows)
		outputs := map[string]any{"results": rows.List()}
		end, message := query.Offset+listed, found(listed, "entity")
		if c.Inputs["count"] == true && err == nil {
			total := end
			if more || listed == 0 && query.Offset > 0 { // otherwise the last page has told
				total, err = c.entityType.Repository.Count(ctx, query)
			}
			outputs["total"] = number(total)
			if total != listed {
				message = fmt.Sprintf("Listed %d of %d.", listed, total)
			}
		}
		if more {
			outputs["next_offset"] = number(end)
			message += fmt.Sprintf(" More follow, from offset=%d.", end)
		}
		return job.Reply{Outputs: outputs, Columns: job.Columns{"results": rows.Columns()}, Message: withNotes(message, *query.Notes)}, c.locateCondition(err)
	}, nil
}

// listQuery checks what the inputs say of the type's fields.
func (c *call) listQuery(ctx context.Context) (source.Query, *entities.FieldChecker, error) {
	query, checker, err := c.startQuery(ctx, c.queriedFields()...)
	if err != nil {
		return query, nil, err
	}
	var faults entities.Faults
	faults.Add(c.readConditions(ctx, checker, &query))
	if names, given := c.Inputs["fields"].([]any); given {
		query.Fields = make([]string, len(names))
		for i, name := range names {
			query.Fields[i] = name.(string)
			faults.Add(checker.CheckName(ctx, "fields."+strconv.Itoa(i), query.Fields[i]))
		}
	}
	if field := c.text("sort_field"); field != "" && (field != "id" || checker.Values.Get(field) != nil) {
		query.SortField = field
		faults.Add(cmp.Or(checker.CheckPath(ctx, "sort_field", field), c.Access.CheckRelated(ctx, c.entityType, "sort_field", field, nil)))
	}
	query.Descending, query.Offset = c.text("sort_order") == "DESC", c.count("offset")
	return query, checker, faults.Err()
}

// queriedFields names the fields that the inputs test or sort by.
func (c *call) queriedFields() []string {
	filter, _ := c.Inputs["filter"].(map[string]any)
	where, _ := c.Inputs["where"].(map[string]any)
	names := slices.AppendSeq(slices.Collect(maps.Keys(filter)), maps.Keys(where))
	if field := c.text("sort_field"); field != "" && field != "id" {
		names = append(names, field)
	}
	return names
}
