package toolbelt

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"toolctl/definitions"
	"toolctl/definitions/jsonvalue"
	"toolctl/loaders/source"
	"toolctl/runner/internal/entities"
	"toolctl/validation"
)

// maxInValues leaves room for several lists in what a database can bind.
const maxInValues = "1000"

// conditionsOn defines what `where` takes for one field.
func conditionsOn(field *definitions.Value) *definitions.Value {
	item := *field.Leaf()
	item.Name, item.Omissible, item.Default = "", false, nil
	bound := definitions.Value{Type: item.Type, OffsetOptional: item.OffsetOptional} // a limit need not be a value that the field could hold
	if slices.Contains([]definitions.Type{definitions.TypeText, definitions.TypePath, definitions.TypeEmail, definitions.TypeURI}, bound.Type) {
		bound.Type = definitions.TypeString
	}
	text := definitions.Value{Type: definitions.TypeString}
	conditions := &definitions.Value{Name: field.Name, Type: definitions.TypeMap, Label: field.Label, Omissible: true, Secret: field.Secret}
	add := func(operator source.Operator, label string, v definitions.Value) {
		v.Name, v.Label, v.Description, v.Omissible, v.Default = string(operator), label, "", true, nil
		conditions.Properties = append(conditions.Properties, &v)
	}
	add(source.Equals, "Equals", *field)
	add(source.NotEquals, "Does not equal", *field)
	add(source.Less, "Is less than", bound)
	add(source.LessOrEqual, "Is at most", bound)
	add(source.Greater, "Is greater than", bound)
	add(source.GreaterOrEqual, "Is at least", bound)
	add(source.In, "Is one of", definitions.Value{Type: definitions.TypeList, Items: &item, Count: definitions.Bounds{Max: maxInValues}})
	add(source.Contains, "Contains", text)
	add(source.StartsWith, "Starts with", text)
	add(source.IsNull, "Is null", definitions.Value{Type: definitions.TypeBoolean})
	return conditions
}

// defineWhere defines only the fields that are named, since a schema for all would be slow to compile.
func defineWhere(checker *entities.FieldChecker, given map[string]any) *definitions.Value {
	where := &definitions.Value{Name: "where", Type: definitions.TypeMap}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		where.Properties = append(where.Properties, conditionsOn(checker.Definition.Member(name)))
	}
	return where
}

func (c *call) rereadWhere(checker *entities.FieldChecker) (map[string]any, error) {
	given, _ := c.Inputs["where"].(map[string]any)
	return c.rereadMap("where", defineWhere(checker, given), checker.JSON)
}

// memberOperators defines what `where` takes for a member of JSON. Their names are those for any field.
func memberOperators() definitions.Values {
	return conditionsOn(&definitions.Value{Type: definitions.TypeAny, Optional: true}).Properties
}

func noOperator(field string) error {
	return validation.Violate("where."+field, "Name a condition, as in where.%s.eq: one of %s.", field, strings.Join(memberOperators().Names(), ", "))
}

// resolveTests reads what only stored data can: the text for a field that holds JSON, and a lookup for a reference.
func (c *call) resolveTests(ctx context.Context, checker *entities.FieldChecker, field string, tests map[string]any) (err error) {
	for _, test := range jsonvalue.Sorted(tests) {
		path, condition := "where."+field+"."+test.Name, source.Condition{Field: field, Operator: source.Operator(test.Name)}
		if condition.Value, err = validation.SetMembers(path, nil, test.Value, false); err != nil {
			return err
		}
		if tests[test.Name], err = c.Access.ResolveCondition(ctx, c.entityType, checker, path, condition); err != nil {
			return err
		}
	}
	return nil
}

func (c *call) checkWhere(ctx context.Context, checker *entities.FieldChecker, given map[string]any) (conditions []source.Condition, err error) {
	if len(given) == 0 {
		if c.Inputs["where"] != nil {
			c.Inputs["where"] = map[string]any{}
		}
		return nil, nil
	}
	var faults entities.Faults
	where := defineWhere(checker, given)
	for _, field := range where.Properties {
		err := checker.CheckPath(ctx, "where."+field.Name, field.Name)
		if tests, isMap := given[field.Name].(map[string]any); isMap && err == nil {
			err = c.resolveTests(ctx, checker, field.Name, tests)
		} else if _, isMap := validation.Coerce(field, given[field.Name]).(map[string]any); !isMap {
			err = cmp.Or(err, noOperator(field.Name))
		}
		faults.Add(err)
	}
	if err := faults.Err(); err != nil {
		return nil, err
	}
	checked, err := validation.Compile(definitions.Values{where}.AsMap(), validation.View{Stored: true}).Check(map[string]any{"where": given})
	if err != nil {
		return nil, err
	}
	c.Inputs["where"] = checked.(map[string]any)["where"]
	for _, field := range where.Properties {
		for _, operator := range field.Properties.Names() {
			if value, found := validation.Lookup(c.Inputs["where"], validation.Path{field.Name, operator}); found {
				conditions = append(conditions, source.Condition{Field: field.Name, Operator: source.Operator(operator), Value: value})
			}
		}
	}
	return conditions, nil
}
