package table

import (
	"net/url"
	"strings"

	"toolctl/definitions"
	"toolctl/definitions/jsonvalue"
	"toolctl/loaders/internal/database"
	"toolctl/loaders/internal/exact"
	"toolctl/loaders/source"
)

// key is the columns whose values make up a row's ID.
type key []*column

func (k key) names() (names []string) {
	for _, c := range k {
		names = append(names, c.Name)
	}
	return names
}

func (k key) values(fields map[string]any) []any {
	values := make([]any, len(k))
	for i, c := range k {
		values[i] = fields[c.Name]
	}
	return values
}

// id returns the ID of a row that has these fields.
func (k key) id(fields map[string]any) string {
	if len(k) == 1 {
		return jsonvalue.AsText(fields[k[0].Name])
	}
	return source.FormatID(k.values(fields))
}

// text is source.FormatID in SQL.
func (k key) text(b *database.Builder) string {
	switch len(k) {
	case 0:
		return "''"
	case 1:
		return k[0].Text()
	}
	var parts []string
	for _, c := range k {
		parts = append(parts, "','", "REPLACE(REPLACE("+c.Text()+", '%', '%25'), ',', '%2C')")
	}
	return b.Concat(parts[1:]...)
}

// matchID is the condition that a row has exactly this ID.
func (k key) matchID(b *database.Builder, id string) string {
	if len(k) == 1 {
		return k[0].MatchID(b, id)
	}
	parts := strings.Split(id, ",")
	for i, part := range parts {
		parts[i], _ = url.PathUnescape(part)
		if source.EscapeIDPart(parts[i]) != part {
			return database.Never
		}
	}
	if len(parts) != len(k) {
		return database.Never
	}
	for i, c := range k {
		parts[i] = c.MatchID(b, parts[i])
	}
	return strings.Join(parts, " AND ")
}

func (k key) matchIDs(b *database.Builder, ids []string) string {
	return database.AnyOf(ids, func(id string) string { return k.matchID(b, id) })
}

// findIDs is matchIDs for a read, which is quicker and may take in a few other rows.
func (k key) findIDs(b *database.Builder, ids []string) string {
	if len(k) == 1 && len(ids) > 1 {
		if condition := k[0].Among(b, ids); condition != "" {
			return condition
		}
	}
	return k.matchIDs(b, ids)
}

// maxAlternatives is how many rows a condition names, where each takes one of its own.
const maxAlternatives = 250

// setSize is how many values of some columns to look up at once.
func (k key) setSize(conn *database.Conn, table *exact.Table) int {
	if len(k) == 1 && k[0].Among(conn.Builder(), []string{""}) != "" {
		return table.SetSize(conn)
	}
	return min(table.SetSize(conn), maxAlternatives)
}

func (c *column) isText() bool {
	return (c.Type == definitions.TypeString || c.Type == definitions.TypeText) && !c.Binary
}

// matchValues is the condition that a row holds these values, in whatever form they were given.
func (k key) matchValues(b *database.Builder, values []any) string {
	conditions := make([]string, len(k))
	for i, c := range k {
		if c.SortKey() == "" || c.isText() {
			conditions[i] = c.MatchID(b, jsonvalue.AsText(values[i]))
		} else {
			conditions[i] = c.Equals(b, values[i])
		}
	}
	return strings.Join(conditions, " AND ")
}
