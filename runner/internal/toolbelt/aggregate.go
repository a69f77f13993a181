package toolbelt

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"toolctl/definitions"
	"toolctl/loaders/source"
	"toolctl/runner/internal/entities"
	"toolctl/runner/internal/job"
	"toolctl/validation"
)

func aggregate(ctx context.Context, c *call) (work, error) {
	a := source.Aggregation{By: c.names("by")}
	for _, function := range source.Functions() {
		for _, field := range c.names(string(function)) {
			a.Measures = append(a.Measures, source.Measure{Function: function, Field: field})
		}
	}
	query, checker, err := c.startQuery(ctx, append(c.queriedFields(), a.Fields()...)...)
	if err != nil {
		return nil, err
	}
	var faults entities.Faults
	faults.Add(c.readConditions(ctx, checker, &query))
	for i, field := range a.By {
		faults.Add(checkWholeField(ctx, checker, "by."+strconv.Itoa(i), field))
	}
	columns := slices.Clone(a.By)
	addColumn := func(name string) {
		for slices.Contains(columns, name) { // a field that it groups by keeps its own name
			name = "_" + name
		}
		columns = append(columns, name)
	}
	addColumn("count")
	for _, measure := range a.Measures {
		faults.Add(checkMeasure(ctx, checker, measure))
		addColumn(string(measure.Function) + "_" + measure.Field)
	}
	return func(ctx context.Context) (job.Reply, error) {
		query.Notes = new(source.Notes)
		rows, groups := c.RowsOf("results"), 0
		if err := rows.WriteHeader(columns); err != nil {
			return job.Reply{}, err
		}
		err := c.entityType.Repository.Aggregate(ctx, query, a, func(row []any) error {
			groups++
			for i, measure := range a.Measures {
				if measure.Function.Adds() && row[len(a.By)+1+i] == source.NotANumber {
					query.Notes.Add("NaN means that " + measure.Field + " holds a value that is not a number.")
				}
			}
			return rows.WriteRow(row)
		})
		message := "Counted " + c.entityType.ID + "."
		if a.By != nil {
			message = found(groups, "group")
		}
		return job.Reply{
			Outputs: map[string]any{"results": rows.List()}, Columns: job.Columns{"results": columns}, Message: withNotes(message, *query.Notes),
		}, c.locateCondition(err)
	}, faults.Err()
}

// checkWholeField refuses a path into a field, which a source with open fields would take, and which would read as null.
func checkWholeField(ctx context.Context, checker *entities.FieldChecker, path, name string) error {
	if field, _, dotted := strings.Cut(name, "."); dotted && checker.Values.Get(name) == nil {
		return validation.Violate(path, "Name a whole field, such as %s, and not a part of one.", field)
	}
	return checker.CheckName(ctx, path, name)
}

func canBeAdded(field *definitions.Value) bool {
	return field.Type.IsNumber() || field.Type == definitions.TypeDecimal || field.Type == definitions.TypeAny
}

// checkMeasure leaves a field of no known type to its values.
func checkMeasure(ctx context.Context, checker *entities.FieldChecker, measure source.Measure) error {
	path, field := string(measure.Function), checker.Values.Get(measure.Field)
	if field == nil || checker.Open || !measure.Function.Adds() {
		return checkWholeField(ctx, checker, path, measure.Field)
	}
	if canBeAdded(field) {
		return nil
	}
	return validation.Violate(path, "The field %s is of type %s, and only numbers can be added.", field.Name, field.TypeName())
}
