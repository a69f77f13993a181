package database

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"toolctl/definitions/suggest"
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
	table = c.pool.recentTable(ctx, name)
	if table != nil && !c.InTransaction {
		return table, nil
	}
	version, now := "", time.Now()
	if cached, ok := c.pool.tables.Load(name); ok {
		table = cached.(checkedTable).Table
		if version, err = c.Catalog().TableVersion(ctx, c, table); err != nil {
			return nil, err
		}
	}
	if table == nil || table.Version != version {
		if table, err = c.readTable(ctx, name); err != nil {
			return nil, err
		}
	}
	c.pool.tables.Store(name, checkedTable{table, now})
	c.tables[name] = table
	return table, nil
}

// checkedTable is a table, and when the database last agreed with it.
type checkedTable struct {
	*schema.Table
	at time.Time
}

type recentSchemaKey struct{}

// WithRecentSchema lets reads outside a transaction go by a table's version as it was up to a second ago.
func WithRecentSchema(ctx context.Context) context.Context {
	return context.WithValue(ctx, recentSchemaKey{}, true)
}

// RecentTable returns a table without a connection, if WithRecentSchema allows that, or else nil.
func (db *DB) RecentTable(ctx context.Context, name string) *schema.Table {
	db.mutex.Lock()
	defer db.mutex.Unlock()
	if db.pool == nil || db.joins(ctx) {
		return nil
	}
	return db.pool.recentTable(ctx, name)
}

func (p *pool) recentTable(ctx context.Context, name string) *schema.Table {
	if ctx.Value(recentSchemaKey{}) == nil {
		return nil
	}
	if cached, ok := p.tables.Load(name); ok && time.Since(cached.(checkedTable).at) < time.Second {
		return cached.(checkedTable).Table
	}
	return nil
}

// tableFacts are what only some writes need to know of a table. Each is asked for once while a connection is checked out.
type tableFacts struct {
	plain     map[*schema.Table]bool
	caveats   map[*schema.Table]schema.Caveats
	referrers map[*schema.Table][]*schema.Referrer
	sequences map[*schema.Table][]*schema.Sequence
}

// IsPlainTable is Catalog.IsPlainTable.
func (c *Conn) IsPlainTable(ctx context.Context, table *schema.Table) (bool, error) {
	return cached(ctx, c, table, &c.facts.plain, c.pool.dialect.IsPlainTable)
}

// Caveats is Recorder.Caveats.
func (c *Conn) Caveats(ctx context.Context, table *schema.Table) (schema.Caveats, error) {
	return cached(ctx, c, table, &c.facts.caveats, c.pool.dialect.Caveats)
}

// Defaults returns the default of each column that has one, as SQL.
func (c *Conn) Defaults(ctx context.Context, table *schema.Table) (map[string]string, error) {
	defaults := map[string]string{}
	for _, column := range table.Columns {
		if column.Default != "" {
			defaults[column.Name] = column.Default
		}
	}
	more, err := c.pool.dialect.Defaults(ctx, c, table)
	maps.Copy(defaults, more)
	return defaults, err
}

// Referrers is Recorder.Referrers.
func (c *Conn) Referrers(ctx context.Context, table *schema.Table) ([]*schema.Referrer, error) {
	return cached(ctx, c, table, &c.facts.referrers, c.pool.dialect.Referrers)
}

func cached[T any](ctx context.Context, c *Conn, table *schema.Table, cache *map[*schema.Table]T, ask func(context.Context, *Conn, *schema.Table) (T, error)) (T, error) {
	if fact, known := (*cache)[table]; known {
		return fact, nil
	}
	fact, err := ask(ctx, c, table)
	if *cache == nil {
		*cache = map[*schema.Table]T{}
	}
	if err == nil {
		(*cache)[table] = fact
	}
	return fact, err
}

// readTable falls back on a name that differs only by case.
func (c *Conn) readTable(ctx context.Context, name string) (*schema.Table, error) {
	table, err := c.Catalog().Table(ctx, c, name)
	if table != nil || err != nil {
		return table, err
	}
	tables, err := c.Catalog().TableNames(ctx, c)
	if err != nil {
		return nil, err
	}
	names := make([]string, len(tables))
	for i, table := range tables {
		names[i] = table.Qualified()
	}
	if slices.Contains(names, name) {
		return nil, Unavailable("'%s' in %s has no columns that can be read. If it is a view, check what it selects from.", name, c.pool.dialect.Title())
	}
	if i := slices.IndexFunc(names, func(other string) bool { return strings.EqualFold(other, name) }); i >= 0 {
		return c.readTable(ctx, names[i])
	}
	where := c.pool.dialect.Title()
	if !c.pool.traits.Embedded {
		where += ", or none that its user may see"
	}
	return nil, NoTable{Unavailable("There is no table or view '%s' in %s. %s", name, where, suggest.Sentence(name, names))}
}

// NoTable is the error for a table that is missing.
type NoTable struct{ error }

func (e NoTable) Unwrap() error { return e.error }
