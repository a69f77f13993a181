package database

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"

	"toolctl/loaders/source"
)

// Execute runs a tool's own statement, and streams any rows to a writer, which may be nil. It returns how many
// there were or, for a statement that has no result, how many rows it matched.
func (db *DB) Execute(ctx context.Context, statement source.Statement, rows source.RowWriter) (count int64, err error) {
	collect := func(c *Conn, run func(context.Context, *Result) error) error {
		c.inToolStatement, c.ExplainViolation = true, nil
		defer func() { c.inToolStatement = false }()
		ctx, stream := newStream(ctx)
		result := &Result{stream: stream, rows: rows}
		err := stream.close(run(ctx, result))
		count = result.Count
		return err
	}
	execute := func(c *Conn) error {
		c.noteToolStatement(statement)
		return collect(c, func(ctx context.Context, result *Result) error {
			return c.pool.dialect.Execute(ctx, c, statement, result)
		})
	}
	tx := transactionOf(ctx)
	if statement.IsQuery && IsAtomic(ctx) && cmp.Or(tx.db, tx.atomic.Home, db) != db {
		statement.Modifies = false
	}
	if !statement.Modifies {
		var ran bool
		if c, repeater := db.checkOutToRepeat(ctx, statement); c != nil {
			err = collect(c, func(ctx context.Context, result *Result) (err error) {
				ran, err = repeater.Repeat(ctx, c, statement, result)
				return err
			})
			c.release()
		}
		if !ran {
			err = db.Read(ctx, func(c *Conn) error {
				c.noteToolStatement(statement)
				return c.pool.dialect.ReadOnly(ctx, c, statement, func() error { return execute(c) })
			})
		}
		return count, err
	}
	alone := tx == nil || tx.levels == 1 && tx.db == nil
	err = db.write(ctx, false, func(c *Conn) error {
		switch err := c.watchQuery(ctx, statement, execute); {
		case err == ErrNeedsAutocommit && c.Atomic:
			return &source.NotAtomic{Reason: "the statement commits, or runs only outside a transaction"}
		case err != ErrNeedsAutocommit || !alone:
			return err
		}
		if err := c.Exec(ctx, "ROLLBACK"); err != nil {
			return err
		}
		c.InTransaction, c.Committed = false, true
		return execute(c)
	})
	return count, err
}

// watchQuery executes a statement, and calls its OnWrite if that is due.
func (c *Conn) watchQuery(ctx context.Context, statement source.Statement, execute func(*Conn) error) error {
	if !statement.IsQuery || statement.OnWrite == nil || !statement.Recorded && !c.CountsRows {
		return execute(c)
	}
	before, err := c.QueryTexts(ctx, c.pool.dialect.WriteCounter())
	if err != nil {
		return err
	}
	if err := execute(c); err != nil {
		return err
	}
	after, err := c.QueryTexts(ctx, c.pool.dialect.WriteCounter())
	if !slices.EqualFunc(before, after, slices.Equal) {
		statement.OnWrite()
	}
	return err
}

// noteToolStatement forgets what the statement may change.
func (c *Conn) noteToolStatement(statement source.Statement) {
	if statement.IsPlain && c.pool.traits.Reset == "" {
		c.needsRestore = true
		return
	}
	c.needsReset, c.facts = true, tableFacts{}
	clear(c.tables)
	clear(c.names)
}

// checkOutToRepeat returns an idle connection, unchecked, or nil if the statement is none to repeat.
func (db *DB) checkOutToRepeat(ctx context.Context, statement source.Statement) (*Conn, Repeater) {
	if !statement.IsQuery || !statement.IsPlain || db.joins(ctx) {
		return nil, nil
	}
	pool, err := db.openPool(false)
	if err != nil {
		return nil, nil
	}
	repeater, able := pool.dialect.(Repeater)
	if !able || pool.Stats().Idle == 0 {
		return nil, nil
	}
	c, err := pool.conn(ctx)
	if err != nil {
		return nil, nil
	}
	c.cancel = repeater.Canceller(c.SQL)
	return c, repeater
}

// Parse has the database check a tool's statement without running it.
func (db *DB) Parse(ctx context.Context, statement source.Statement) error {
	return db.Read(ctx, func(c *Conn) error {
		c.inToolStatement, c.needsReset = true, true // SQLite applies some pragmas as it parses them
		defer func() { c.inToolStatement = false }()
		return c.pool.dialect.Parse(ctx, c, statement)
	})
}

// Decoder turns what a driver gives for one column into a JSON value.
type Decoder func(stored any) any

// Result receives what a tool's statement returns.
type Result struct {
	Count int64

	stream   *stream
	rows     source.RowWriter
	decoders []Decoder // nil until a result set starts
}

// Start begins a result set. Without columns there is none.
func (r *Result) Start(names []string, decoders []Decoder) {
	if len(names) == 0 {
		return
	}
	second := r.decoders != nil
	r.decoders = decoders
	r.stream.send(func() error {
		switch {
		case r.rows == nil:
			return nil
		case second:
			return errors.New("The statement returns a second result set, and a tool takes one. Make it return only the rows that are wanted.")
		}
		for i, name := range names {
			if slices.Contains(names[:i], name) {
				return fmt.Errorf("The statement returns two columns named '%s'. Use AS to give each a name of its own.", name)
			}
		}
		return r.rows.WriteHeader(names)
	})
}

// Add takes one row, as the driver gives it, and overwrites it.
func (r *Result) Add(row []any) {
	r.Count++
	if r.rows == nil {
		return
	}
	r.stream.send(func() error {
		for i, decode := range r.decoders {
			row[i] = decode(row[i])
		}
		return r.rows.WriteRow(row)
	})
}

// Run runs a statement through database/sql, and reads every result set, since an error may follow the first. If
// there is none, it gets the count from another query.
func (r *Result) Run(ctx context.Context, b *Builder, text string, decoder func(*sql.ColumnType) Decoder, countQuery string) error {
	err := b.Conn.Do(ctx, func(ctx context.Context) error {
		rows, err := b.Conn.query(ctx, text, b.values, !b.Conn.needsReset)
		if err != nil {
			return err
		}
		defer rows.Close()
		for more := true; more; more = rows.NextResultSet() {
			columns, err := rows.ColumnTypes()
			if err != nil {
				return err
			}
			names, decoders := make([]string, len(columns)), make([]Decoder, len(columns))
			for i, column := range columns {
				names[i], decoders[i] = column.Name(), decoder(column)
			}
			r.Start(names, decoders)
			if err := readRows(rows, r.Add); err != nil {
				return err
			}
		}
		return rows.Err()
	})
	if err != nil || r.decoders != nil {
		return err
	}
	ctx, stop := WithGracePeriod(ctx)
	defer stop()
	rows, err := b.Conn.Query(ctx, countQuery)
	if err == nil {
		count, _ := rows[0][0].(int64)
		r.Count = max(count, 0)
	}
	return err
}

// JoinStatement joins a statement's parts with what bind makes of each parameter.
func JoinStatement(statement source.Statement, bind func(source.Parameter) (string, error)) (string, error) {
	var text strings.Builder
	for i, parameter := range statement.Parameters {
		placeholder, err := bind(parameter)
		if err != nil {
			return "", err
		}
		// The space keeps a placeholder such as $1 apart from a word before it.
		text.WriteString(statement.Parts[i] + " " + placeholder)
	}
	return text.String() + statement.Parts[len(statement.Parameters)], nil
}
