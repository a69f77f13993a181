package database

import (
	"context"
	"database/sql"
	"strings"
)

// The conditions that no row meets, and that every row does.
const (
	Never  = "1 = 0"
	Always = "1 = 1"
)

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

// Bound returns how many values have been bound so far.
func (b *Builder) Bound() int { return len(b.values) }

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

// DoubleQuote quotes a name as standard SQL does.
func DoubleQuote(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }

// FoundAt is the condition that a search for text, which yields a position from 1, has found it.
func FoundAt(position string, atStart bool) string {
	if atStart {
		return position + " = 1"
	}
	return position + " > 0"
}
