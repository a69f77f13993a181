package database

import (
	"cmp"
	"context"
	"database/sql"
	"slices"
	"strings"

	"toolctl/definitions/jsonvalue"
	"toolctl/loaders/source"
)

// The conditions that no row meets, and that every row does.
const (
	Never  = "1 = 0"
	Always = "1 = 1"
)

// MaxValues is how many values every database can bind in one statement.
const MaxValues = 32766

// SetBytes is roughly the most that the values of one statement take, unless it is for one row. Servers limit a statement's size.
const SetBytes = 1 << 20

// Builder gathers the values of one SQL statement and writes its parts. Some databases match values to placeholders
// by position, so make the parts in the order in which they stand, and use each once.
type Builder struct {
	Syntax
	Conn *Conn

	values   []any
	settings []func(context.Context) (Setting, error)
}

// Setting is a change to the session that lasts for one statement. The zero Setting is none.
type Setting struct {
	Set, Reset string
}

// AddSetting has the statement run under the setting that find returns, once it is about to.
func (b *Builder) AddSetting(find func(context.Context) (Setting, error)) {
	b.settings = append(b.settings, find)
}

// withSettings finds them all before it sets any, as finding one may ask the session.
func (b *Builder) withSettings(ctx context.Context, run func() error) (err error) {
	var needed []Setting
	for _, find := range b.settings {
		if setting, err := find(ctx); err != nil {
			return err
		} else if setting.Set != "" && !slices.Contains(needed, setting) {
			needed = append(needed, setting)
		}
	}
	for _, setting := range needed {
		defer func() { err = cmp.Or(err, b.Conn.CleanUpOrDiscard(ctx, setting.Reset)) }()
		if err := b.Conn.Exec(ctx, setting.Set); err != nil {
			return err
		}
	}
	return run()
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

// Unbind takes back and returns the values that were bound after the first so many.
func (b *Builder) Unbind(kept int) []any {
	defer func() { b.values = b.values[:kept] }()
	return b.values[kept:]
}

// Bound returns how many values have been bound so far.
func (b *Builder) Bound() int { return len(b.values) }

// Query runs text with the values bound so far, and returns every row.
func (b *Builder) Query(ctx context.Context, text string) (rows [][]any, err error) {
	err = b.withSettings(ctx, func() (err error) {
		rows, err = b.Conn.Query(ctx, text, b.values...)
		return err
	})
	return rows, err
}

// Select is Catalog.Select with the values bound so far. If each fails, the statement is cancelled.
func (b *Builder) Select(ctx context.Context, text string, each func(row []any) error) error {
	return b.withSettings(ctx, func() error {
		ctx, stream := newStream(ctx)
		return stream.close(b.Conn.Catalog().Select(ctx, b.Conn, text, b.values, func(row []any) {
			stream.send(func() error { return each(row) })
		}))
	})
}

// Exec runs text with the values bound so far.
func (b *Builder) Exec(ctx context.Context, text string) (result sql.Result, err error) {
	err = b.withSettings(ctx, func() (err error) {
		result, err = b.Conn.exec(ctx, text, b.values)
		return err
	})
	return result, err
}

// FirstWrites returns as many as one statement may make: at least one, and at most so many.
func FirstWrites(writes []source.Write, most int) []source.Write {
	writes, size := writes[:min(len(writes), most)], 0
	for i, write := range writes {
		if size += jsonvalue.Size(write.Fields); size > SetBytes && i > 0 {
			return writes[:i]
		}
	}
	return writes
}
