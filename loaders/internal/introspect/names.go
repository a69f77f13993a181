package introspect

import (
	"cmp"
	"strconv"
	"strings"

	"toolctl/loaders/internal/schema"
	"toolctl/loaders/source"
)

// typeIDs names each table's type. A table that is found without a schema and needs no new spelling keeps its name.
func typeIDs(tables []schema.TableName, request source.Introspection) []string {
	ids, taken := make([]string, len(tables)), map[string]bool{"history": true} // `view history` is the permission to read runs
	for _, t := range request.Existing {
		taken[t.ID] = true
	}
	claim := func(i int, id string) {
		if ids[i] == "" && !taken[id] {
			ids[i], taken[id] = id, true
		}
	}
	for i, table := range tables {
		if table.Qualified() == typeID(table.Name) {
			claim(i, table.Name)
		}
	}
	for i, table := range tables {
		claim(i, typeID(table.Name))
	}
	for i, table := range tables {
		prefixed := typeID(cmp.Or(table.Schema, request.Source) + "_" + table.Name)
		claim(i, prefixed)
		for n := 2; ids[i] == ""; n++ {
			claim(i, prefixed+"_"+strconv.Itoa(n))
		}
	}
	return ids
}

// typeID makes any name a valid ID that is short enough for a file.
func typeID(name string) string {
	const maxLength = 100
	id := schema.SnakeCase(name)
	if id == "" || id[0] <= '9' {
		id = "table_" + id
	}
	return strings.TrimSuffix(id[:min(len(id), maxLength)], "_")
}
