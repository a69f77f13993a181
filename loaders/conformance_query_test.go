package loaders

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"toolctl/definitions/jsonvalue"
	"toolctl/loaders/source"
)

func stock(t *testing.T, repository source.Repository) {
	for _, fields := range []string{
		`{"name":"Éclair","stock":9007199254740993,"weight":10,"price":"10.00","active":true,"due":"2024-03-01",
			"seen":"2024-01-01T12:00:00+05:00","tags":["a","b"],"extra":{"x":1.0,"y":"z"}}`,
		`{"name":"","stock":9007199254740992,"weight":9.5,"price":"9.50","active":false,"due":"2023-12-31",
			"seen":"2024-01-01T08:00:00Z","tags":["b"],"extra":{}}`,
		`{}`,
		`{"name":"100%_off","stock":-5,"weight":-1e3,"price":"-20.00","active":true,"seen":"2024-01-01T07:00:00.25Z","tags":[]}`,
	} {
		create(t, repository, "item", fields)
	}
}

func (s subject) filters(t *testing.T, repository source.Repository) {
	stock(t, repository)
	for filter, want := range map[string]string{
		`{"name":"Éclair"}`: "1", `{"name":"ÉCLAIR"}`: "", `{"name":""}`: "2", `{"name":null}`: "3", `{"name":"' OR 1=1 --"}`: "",
		`{"stock":9007199254740993}`: "1", `{"stock":99999999999999999999}`: "",
		`{"weight":1e1}`: "1", `{"weight":9.50}`: "2", `{"price":"9.5"}`: "2", `{"price":"010"}`: "1", `{"price":"9.501"}`: "",
		`{"active":true}`: "1 4", `{"active":false}`: "2", `{"active":true,"stock":-5}`: "4",
		`{"due":"2023-12-31"}`: "2", `{"seen":"2024-01-01T07:00:00Z"}`: "1", `{"seen":"2024-01-01t03:00:00.000-05:00"}`: "2",
		`{"tags":"b"}`: "1 2", `{"tags":["b"]}`: "2", `{"tags":["b","a"]}`: "", `{"tags":[]}`: "4", `{"tags":null}`: "3",
		`{"extra":{"y":"z","x":1}}`: "1", `{"extra":{}}`: "2",
	} {
		if !s.compares(filter) {
			continue
		}
		t.Run(filter, func(t *testing.T) { same(t, listed(t, repository, source.Query{Filter: object(t, filter)}), want) })
	}
	same(t, listed(t, repository, source.Query{Bundle: "item"}), "1 2 3 4")
	same(t, listed(t, repository, source.Query{Bundle: "other"}), "")
}

func (s subject) sortsAndPages(t *testing.T, repository source.Repository) {
	stock(t, repository)
	for field, want := range map[string][2]string{
		"":       {"1 2 3 4", "4 3 2 1"},
		"name":   {"3 2 4 1", "1 4 2 3"},
		"stock":  {"3 4 2 1", "1 2 4 3"},
		"weight": {"3 4 2 1", "1 2 4 3"},
		"price":  {"3 4 2 1", "1 2 4 3"},
		"active": {"3 2 1 4", "4 1 2 3"},
		"due":    {"3 4 2 1", "1 2 4 3"},
		"seen":   {"3 1 4 2", "2 4 1 3"},
		"tags":   {"3 4 1 2", "2 1 4 3"},
	} {
		if !s.compares(field) {
			continue
		}
		t.Run(field, func(t *testing.T) {
			same(t, listed(t, repository, source.Query{SortField: field}), want[0])
			same(t, listed(t, repository, source.Query{SortField: field, Descending: true}), want[1])
		})
	}
	same(t, listed(t, repository, source.Query{Limit: 2, Offset: 1}), "2 3")
	same(t, listed(t, repository, source.Query{Offset: 3}), "4")
	same(t, listed(t, repository, source.Query{Offset: 4}), "")
}

func comparesText(t *testing.T, repository source.Repository) {
	for _, name := range []string{`a `, `é`, `a`, `B`, `A`, `😀`, `e`, `\\u0000`} {
		create(t, repository, "item", `{"name":"`+name+`","tags":["x"]}`)
	}
	same(t, sorted(t, repository, "name"), `["A","B","\\u0000","a","a ","e","é","😀"]`)
	for name, want := range map[string]string{"a": "3", "a ": "1", "A": "5", "e": "7", "😁": "", "\x00": "", `\u0000`: "8"} {
		same(t, listed(t, repository, source.Query{Filter: map[string]any{"name": name}}), want)
	}
	same(t, listed(t, repository, source.Query{Search: "\x00"}), "")
	same(t, listed(t, repository, source.Query{Filter: object(t, `{"tags":"x"}`), SortField: "name", Limit: 2, Offset: 1}), "4 8")
}

