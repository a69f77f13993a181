package table

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"

	"toolctl/definitions"
	"toolctl/definitions/jsonvalue"
	"toolctl/definitions/suggest"
	"toolctl/loaders/internal/compare"
	"toolctl/loaders/internal/database"
	"toolctl/loaders/internal/schema"
	"toolctl/loaders/source"
)

// mapping is an entity type laid over its table.
type mapping struct {
	entityType   *definitions.EntityType
	table        *schema.Table
	timeZone     string
	quoted       string // the table's name in a statement
	shown        []*column
	names        []string // of the columns shown
	hidden       []*column
	reader       *rowReader
	exactReaders sync.Map // by exactVariant
	rowID        *column  // nil where the database keeps none
	key          key      // empty where the rows have no IDs
	fields       source.Fields
	// passedTriggers says that a set of new rows has come through the table's triggers as each row alone would, and
	// failedTriggers that one has not.
	passedTriggers, failedTriggers atomic.Bool
}

type column struct {
	*schema.Column
	database.Codec
}

func newColumn(conn *database.Conn, table *schema.Table, c *schema.Column) *column {
	return &column{c, conn.Catalog().Codec(conn, table, c)}
}

func newMapping(t *definitions.EntityType, table *schema.Table, conn *database.Conn) (*mapping, error) {
	m := &mapping{entityType: t, table: table, timeZone: conn.TimeZone, quoted: database.QuoteTable(conn.Builder(), table.TableName)}
	for _, c := range table.Columns {
		mapped := newColumn(conn, table, c)
		if slices.Contains(t.Hidden, c.Name) {
			m.hidden = append(m.hidden, mapped)
		} else {
			m.shown, m.names = append(m.shown, mapped), append(m.names, c.Name)
		}
	}
	if table.RowID != nil {
		m.rowID = newColumn(conn, table, table.RowID)
	}
	mistakes := m.chooseKey()
	for _, name := range t.Hidden {
		if table.Column(name) == nil {
			mistakes = append(mistakes, m.mistake("hidden", "%s", m.noColumn(name)))
		}
	}
	for _, name := range t.Lookup {
		if m.column(name) == nil {
			mistakes = append(mistakes, m.mistake("lookup", "%s", m.noColumn(name)))
		}
	}
	if t.LabelField != "" && m.column(t.LabelField) == nil {
		mistakes = append(mistakes, m.mistake("label_field", "%s", m.noColumn(t.LabelField)))
	}
	m.describeFields()
	m.reader = m.newReader()
	return m, mistakes.Err()
}

// chooseKey leaves a table whose primary key is hidden without a key, as its IDs would show that.
func (m *mapping) chooseKey() (mistakes definitions.Errors) {
	named := m.entityType.IDFields
	if len(named) == 0 && !slices.ContainsFunc(m.table.PrimaryKey, func(name string) bool { return m.column(name) == nil }) {
		named = m.table.PrimaryKey
	}
	for _, name := range named {
		switch c := m.column(name); {
		case c != nil:
			m.key = append(m.key, c)
		case m.rowID != nil && m.rowID.Name == name:
			m.key = append(m.key, m.rowID)
		default:
			mistakes = append(mistakes, m.mistake("id_field", "%s", m.noColumn(name)))
		}
	}
	return mistakes
}

func (m *mapping) describeFields() {
	m.fields = source.Fields{NoKey: len(m.key) == 0, Table: m.table.Qualified(), ForeignKeys: map[string]source.Column{}}
	if len(m.key) > 1 {
		m.fields.CompositeKey = m.key.names()
	} else if len(m.key) == 1 && m.key[0] != m.rowID {
		m.fields.Key = m.key[0].Name
	}
	for _, c := range m.shown {
		field := &definitions.Value{
			Name: c.Name, Type: c.Type, Label: definitions.DefaultLabel(c.Name),
			Optional: c.Nullable && !slices.Contains(m.key, c), Omissible: c.HasDefault || c.Generated,
			OffsetOptional: c.Type == definitions.TypeDatetime,
		}
		if c.MaxLength > 0 {
			field.Length.Max = json.Number(strconv.Itoa(c.MaxLength))
		}
		for _, choice := range c.Choices {
			field.Choices = append(field.Choices, choice)
		}
		if c.Binary {
			field.Description = "Binary data, as base64."
		}
		if c.JSON {
			m.fields.JSON = append(m.fields.JSON, c.Name)
		}
		if c.Generated {
			m.fields.Generated = append(m.fields.Generated, c.Name)
		}
		m.fields.Values = append(m.fields.Values, field)
	}
	for _, foreign := range m.table.ForeignKeys {
		if len(foreign.Columns) == 1 && m.column(foreign.Columns[0]) != nil {
			m.fields.ForeignKeys[foreign.Columns[0]] = source.Column{Table: foreign.Target.Qualified(), Name: foreign.TargetColumns[0]}
		}
	}
}

