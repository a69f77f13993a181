package toolbelt

import (
	"context"
	"encoding/json"
	"fmt"
	"strconv"

	"toolctl/loaders/source"
	"toolctl/runner/internal/entities"
	"toolctl/runner/internal/job"
)

func list(ctx context.Context, c *call) (work, error) {
	query, form, err := c.listQuery(ctx)
	if err != nil {
		return nil, err
	}
	amount := c.count("amount")
	if amount > 0 {
		query.Limit = amount + 1 // one more tells whether there is a next page
	}
	return func(ctx context.Context) (job.Reply, error) {
		rows := c.RowsOf("results")
		listed, more, err := c.writeEntities(ctx, query, form, amount, rows)
		outputs := map[string]any{"results": rows.List()}
		end, message := query.Offset+listed, found(listed, "entity", "entities")
		if c.Inputs["count"] == true && err == nil {
			total := end
			if more || listed == 0 && query.Offset > 0 { // otherwise the last page has told
				total, err = c.entityType.Repository.Count(ctx, query)
			}
			if outputs["total"] = json.Number(strconv.Itoa(total)); total != listed {
				message = fmt.Sprintf("Listed %d of %d.", listed, total)
			}
		}
		if more {
			outputs["next_offset"] = json.Number(strconv.Itoa(end))
			message += fmt.Sprintf(" More follow, from offset=%d.", end)
		}
		return job.Reply{Outputs: outputs, Columns: job.Columns{"results": rows.Columns()}, Message: message}, err
	}, nil
}

// listQuery checks what the inputs say of the type's fields.
func (c *call) listQuery(ctx context.Context) (source.Query, *entities.Form, error) {
	query, form, err := c.startQuery(ctx)
	if err != nil {
		return query, nil, err
	}
	filter, err := c.rereadMap("filter", form.Definition)
	if err != nil {
		return query, nil, err
	}
	var faults entities.Faults
	query.Filter, err = form.Check(filter, under("filter"))
	faults.Add(err)
	if filter != nil {
		c.Inputs["filter"] = query.Filter
	}
	query.Where, err = c.readWhere(form)
	faults.Add(err)
	if names, given := c.Inputs["fields"].([]any); given {
		query.Fields = make([]string, len(names))
		for i, name := range names {
			query.Fields[i] = name.(string)
			faults.Add(form.CheckName("fields."+strconv.Itoa(i), query.Fields[i]))
		}
	}
	if field := c.text("sort_field"); field != "" && (field != "id" || form.Values.Get(field) != nil) {
		query.SortField = field
		faults.Add(form.CheckName("sort_field", field))
	}
	query.Descending, query.Offset = c.text("sort_order") == "DESC", c.count("offset")
	return query, form, faults.Err()
}