func searches(t *testing.T, repository source.Repository) {
	stock(t, repository)
	for search, want := range map[string]string{"éCL": "1", "%": "4", "_": "4", "2": "2", "1": "1 4", "3": "3", "x": ""} {
		same(t, search+": "+listed(t, repository, source.Query{Search: search}), search+": "+want)
	}
	for range 7 {
		create(t, repository, "item", `{}`)
	}
	same(t, listed(t, repository, source.Query{IDPrefix: "1"}), "1 10 11")
	same(t, listed(t, repository, source.Query{IDPrefix: "%"}), "")
}

// where reads conditions as entity_list takes them.
func where(t *testing.T, text string) (conditions []source.Condition) {
	for field, tests := range object(t, text) {
		for operator, value := range tests.(map[string]any) {
			conditions = append(conditions, source.Condition{Field: field, Operator: source.Operator(operator), Value: value})
		}
	}
	return conditions
}

// finds checks the IDs that each set of conditions lists, and that it counts as many.
func (s subject) finds(t *testing.T, repository source.Repository, cases map[string]string) {
	for conditions, want := range cases {
		if s.compares(conditions) {
			t.Run(conditions, func(t *testing.T) {
				query := source.Query{Where: where(t, conditions)}
				same(t, listed(t, repository, query), want)
				same(t, counted(t, repository, query), len(strings.Fields(want)))
			})
		}
	}
}

func (s subject) meetsConditions(t *testing.T, repository source.Repository) {
	stock(t, repository)
	s.finds(t, repository, map[string]string{
		`{"stock":{"eq":-5}}`: "4", `{"stock":{"ne":-5}}`: "1 2 3", `{"stock":{"ne":null}}`: "1 2 4", `{"active":{"ne":true}}`: "2 3",
		`{"stock":{"gt":9007199254740992}}`: "1", `{"stock":{"gte":9007199254740992}}`: "1 2", `{"stock":{"lt":0}}`: "4",
		`{"stock":{"lt":99999999999999999999}}`: "1 2 4", `{"stock":{"gt":99999999999999999999}}`: "",
		`{"weight":{"gt":-1000,"lte":9.5}}`: "2", `{"price":{"gte":"9.5"}}`: "1 2", `{"price":{"gt":"9.499","lt":"9.501"}}`: "2",
		`{"price":{"gt":"9.50"}}`: "1", `{"active":{"gt":false}}`: "1 4", `{"due":{"lt":"2024-01-01"}}`: "2",
		`{"seen":{"gt":"2024-01-01T09:30:00+02:00"}}`: "2", `{"seen":{"lte":"2024-01-01T08:00:00Z"}}`: "1 2 4",
		`{"stock":{"in":[-5,9007199254740993,7]}}`: "1 4", `{"stock":{"in":[]}}`: "", `{"stock":{"in":[null,-5]}}`: "3 4",
		`{"tags":{"in":["a","c"]}}`: "1", `{"price":{"in":["10","-20.0"]}}`: "1 4",
		`{"name":{"contains":"CLAI"}}`: "1", `{"name":{"contains":"%"}}`: "4", `{"name":{"contains":"0_"}}`: "", `{"name":{"contains":"\\"}}`: "",
		`{"name":{"starts_with":"éc"}}`: "1", `{"name":{"starts_with":"clair"}}`: "", `{"name":{"starts_with":"100%_"}}`: "4",
		`{"due":{"is_null":true}}`: "3 4", `{"due":{"is_null":false}}`: "1 2", `{"due":{"is_null":false},"active":{"eq":true}}`: "1",
	})
	page := source.Query{Filter: object(t, `{"active":true}`), Where: where(t, `{"weight":{"lt":99}}`), Limit: 1, Offset: 1}
	same(t, listed(t, repository, page), "4")
	same(t, counted(t, repository, page), 2)
	same(t, counted(t, repository, source.Query{}), 4)
}

