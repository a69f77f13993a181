package table

import (
	"cmp"
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"toolctl/definitions"
	"toolctl/loaders/internal/database"
	"toolctl/loaders/internal/schema"
	"toolctl/loaders/source"
)

// mapping is an entity type laid over its table.
type mapping struct {
	entityType  *definitions.EntityType
	table       *schema.Table
	shown       []*column
	key         *column
	fields      source.Fields
	quoted      string // the table's name in a statement
	selectWhere string // selects the columns shown, up to its conditions
}

type column struct {
	*schema.Column
	database.Codec
}

func newMapping(t *definitions.EntityType, table *schema.Table, conn *database.Conn) (*mapping, error) {
	m := &mapping{entityType: t, table: table, quoted: database.QuoteTable(conn.Builder(), table)}
	var all, selected []string
	for _, c := range table.Columns {
		all = append(all, c.Name)
		if !slices.Contains(t.Hidden, c.Name) {
			codec := conn.Catalog().Codec(table, c)
			m.shown, selected = append(m.shown, &column{c, codec}), append(selected, codec.Selected())
		}
	}
	m.selectWhere = "SELECT " + strings.Join(selected, ", ") + " FROM " + m.quoted + " WHERE "
	m.describeFields()

	var mistakes definitions.Errors
	for _, name := range t.Hidden {
		if !slices.Contains(all, name) {
			mistakes = append(mistakes, m.mistake("hidden", "%s", m.noColumn(name)))
		}
	}
	if t.LabelField != "" && m.column(t.LabelField) == nil {
		mistakes = append(mistakes, m.mistake("label_field", "%s", m.noColumn(t.LabelField)))
	}
	if mistake := m.chooseKey(table.PrimaryKey); mistake != nil {
		return nil, append(mistakes, mistake).Err()
	}
	m.fields.Key, m.fields.Values.Get(m.key.Name).Optional = m.key.Name, false
	return m, mistakes.Err()
}

func (m *mapping) describeFields() {
	for _, c := range m.shown {
		field := &definitions.Value{
			Name: c.Name, Type: c.Type, Label: definitions.DefaultLabel(c.Name), Optional: c.Nullable, Omissible: c.HasDefault || c.Generated,
		}
		if c.MaxLength > 0 {
			field.Length.Max = json.Number(strconv.Itoa(c.MaxLength))
		}
		if c.Binary {
			field.Description = "Binary data, as base64."
		}
		if c.Generated {
			m.fields.Generated = append(m.fields.Generated, c.Name)
		}
		m.fields.Values = append(m.fields.Values, field)
	}
}

func (m *mapping) chooseKey(primary []string) *definitions.Error {
	const advice = "Set id_field to a column whose values are unique."
	switch named := m.entityType.IDField; {
	case named != "":
		if m.key = m.column(named); m.key == nil {
			return m.mistake("id_field", "%s", m.noColumn(named))
		}
	case len(primary) == 0:
		return m.mistake("table", "'%s' has no primary key. %s", m.table.Name, advice)
	case len(primary) > 1:
		return m.mistake("table", "The primary key of '%s' has %d columns, and an ID is one. %s", m.table.Name, len(primary), advice)
	default:
		if m.key = m.column(primary[0]); m.key == nil {
			return m.mistake("hidden", "The primary key of '%s' is hidden, so it cannot be the ID. %s", m.table.Name, advice)
		}
	}
	return nil
}

// mistake stands at the source where the file leaves the key out.
func (m *mapping) mistake(key, format string, args ...any) *definitions.Error {
	return cmp.Or(m.entityType.Keys[key], m.entityType.Keys["source"]).Errorf(format, args...)
}

func (m *mapping) noColumn(name string) string {
	return "'" + m.table.Name + "' has no column '" + name + "'. " + definitions.Suggest(name, m.fields.Values.Names())
}

// column returns nil for a column that is missing or hidden.
func (m *mapping) column(name string) *column {
	for _, column := range m.shown {
		if column.Name == name {
			return column
		}
	}
	return nil
}

func (m *mapping) entity(row []any) *definitions.Entity {
	fields := make(map[string]any, len(row))
	for i, column := range m.shown {
		fields[column.Name] = column.Decode(row[i])
	}
	t, id := m.entityType, definitions.AsText(fields[m.key.Name])
	return &definitions.Entity{Type: t.ID, Bundle: t.ID, ID: id, Label: t.LabelOf(id, fields), Fields: fields}
}
