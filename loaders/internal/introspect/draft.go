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
	t = &definitions.EntityType{}
	secrets := newSecretNames()
	for _, column := range table.Columns {
		if secrets.hides(table, column) {
			t.Hidden = append(t.Hidden, column.Name)
		} else {
			shown = append(shown, column)
		}
	}
	isHidden := func(name string) bool { return slices.Contains(t.Hidden, name) }
	key := table.PrimaryKey
	if len(key) == 0 || slices.ContainsFunc(key, isHidden) {
		key = uniqueKey(table, isHidden)
		if len(key) == 1 {
			t.IDField = key[0]
		} else {
			t.IDFields = key
		}
	}
	t.Writable = writable && len(key) > 0

	texts := slices.DeleteFunc(slices.Clone(shown), func(c *schema.Column) bool { return !isText(c) })
	unique := slices.Collect(maps.Values(table.UniqueIndexes))
	for _, column := range texts {
		isAlone := func(columns []string) bool { return slices.Equal(columns, []string{column.Name}) }
		if len(key) > 0 && !isAlone(key) && slices.ContainsFunc(unique, isAlone) {
			t.Lookup = append(t.Lookup, column.Name)
		}
	}
	t.LabelField = chooseLabel(snakeCase(table.Name), texts, t.Lookup, key)
	return t, shown
}

func isText(c *schema.Column) bool {
	return (c.Type == definitions.TypeString || c.Type == definitions.TypeText) && !c.Binary && c.Choices == nil
}

// uniqueKey returns the columns of the shortest unique index that can stand in for a primary key, or nil.
func uniqueKey(table *schema.Table, isHidden func(string) bool) (key []string) {
	for _, index := range slices.Sorted(maps.Keys(table.UniqueIndexes)) {
		columns := table.UniqueIndexes[index]
		unfit := slices.ContainsFunc(columns, func(name string) bool { return isHidden(name) || table.Column(name).Nullable })
		if !unfit && (key == nil || len(columns) < len(key)) {
			key = columns
		}
	}
	return key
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
		if i := slices.IndexFunc(texts, func(c *schema.Column) bool { return prefers(c, snakeCase(c.Name)) }); i >= 0 {
			return texts[i].Name
		}
	}
	return ""
}
