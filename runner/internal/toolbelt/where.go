package toolbelt

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"toolctl/definitions"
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
	bound := definitions.Value{Type: item.Type} // a limit need not be a value that the field could hold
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

// readWhere defines only the fields that are named, since a schema for all would be slow to compile.
func (c *call) readWhere(ctx context.Context, form *entities.Form) (conditions []source.Condition, err error) {
	given, _ := c.Inputs["where"].(map[string]any)
	if len(given) == 0 {
		return nil, nil
	}
	var faults entities.Faults
	where := &definitions.Value{Name: "where", Type: definitions.TypeMap}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		where.Properties = append(where.Properties, conditionsOn(form.Definition.Member(name)))
	}
	if given, err = c.rereadMap("where", where); err != nil {
		return nil, err
	}
	for _, field := range where.Properties {
		err := form.CheckPath(ctx, "where."+field.Name, field.Name)
		if _, isMap := validation.Coerce(field, given[field.Name]).(map[string]any); !isMap {
			err = cmp.Or[error](err, validation.Violate("where."+field.Name, "Name a condition, as in where.%s.eq: one of %s.", field.Name, strings.Join(field.Properties.Names(), ", ")))
		}
		faults.Add(err)
	}
	if err := faults.Err(); err != nil {
		return nil, err
	}
	checked, err := validation.Compile(definitions.Values{where}.AsMap(), validation.View{}).Check(map[string]any{"where": given})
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
