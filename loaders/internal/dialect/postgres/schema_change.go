package postgres

import (
	"context"
	"fmt"
	"slices"

	"toolctl/loaders/internal/database"
	"toolctl/loaders/source"
)

// A function or a DO block can change the schema, and so lose rows, with nothing in the statement to show it.

// selectCatalogState counts the rows written to the catalog, less its statistics and large objects. The counts may
// include earlier transactions on the connection. Those of the second leave out what a temporary table writes to.
const selectCatalogState = `SELECT (SELECT max(oid)::int8 FROM pg_class), sum(written)::int8, (sum(written) FILTER (WHERE relname NOT IN
		('pg_class', 'pg_attribute', 'pg_attrdef', 'pg_type', 'pg_index', 'pg_constraint', 'pg_namespace', 'pg_sequence')))::int8,
		pg_my_temp_schema() <> 0, current_setting('track_counts')::bool
	FROM (SELECT relname, pg_stat_get_xact_tuples_inserted(oid) + pg_stat_get_xact_tuples_updated(oid) + pg_stat_get_xact_tuples_deleted(oid) AS written
		FROM pg_class WHERE oid < 10000 AND relkind = 'r' AND relname !~ 'statistic|largeobject|depend') AS catalogs`

// selectRedefined finds a table that the transaction has made, altered, truncated or dropped. One that is gone was there
// before, and so was not temporary, if its OID is among those that were.
const selectRedefined = `SELECT c.relname::text FROM pg_locks l LEFT JOIN pg_class c ON c.oid = l.relation
	WHERE l.pid = pg_backend_pid() AND l.locktype = 'relation' AND l.mode IN ('ShareLock', 'ShareRowExclusiveLock', 'AccessExclusiveLock') AND (
		c.oid IS NULL AND l.relation::int8 <= %d OR c.relpersistence <> 't' AND c.relkind <> 't' AND c.relnamespace <> 'pg_toast'::regnamespace AND
		(age(c.xmin) <= 0 OR EXISTS (SELECT FROM pg_attribute a WHERE attrelid = c.oid AND age(a.xmin) <= 0)))
	ORDER BY c.relkind IN ('r', 'p') DESC NULLS LAST LIMIT 1`

type catalogState struct {
	lastOID                        int64
	written, writtenNotForTables   int64
	hasTemporaryTables, countsRows bool
}

func readCatalogState(ctx context.Context, conn *database.Conn) (catalogState, error) {
	rows, err := conn.Query(ctx, selectCatalogState)
	if err != nil {
		return catalogState{}, err
	}
	row := rows[0]
	return catalogState{row[0].(int64), row[1].(int64), row[2].(int64), row[3] == true, row[4] == true}, nil
}

// checkSchema returns a *source.NoPreview if the transaction has changed the schema since it had a state.
func checkSchema(ctx context.Context, conn *database.Conn, start catalogState) error {
	tables, err := conn.QueryTexts(ctx, fmt.Sprintf(selectRedefined, start.lastOID))
	if err != nil {
		return err
	} else if names := slices.Concat(tables...); len(names) > 0 && names[0] != "" {
		return &source.NoPreview{Reason: "it truncates or alters '" + names[0] + "'"}
	} else if len(names) > 0 {
		return &source.NoPreview{Reason: "it drops a table, or another part of the schema"}
	}
	now, err := readCatalogState(ctx, conn)
	if err == nil && (now.writtenNotForTables > start.writtenNotForTables || now.written > start.written && !now.hasTemporaryTables) {
		return &source.NoPreview{Reason: "it changes the schema"}
	}
	return err
}
