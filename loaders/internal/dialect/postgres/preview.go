package postgres

import (
	"cmp"
	"context"

	"toolctl/loaders/internal/database"
	"toolctl/loaders/source"
)

// selectWritten reads the server's own counts, which may include earlier transactions on the connection.
const selectWritten = `SELECT schemaname || '.' || relname, n_tup_ins, n_tup_upd, n_tup_del, CASE WHEN pg_table_is_visible(relid) THEN relname END
	FROM pg_stat_xact_user_tables WHERE n_tup_ins + n_tup_upd + n_tup_del > 0`

// selectRedefined finds a table that the transaction has made, altered or truncated, as a function or a DO block can.
const selectRedefined = `SELECT c.relname::text FROM pg_locks l JOIN pg_class c ON c.oid = l.relation
	WHERE l.pid = pg_backend_pid() AND l.mode = 'AccessExclusiveLock' AND c.relpersistence <> 't' AND c.relkind IN ('r', 'p')
	AND age(c.xmin) <= 0 LIMIT 1`

type rowCounter struct {
	conn  *database.Conn
	start source.TableCounts // by qualified name, since a statement may change the search path
}

func (*dialect) CountRows(ctx context.Context, conn *database.Conn) (database.RowCounter, error) {
	rows, err := conn.QueryTexts(ctx, "SHOW track_counts")
	if err != nil || rows[0][0] != "on" {
		return nil, err
	}
	counter := &rowCounter{conn: conn}
	counter.start, _, err = counter.read(ctx)
	return counter, err
}

func (r *rowCounter) read(ctx context.Context) (counts source.TableCounts, shortNames map[string]string, err error) {
	counts, shortNames = source.TableCounts{}, map[string]string{}
	err = r.conn.Scan(ctx, selectWritten, nil, func(row []any) {
		name := database.DriverText(row[0])
		counts[name], shortNames[name] = source.RowCounts{Inserted: row[1].(int64), Updated: row[2].(int64), Deleted: row[3].(int64)}, database.DriverText(row[4])
	})
	return counts, shortNames, err
}

func (r *rowCounter) Counts(ctx context.Context) (source.TableCounts, error) {
	now, shortNames, err := r.read(ctx)
	counts := source.TableCounts{}
	for name, written := range now.Since(r.start) {
		counts[cmp.Or(shortNames[name], name)] = written
	}
	return counts, err
}

func (*rowCounter) Stop() {}

func (*dialect) CheckDeferred(ctx context.Context, conn *database.Conn) error {
	if err := conn.Exec(ctx, "SET CONSTRAINTS ALL IMMEDIATE"); err != nil {
		return err
	}
	rows, err := conn.QueryTexts(ctx, selectRedefined)
	if len(rows) > 0 {
		return &source.NoPreview{Reason: "it truncates or alters the table '" + rows[0][0] + "'"}
	}
	return err
}

func (*dialect) TablesWithoutTransactions(context.Context, *database.Conn) ([]string, error) {
	return nil, nil
}
