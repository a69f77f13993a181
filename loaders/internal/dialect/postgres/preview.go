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

type rowCounter struct {
	conn    *database.Conn
	start   source.TableCounts // by qualified name, since a statement may change the search path; nil if the server does not count
	catalog catalogState
}

func (*dialect) CountRows(ctx context.Context, conn *database.Conn) (database.RowCounter, error) {
	rows, err := conn.QueryTexts(ctx, "SHOW track_counts")
	if err != nil {
		return nil, err
	}
	counter := &rowCounter{conn: conn}
	if counter.catalog, err = readCatalogState(ctx, conn); err == nil && rows[0][0] == "on" {
		counter.start, _, err = counter.read(ctx)
	}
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
	if r.start == nil {
		return nil, nil
	}
	now, shortNames, err := r.read(ctx)
	counts := source.TableCounts{}
	for name, written := range now.Since(r.start) {
		counts[cmp.Or(shortNames[name], name)] = written
	}
	return counts, err
}

func (r *rowCounter) CheckSchemaUnchanged(ctx context.Context) error {
	return checkSchema(ctx, r.conn, r.catalog)
}

func (*rowCounter) Stop() {}

func (*dialect) CheckDeferred(ctx context.Context, conn *database.Conn) error {
	return conn.Exec(ctx, "SET CONSTRAINTS ALL IMMEDIATE")
}

func (*dialect) TablesWithoutTransactions(context.Context, *database.Conn) ([]string, error) {
	return nil, nil
}
