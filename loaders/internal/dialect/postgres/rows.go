package postgres

import (
	"context"

	"github.com/jackc/pgx/v5/pgconn"

	"toolctl/loaders/internal/database"
)

// Select goes past database/sql, which would parse some types itself. Codecs take the server's text.
func (*dialect) Select(ctx context.Context, conn *database.Conn, text string, values []any, each func(row []any)) error {
	parameters := make([][]byte, len(values))
	for i, value := range values {
		if value != nil {
			parameters[i] = []byte(database.DriverText(value))
		}
	}
	return do(ctx, conn, func(ctx context.Context, pg *pgconn.PgConn) error {
		name, prepared := conn.StatementName(text)
		if name == "" {
			_, err := readRows(pg.ExecParams(ctx, text, parameters, nil, nil, nil), each)
			return err
		}
		if !prepared {
			if _, err := pg.Prepare(ctx, name, text, nil); err != nil {
				conn.ForgetStatement(text)
				return err
			}
		}
		_, err := readRows(pg.ExecPrepared(ctx, name, parameters, nil, nil), each)
		return err
	})
}

// readRows passes on each row, as text or nil, and then uses it again.
func readRows(rows *pgconn.ResultReader, each func(row []any)) (pgconn.CommandTag, error) {
	var joined []byte
	var row []any
	for rows.NextRow() {
		joined, row = joined[:0], row[:0]
		for _, value := range rows.Values() {
			joined = append(joined, value...)
		}
		rest := string(joined) // one allocation for all of them
		for _, value := range rows.Values() {
			if value == nil {
				row = append(row, nil)
			} else {
				row, rest = append(row, rest[:len(value)]), rest[len(value):]
			}
		}
		each(row)
	}
	return rows.Close()
}

// queryAll runs queries that take the same one value in one round trip, and returns the rows of each as text.
func queryAll(ctx context.Context, conn *database.Conn, value string, queries ...string) (found [][][]string, err error) {
	err = do(ctx, conn, func(ctx context.Context, pg *pgconn.PgConn) error {
		var batch pgconn.Batch
		for _, query := range queries {
			batch.ExecParams(query, [][]byte{[]byte(value)}, nil, nil, nil)
		}
		results, err := pg.ExecBatch(ctx, &batch).ReadAll()
		for _, result := range results {
			rows := make([][]string, len(result.Rows))
			for i, row := range result.Rows {
				for _, text := range row {
					rows[i] = append(rows[i], string(text))
				}
			}
			found = append(found, rows)
		}
		return err
	})
	return found, err
}
