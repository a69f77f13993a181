package toolbelt

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"toolctl/definitions"
	"toolctl/loaders/source"
	"toolctl/runner/internal/entities"
	"toolctl/validation"
)

// readConditions adds to a query what `filter` and `where` ask of the type's fields.
func (c *call) readConditions(ctx context.Context, checker *entities.FieldChecker, query *source.Query) error {
	if err := checkRepeatedPairs(c.Arguments, checker); err != nil {
		return err
	}
	var members memberConditions
	c.Arguments = members.takePairs(c.Arguments, checker)
	filter, filterErr := c.rereadFields("filter", checker)
	where, whereErr := c.rereadWhere(checker)
	if err := cmp.Or(filterErr, whereErr); err != nil {
		return err
	}
	members.takeKeys("filter", filter, checker)
	members.takeKeys("where", where, checker)

	var faults entities.Faults
	var err error
	query.Filter, err = c.checkFilter(ctx, checker, filter)
	faults.Add(err)
	query.Where, err = c.checkWhere(ctx, checker, where)
	faults.Add(err)
	for _, member := range members {
		condition, err := member.check(checker)
		faults.Add(err)
		query.Where = append(query.Where, condition)
		member.show(c.Inputs)
	}
	return faults.Err()
}

// checkRepeatedPairs refuses a second value for one condition, which would otherwise replace the first in silence.
// Repeated pairs for a list are its items.
func checkRepeatedPairs(arguments []validation.Argument, checker *entities.FieldChecker) error {
	var faults entities.Faults
	seen, refused := map[string]validation.Pair{}, map[string]bool{}
	for _, argument := range arguments {
		pair, _ := argument.(validation.Pair)
		input, field, _ := strings.Cut(pair.Name, ".")
		operator := source.Equals
		if input == "where" {
			field, operator = source.CutOperator(field)
		} else if input != "filter" {
			continue
		}
		isList := checker.Definition.Member(field).Type == definitions.TypeList || slices.Contains(checker.Lists, field)
		takesItems := operator == source.In || isList && (operator == source.Equals || operator == source.NotEquals)
		if first, repeated := seen[pair.Name]; repeated && first != pair && field != "" && !takesItems && !refused[pair.Name] {
			refused[pair.Name] = true
			faults.Add(validation.Violate(pair.Name, "This condition is given twice, with different values. "+
				"To match any of several, repeat where.%s.in=VALUE.", field))
		}
		seen[pair.Name] = pair
	}
	return faults.Err()
}

func (c *call) checkFilter(ctx context.Context, checker *entities.FieldChecker, filter map[string]any) (checked map[string]any, err error) {
	var faults entities.Faults
	for _, field := range slices.Sorted(maps.Keys(filter)) {
		path := "filter." + field
		if filter[field], err = validation.SetMembers(path, nil, filter[field], false); err == nil {
			filter[field], err = c.Access.ResolveCondition(ctx, c.entityType, checker, path, source.Condition{Field: field, Operator: source.Equals, Value: filter[field]})
		}
		faults.Add(err)
	}
	if err := faults.Err(); err != nil {
		return nil, err
	}
	checked, err = checker.Check(filter, under("filter"))
	faults.Add(err)
	faults.Add(checker.CheckOpenNames(ctx, filter, under("filter")))
	if c.Inputs["filter"] != nil {
		c.Inputs["filter"] = maps.Clone(checked)
	}
	return checked, faults.Err()
}

// locateCondition moves a violation that the source found in a field's condition to the input that has it.
func (c *call) locateCondition(err error) error {
	violations, _ := errors.AsType[validation.Violations](err)
	for i, violation := range violations {
		for _, input := range []string{"filter", "where"} {
			if _, named := validation.Lookup(c.Inputs[input], validation.Path{violation.Path}); named {
				violations[i].Path = input + "." + violation.Path
			}
		}
	}
	return err
}
