package database

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"math"
	"strings"

	"toolctl/definitions"
	"toolctl/loaders/source"
)

// Never is the condition that no row meets.
const Never = "1 = 0"

// Builder gathers the values of one SQL statement and writes its parts. Some databases match values to placeholders
// by position, so make the parts in the order in which they stand, and use each once.
type Builder struct {
	Syntax
	Conn *Conn

	values   []any
	inMemory inMemory
}

// Builder starts a statement.
func (c *Conn) Builder() *Builder { return &Builder{Syntax: c.pool.dialect, Conn: c} }

// Bind returns the placeholders for values, with commas between them.
func (b *Builder) Bind(values ...any) string {
	placeholders := make([]string, len(values))
	for i, value := range values {
		b.values = append(b.values, value)
		placeholders[i] = b.Placeholder(len(b.values))
	}
	return strings.Join(placeholders, ", ")
}

// Query runs text with the values bound so far, and returns every row.
func (b *Builder) Query(ctx context.Context, text string) ([][]any, error) {
	return b.Conn.Query(ctx, text, b.values...)
}

// Exec runs text with the values bound so far.
func (b *Builder) Exec(ctx context.Context, text string) (sql.Result, error) {
	return b.Conn.exec(ctx, text, b.values)
}

// RowLock ends a SELECT whose rows must not change until the transaction ends.
func (c *Conn) RowLock() string { return c.pool.traits.RowLock }

// Search returns the conditions for a query's Search and IDPrefix. The ID is a text expression; label may be nil.
func (b *Builder) Search(query source.Query, id string, label Operand) []string {
	var conditions []string
	if query.Search != "" {
		shown := id
		if label != nil {
			shown = "COALESCE(" + label.Text() + ", " + id + ")"
		}
		conditions = append(conditions, "("+b.Contains(b, shown, query.Search)+" OR "+b.TextEquals(b, id, query.Search)+")")
	}
	if query.IDPrefix != "" {
		conditions = append(conditions, b.HasPrefix(b, id, query.IDPrefix))
	}
	return conditions
}

// Page returns the clauses that sort by a field of some type, unless that is nil, then by the ID's sort key, and
// cut out the page. Run the statement with ScanEntities.
func (b *Builder) Page(query source.Query, id string, field Operand, as definitions.Type) string {
	direction, nulls := " ASC", " NULLS FIRST"
	if query.Descending {
		direction, nulls = " DESC", " NULLS LAST"
	}
	if !b.Conn.pool.traits.NullsLast {
		nulls = ""
	}
	order := id + direction // an ID is never null, and this is the order of its index
	if field != nil && field.SortKey() == "" {
		b.sortInMemory(query.SortField, as)
	} else if field != nil {
		order = field.SortKey() + direction + nulls + ", " + order
	}
	if b.inMemory.needed() {
		return " ORDER BY " + order
	}
	return fmt.Sprintf(" ORDER BY %s LIMIT %d OFFSET %d", order, cmp.Or(int64(query.Limit), math.MaxInt64), query.Offset)
}

// DoubleQuote quotes a name as standard SQL does.
func DoubleQuote(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }
