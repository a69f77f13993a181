package server

import (
	"context"
	"database/sql"
)

// A connection that is busy cannot be asked anything, so these ask on a second one.

// DescribeLock is Locker.LockHolder, by a query for a table, the holder's process and words about it. Each may be empty.
func (s *Server) DescribeLock(ctx context.Context, query string) (string, error) {
	other := sql.OpenDB(s) // not from the pool, which may have none to spare
	defer other.Close()
	row, err := queryRow(ctx, other, query)
	switch {
	case len(row) == 0 || err != nil:
		return "", err
	case row[1] == "":
		return "another session holds a whole table", nil
	case row[0] == "":
		return "it is held by process " + row[1] + " (" + row[2] + ")", nil
	}
	return "process " + row[1] + " (" + row[2] + ") holds one on " + row[0], nil
}

// queryRow returns the first row of a query as text, or nothing. It is for a connection that is not the pool's.
func queryRow(ctx context.Context, db *sql.DB, query string) ([]string, error) {
	rows, err := db.QueryContext(ctx, query)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	if !rows.Next() {
		return nil, rows.Err()
	}
	names, _ := rows.Columns() // it fails only for rows that are closed
	values, targets := make([]sql.NullString, len(names)), make([]any, len(names))
	for i := range values {
		targets[i] = &values[i]
	}
	err = rows.Scan(targets...)
	texts := make([]string, len(values))
	for i, value := range values {
		texts[i] = value.String
	}
	return texts, err
}
