package database

import (
	"context"
	"slices"
	"strings"

	"toolctl/definitions"
	"toolctl/loaders/internal/schema"
)

// Catalog returns the part of the dialect that works with tables.
func (c *Conn) Catalog() Catalog { return c.pool.dialect }

// Table describes a table or view. One that is missing is a *source.Unavailable.
//
// This is the one cache of the schema. Each checkout compares a table's version once, and reads the catalog only
// if the table has been altered.
func (c *Conn) Table(ctx context.Context, name string) (table *schema.Table, err error) {
	if checked := c.tables[name]; checked != nil {
		return checked, nil
	}
	version := ""
	if cached, ok := c.pool.tables.Load(name); ok {
		table = cached.(*schema.Table)
		if version, err = c.Catalog().TableVersion(ctx, c, table); err != nil {
			return nil, err
		}
	}
	if table == nil || table.Version != version {
		if table, err = c.readTable(ctx, name); err != nil {
			return nil, err
		}
		c.pool.tables.Store(name, table)
	}
	c.tables[name] = table
	return table, nil
}

// readTable falls back on a name that differs only by case.
func (c *Conn) readTable(ctx context.Context, name string) (*schema.Table, error) {
	table, err := c.Catalog().Table(ctx, c, name)
	if table != nil || err != nil {
		return table, err
	}
	names, err := c.Catalog().TableNames(ctx, c)
	if err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(names, func(other string) bool { return strings.EqualFold(other, name) }); i >= 0 && names[i] != name {
		return c.readTable(ctx, names[i])
	}
	return nil, Unavailable("There is no table or view '%s' in %s. %s", name, c.pool.dialect.Title(), definitions.Suggest(name, names))
}

// QuoteTable returns a table's name as a statement needs it.
func QuoteTable(syntax Syntax, table *schema.Table) string {
	if table.Schema == "" {
		return syntax.Quote(table.Name)
	}
	return syntax.Quote(table.Schema) + "." + syntax.Quote(table.Name)
}

// InsertReturning is Catalog.Insert for a database that has RETURNING.
func InsertReturning(ctx context.Context, b *Builder, text string, key Codec, given string) (string, error) {
	rows, err := b.Query(ctx, text+" RETURNING "+key.Selected())
	if len(rows) == 0 {
		return given, err
	}
	return definitions.AsText(key.Decode(rows[0][0])), nil
}