// mistake stands at the source where the file leaves the key out.
func (m *mapping) mistake(key, format string, args ...any) *definitions.Error {
	return cmp.Or(m.entityType.Keys[key], m.entityType.Keys["source"]).Errorf(format, args...)
}

func (m *mapping) noColumn(name string) string {
	return "'" + m.table.Name + "' has no column '" + name + "'. " + suggest.Sentence(name, m.names)
}

// column returns nil for a column that is missing or hidden.
func (m *mapping) column(name string) *column {
	if i := slices.Index(m.names, name); i >= 0 {
		return m.shown[i]
	}
	return nil
}

// normalize returns fields with each value as Codec.Normalize gives it. It copies them only if one changes.
func (m *mapping) normalize(ctx context.Context, conn *database.Conn, fields map[string]any) (map[string]any, error) {
	normalized, copied := fields, false
	for _, c := range m.shown {
		if c.Type != definitions.TypeDatetime && !c.Array || fields[c.Name] == nil {
			continue
		}
		value, err := c.Normalize(ctx, conn, fields[c.Name])
		if err != nil {
			return nil, err
		}
		if !copied {
			normalized, copied = maps.Clone(fields), true
		}
		normalized[c.Name] = value
	}
	return normalized, nil
}

// inKeyOrder returns a field's value for Encode. Before is the entity that the write changes, or nil.
func (c *column) inKeyOrder(value any, write source.Write, before *definitions.Entity) any {
	if !c.KeepsKeyOrder || compare.IsScalar(value) {
		return value
	}
	var order jsonvalue.KeyOrder
	if before != nil {
		order = jsonvalue.ReadKeyOrder(before.JSONText[c.Name])
	}
	if write.KeyOrder != nil {
		order = write.KeyOrder(c.Name, order)
	}
	return order.Apply(value)
}

// columnsFor returns the columns of the fields wanted, the key and the label, or for nil those of every field and the key.
func (m *mapping) columnsFor(wanted []string) []*column {
	columns := slices.DeleteFunc(slices.Clone(m.shown), func(c *column) bool {
		return wanted != nil && !slices.Contains(wanted, c.Name) && c.Name != m.entityType.LabelField && !slices.Contains(m.key, c)
	})
	if slices.Contains(m.key, m.rowID) {
		columns = append(columns, m.rowID)
	}
	return columns
}

// entity decodes a row, into an entity of the same columns unless that is nil.
func (m *mapping) entity(columns []*column, row []any, entity *definitions.Entity) *definitions.Entity {
	t := m.entityType
	if entity == nil {
		entity = &definitions.Entity{Type: t.ID, Bundle: t.ID, Fields: make(map[string]any, len(row)), FieldOrder: m.names}
	}
	for i, c := range columns {
		value := c.Decode(row[i])
		entity.Fields[c.Name] = value
		if c.KeepsKeyOrder || c.JSON && value == nil {
			if entity.JSONText == nil {
				entity.JSONText = map[string]string{}
			}
			entity.JSONText[c.Name] = database.DriverText(row[i])
		} else if c.JSON {
			delete(entity.JSONText, c.Name) // the last row's
		}
	}
	entity.ID = m.key.id(entity.Fields)
	if m.rowID != nil {
		delete(entity.Fields, m.rowID.Name)
	}
	entity.Label = t.LabelOf(entity.ID, entity.Fields)
	return entity
}
