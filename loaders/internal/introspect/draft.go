package introspect

import (
	"maps"
	"slices"
	"strings"

	"toolctl/definitions"
	"toolctl/loaders/internal/schema"
)

// draft chooses what a table's type hides, and how its rows are identified, labelled and looked up.
func draft(table *schema.Table, writable bool) (t *definitions.EntityType, shown []*schema.Column) {
	t = &definitions.EntityType{Hidden: schema.SecretColumns(table)}
	isHidden := func(name string) bool { return slices.Contains(t.Hidden, name) }
	shown = slices.DeleteFunc(slices.Clone(table.Columns), func(c *schema.Column) bool { return isHidden(c.Name) })
	key := table.PrimaryKey
	if len(key) == 0 || slices.ContainsFunc(key, isHidden) {
		key = table.UniqueKey(t.Hidden)
		t.IDFields = key
	}
	t.Writable = writable && len(key) > 0

	texts := slices.DeleteFunc(slices.Clone(shown), func(c *schema.Column) bool { return !c.IsText() })
	unique := slices.Collect(maps.Values(table.UniqueIndexes))
	for _, column := range texts {
		isAlone := func(columns []string) bool { return slices.Equal(columns, []string{column.Name}) }
		if len(key) > 0 && !isAlone(key) && slices.ContainsFunc(unique, isAlone) {
			t.Lookup = append(t.Lookup, column.Name)
		}
	}
	t.LabelField = chooseLabel(schema.SnakeCase(table.Name), texts, t.Lookup, key)
	return t, shown
}

// chooseLabel prefers the usual names, then any name or title, then a unique text, and last a short one that is required.
func chooseLabel(tableName string, texts []*schema.Column, unique, key []string) string {
	singular := strings.TrimSuffix(tableName, "s")
	var preferences []func(c *schema.Column, name string) bool
	for _, usual := range []string{"name", singular + "_name", singular, "display_name", "full_name", "last_name", "title", "label", "subject", "username", "email"} {
		preferences = append(preferences, func(_ *schema.Column, name string) bool { return name == usual })
	}
	preferences = append(preferences,
		func(_ *schema.Column, name string) bool {
			return strings.HasSuffix(name, "name") || strings.HasSuffix(name, "title")
		},
		func(c *schema.Column, _ string) bool { return slices.Contains(unique, c.Name) },
		func(c *schema.Column, name string) bool {
			return c.MaxLength > 0 && !c.Nullable && !slices.Contains(key, c.Name) && !strings.HasSuffix(name, "_id")
		})
	for _, prefers := range preferences {
		if i := slices.IndexFunc(texts, func(c *schema.Column) bool { return prefers(c, schema.SnakeCase(c.Name)) }); i >= 0 {
			return texts[i].Name
		}
	}
	return ""
}
