package database

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"

	"toolctl/loaders/source"
)

// Decoder turns what a driver gives for one column into a JSON value.
type Decoder func(stored any) any

// Result receives what a tool's statement returns.
type Result struct {
	Count int64
	// Added is how many columns a Capture has added to the end of each row. They go to TakeAdded, and no further.
	Added     int
	TakeAdded func(values []any)

	numbersDuplicates bool // a second column named id becomes id_2, and is no error

	stream   *stream
	rows     source.RowWriter
	decoders []Decoder // nil until a result set starts
}

// Start begins a result set. Without columns there is none.
func (r *Result) Start(names []string, decoders []Decoder) {
	if len(names) <= r.Added {
		return
	}
	names, decoders = names[:len(names)-r.Added], decoders[:len(names)-r.Added]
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
			for n := 2; r.numbersDuplicates && (slices.Contains(names[:i], names[i]) || n > 2 && slices.Contains(names[i+1:], names[i])); n++ {
				names[i] = fmt.Sprint(name, "_", n)
			}
			if slices.Contains(names[:i], names[i]) {
				return fmt.Errorf("The statement returns two columns named '%s'. Use AS to give each a name of its own.", name)
			}
		}
		return r.rows.WriteHeader(names)
	})
}

// Add takes one row, as the driver gives it, and overwrites it.
func (r *Result) Add(row []any) {
	r.Count++
	if r.Added > 0 {
		r.TakeAdded(row[len(row)-r.Added:])
		row = row[:len(row)-r.Added]
	}
	if r.rows == nil || len(row) == 0 {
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
