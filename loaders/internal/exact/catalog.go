package exact

import (
	"context"
	"errors"
	"slices"
	"strings"

	"toolctl/definitions"
	"toolctl/loaders/internal/database"
	"toolctl/loaders/internal/schema"
)

// Catalog opens the tables that one transaction meets, each once, and with the entity type that it has.
type Catalog struct {
	conn *database.Conn
	// Omit, unless it is nil, chooses columns that are not read.
	Omit func(*schema.Column) bool

	tables   map[string]*Table
	types    []*definitions.EntityType // those of the source; nil until they are read
	allTypes bool
}

// NewCatalog reads nothing yet.
func NewCatalog(conn *database.Conn) *Catalog {
	return &Catalog{conn: conn, tables: map[string]*Table{}}
}

// Table returns one by its name, or nil if there is none.
func (c *Catalog) Table(ctx context.Context, name schema.TableName) (*Table, error) {
	if t, known := c.tables[name.Qualified()]; known {
		return t, nil
	}
	table, err := c.Describe(ctx, name.Qualified())
	if table == nil {
		return nil, err
	}
	t := c.tables[table.Qualified()]
	if t == nil {
		options, err := c.Options(ctx, table)
		if err != nil {
			return nil, err
		}
		if t, err = New(ctx, c.conn, table, options); err != nil {
			return nil, err
		}
	}
	c.tables[name.Qualified()], c.tables[table.Qualified()] = t, t
	return t, nil
}

// Describe is database.Conn.Table, but returns nil for a table that is missing.
func (c *Catalog) Describe(ctx context.Context, name string) (*schema.Table, error) {
	table, err := c.conn.Table(ctx, name)
	if errors.As(err, new(database.NoTable)) {
		return nil, nil
	}
	return table, err
}

// Options gives a table the first of its types, and hides what any of them does. One that has none hides what is named like
// a credential, or like a hidden column of another table, of which it may be a part or a copy.
func (c *Catalog) Options(ctx context.Context, table *schema.Table) (options Options, err error) {
	types, err := c.TypesOf(ctx, table)
	if len(types) > 0 {
		options.Type = types[0]
	} else {
		types, options.Hidden = c.types, schema.SecretColumns(table)
	}
	for _, t := range types {
		options.Hidden = append(options.Hidden, t.Hidden...)
	}
	for _, column := range table.Columns {
		if !c.allTypes && options.Type == nil && !slices.Contains(table.PrimaryKey, column.Name) { // a file with mistakes may be meant to hide it
			options.Hidden = append(options.Hidden, column.Name)
		}
		if c.Omit != nil && c.Omit(column) {
			options.Omit = append(options.Omit, column.Name)
		}
	}
	return options, err
}

// TypesOf returns the entity types of a table.
func (c *Catalog) TypesOf(ctx context.Context, table *schema.Table) (types []*definitions.EntityType, err error) {
	if config := c.conn.Config(); c.types == nil {
		c.types, c.allTypes = config.EntityTypes()
		c.types = slices.DeleteFunc(append([]*definitions.EntityType{}, c.types...), func(t *definitions.EntityType) bool { return t.Source != config.Name })
	}
	for _, t := range c.types {
		if t.Table == table.Listed || t.Table == table.Qualified() {
			types = append(types, t)
		} else if strings.EqualFold(t.Table, table.Listed) || strings.EqualFold(t.Table, table.Qualified()) {
			if own, err := c.Describe(ctx, t.Table); err != nil {
				return nil, err
			} else if own != nil && own.TableName == table.TableName {
				types = append(types, t)
			}
		}
	}
	return types, nil
}
