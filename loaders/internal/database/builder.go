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

// MaxValues is how many values every database can bind in one statement.
const MaxValues = 32766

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
	if len(values) == 1 {
		b.values = append(b.values, values[0])
		return b.Placeholder(len(b.values))
	}
	placeholders := make([]string, len(values))
	for i, value := range values {
		placeholders[i] = b.Bind(value)
	}
	return strings.Join(placeholders, ", ")
}

// Bound returns how many values have been bound so far.
func (b *Builder) Bound() int { return len(b.values) }

// Query runs text with the values bound so far, and returns every row.
func (b *Builder) Query(ctx context.Context, text string) ([][]any, error) {
	return b.Conn.Query(ctx, text, b.values...)
}

// Select is Catalog.Select with the values bound so far. If each fails, the statement is cancelled.
func (b *Builder) Select(ctx context.Context, text string, each func(row []any) error) error {
	ctx, stream := newStream(ctx)
	return stream.close(b.Conn.Catalog().Select(ctx, b.Conn, text, b.values, func(row []any) {
		stream.send(func() error { return each(row) })
	}))
}

// Exec runs text with the values bound so far.
func (b *Builder) Exec(ctx context.Context, text string) (sql.Result, error) {
	return b.Conn.exec(ctx, text, b.values)
}
