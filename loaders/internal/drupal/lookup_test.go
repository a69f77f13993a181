package drupal

import (
	"context"
	"strings"
	"testing"

	"toolctl/definitions"
	"toolctl/loaders/source"
	"toolctl/validation"
)

// resolve looks tags up by name.
func (f fixture) resolve(bundle, field string, operator source.Operator, value any) (source.Condition, error) {
	lookup := func(ctx context.Context, path, resource, text string) (*definitions.Entity, error) {
		name, named := strings.CutPrefix(text, "name:")
		if !named {
			return nil, nil
		}
		found, err := f.open(resource).List(ctx, source.Query{Filter: map[string]any{"name": name}})
		f.ok(err)
		if len(found) == 0 {
			return nil, validation.Violate(path, "No tag has that name.")
		}
		return found[0], nil
	}
	return f.nodes.Repository.(source.Resolver).ResolveCondition(f.Context(), bundle, source.Condition{Field: field, Operator: operator, Value: value}, lookup)
}

func TestConditionOnAReferenceTakesALookup(t *testing.T) {
	f := start(t)
	tags := f
	tags.nodes = f.open("taxonomy_term")
	for _, name := range []string{"Apples", "Pears", "Plums"} {
		tags.create("tags", `{"name":"`+name+`"}`)
	}
	finds := func(bundle string, operator source.Operator, value any, want string) {
		t.Helper()
		c, err := f.resolve(bundle, "field_tags", operator, value)
		f.ok(err)
		f.lists(source.Query{Bundle: bundle, Where: []source.Condition{c}}, want)
	}
	finds("", source.Equals, "name:Apples", "") // no entity shows the target's type yet
	for _, ids := range []string{"[1]", "[2,1]", "[3]"} {
		f.create("article", `{"title":"x","field_tags":`+ids+`}`)
	}
	f.create("page", `{}`)
	finds("", source.Equals, "name:Apples", "1 2")
	finds("article", source.Equals, []any{"name:Pears", "1"}, "2")
	finds("", source.NotEquals, "name:Apples", "3 4")
	finds("", source.In, []any{"name:Pears", "3"}, "2 3")
	for value, want := range map[string]string{"name:Figs": "No tag has that name", "colour:red": "under `lookup`"} {
		_, err := f.resolve("", "field_tags", source.Equals, value)
		fails[validation.Violations](f, err, "Input field_tags: ", want)
	}
}

func TestOtherConditionsAreNotResolved(t *testing.T) {
	f := start(t)
	unchanged := func(field string, operator source.Operator, value string) {
		t.Helper()
		c, err := f.resolve("", field, operator, value)
		f.ok(err)
		f.same(c, source.Condition{Field: field, Operator: operator, Value: value})
	}
	unchanged("field_tags", source.Equals, "1")
	unchanged("field_tags", source.Contains, "name:Apples")
	unchanged("field_tags.name", source.Equals, "name:Apples")
	f.same(len(f.Requests()), 0)
	unchanged("title", source.Equals, "name:Apples")
	unchanged("field_code", source.Equals, "name:Apples")
}
