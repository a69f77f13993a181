package database

import (
	"cmp"
	"context"
	"database/sql"
)

// stream hands rows to a consumer. When that fails, it cancels the statement and drops the rows that still come:
// closing them would make a driver wait for them all.
type stream struct {
	cancel context.CancelFunc
	err    error // the consumer's
}

// newStream also returns the context to run the statement under.
func newStream(ctx context.Context) (context.Context, *stream) {
	ctx, cancel := context.WithCancel(ctx)
	return ctx, &stream{cancel: cancel}
}

func (s *stream) send(consume func() error) {
	if s.err != nil {
		return
	}
	if s.err = consume(); s.err != nil {
		s.cancel()
	}
}

// close returns the consumer's error, or else the statement's.
func (s *stream) close(err error) error {
	s.cancel()
	return cmp.Or(s.err, err)
}

// readRows reads the current result set to its end, into the same row each time.
func readRows(rows *sql.Rows, each func(row []any)) error {
	names, err := rows.Columns()
	if err != nil {
		return err
	}
	row, targets := make([]any, len(names)), make([]any, len(names))
	for i := range row {
		targets[i] = &row[i]
	}
	for rows.Next() {
		if err := rows.Scan(targets...); err != nil {
			return err
		}
		each(row)
	}
	return rows.Err()
}