func testsMembers(t *testing.T, repository source.Repository) {
	for _, value := range []string{`100`, `"100"`, `true`, `null`, `9.5`, `"Zoë"`, `["Zoë",100]`, `{"n":1,"it's \"x\"":"y"}`, `9007199254740993`} {
		create(t, repository, "item", `{"extra":{"a":{"v":`+value+`}}}`)
	}
	create(t, repository, "item", `{"extra":{"a":"flat"}}`)
	create(t, repository, "item", `{}`)
	text := func(text string) any { return jsonvalue.Untyped(text) }
	exact := func(value string) any { return object(t, `{"v":`+value+`}`)["v"] }
	for _, c := range []struct {
		operator source.Operator
		value    any
		want     string
	}{
		{source.Equals, text("100"), "1 2 7"}, {source.Equals, exact("1e2"), "1 7"}, {source.Equals, exact(`"100"`), "2"}, {source.Equals, text("yes"), "3"},
		{source.Equals, text("Zoë"), "6 7"}, {source.Equals, text("zoe"), ""}, {source.Equals, text("null"), ""}, {source.Equals, text("\x00"), ""},
		{source.Equals, text("9007199254740993"), "9"}, {source.Equals, text("9007199254740992"), ""}, {source.Equals, nil, "4 10 11"},
		{source.Equals, text(`{"it's \"x\"":"y","n":1}`), "8"}, {source.Equals, text(`{"n":1}`), ""}, {source.Equals, text(`[100,"Zoë"]`), ""},
		{source.NotEquals, text("Zoë"), "2 4 10 11"}, {source.NotEquals, exact("9.5"), "1 4 7 9 10 11"}, {source.NotEquals, nil, "1 2 3 5 6 7 8 9"},
		{source.Greater, exact("99"), "1 9"}, {source.Less, text("99"), "2 5"}, {source.GreaterOrEqual, text("Z"), "6"}, {source.Greater, exact("false"), "3"},
		{source.In, []any{text("9.50"), exact("true")}, "3 5"}, {source.In, []any{}, ""}, {source.IsNull, true, "4 10 11"},
		{source.Contains, "OË", "6"}, {source.StartsWith, "10", "2"},
	} {
		query := source.Query{Where: []source.Condition{{Field: "extra.a.v", Operator: c.operator, Value: c.value}}}
		got, want := strings.Fields(listed(t, repository, query)), strings.Fields(c.want)
		slices.Sort(got) // as the IDs of files are
		slices.Sort(want)
		same(t, fmt.Sprint(c.operator, " ", c.value, got), fmt.Sprint(c.operator, " ", c.value, want))
	}
	same(t, listed(t, repository, source.Query{Filter: map[string]any{`extra.a.v.it's "x"`: "y"}}), "8")
}

func (s subject) ordersTextByCodePoint(t *testing.T, repository source.Repository) {
	for _, name := range []string{`a `, `é`, `a`, `B`, `😀`} {
		create(t, repository, "item", `{"name":"`+name+`"}`)
	}
	s.finds(t, repository, map[string]string{
		`{"name":{"lt":"a"}}`: "4", `{"name":{"gt":"a"}}`: "1 2 5", `{"name":{"gte":"é"}}`: "2 5", `{"name":{"ne":"b"}}`: "1 2 3 4 5",
		`{"name":{"in":["A","a"]}}`: "3", `{"name":{"contains":"e"}}`: "", `{"name":{"contains":"😁"}}`: "", `{"name":{"contains":""}}`: "1 2 3 4 5",
	})
}

func readsChosenFields(t *testing.T, repository source.Repository) {
	stock(t, repository)
	found, err := source.List(t.Context(), repository, source.Query{Fields: []string{"stock"}, Filter: object(t, `{"tags":"a"}`), SortField: "tags"})
	check(t, err)
	same(t, len(found), 1)
	same(t, found[0].ID+" "+found[0].Label, "1 Éclair")
	holds(t, found[0], `{"stock":9007199254740993}`)
}

// followsCollation needs a table whose names ignore case.
func followsCollation(t *testing.T, repository source.Repository) {
	for _, name := range []string{"bob", "Cy", "Ada", "ADA"} {
		create(t, repository, "item", `{"name":"`+name+`"}`)
	}
	same(t, sorted(t, repository, "name"), `["Ada","ADA","bob","Cy"]`)
	subject{}.finds(t, repository, map[string]string{
		`{"name":{"eq":"ada"}}`: "3 4", `{"name":{"ne":"BOB"}}`: "2 3 4", `{"name":{"in":["cY","x"]}}`: "2", `{"name":{"gt":"b"}}`: "1 2",
	})
}
