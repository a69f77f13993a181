package postgres

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"sync"

	"github.com/jackc/pgx/v5/pgconn"

	"toolctl/loaders/internal/database"
	"toolctl/loaders/source"
)

// maxStatements bounds the cache, since each length of a list in IN (...) makes another text.
const maxStatements = 256

// statementCache saves describing a statement and reading its types each time that it runs. Nothing is kept on the
// server, where a pooler would lose it.
type statementCache struct {
	mutex sync.Mutex
	known map[string]*prepared
}

func cacheKey(zone string, statement source.Statement) string {
	key := append(append(make([]byte, 0, 256), zone...), 0)
	for i, part := range statement.Parts {
		key = append(append(key, part...), 0)
		if i < len(statement.Parameters) {
			key = strconv.AppendUint(key, uint64(literalOID(statement.Parameters[i])), 10)
		}
	}
	return string(key)
}

// findStatement returns one that has run before, with the values to bind to it now, or nil.
func (d *dialect) findStatement(ctx context.Context, conn *database.Conn, statement source.Statement) (*prepared, [][]byte) {
	d.statements.mutex.Lock()
	known := d.statements.known[cacheKey(conn.TimeZone, statement)]
	d.statements.mutex.Unlock()
	if known == nil {
		return nil, nil
	}
	values, err := known.bind(ctx, conn, statement)
	if err != nil { // its types may have changed since
		return nil, nil
	}
	return known, values
}

func (c *statementCache) add(zone string, statement source.Statement, p *prepared) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.known == nil || len(c.known) == maxStatements {
		c.known = map[string]*prepared{}
	}
	c.known[cacheKey(zone, statement)] = p
}

// Repeat leaves out of the setup what the server has reported to be so, and of the reset what the rollback undoes.
func (d *dialect) Repeat(ctx context.Context, conn *database.Conn, statement source.Statement, result *database.Result) (ran bool, err error) {
	known, values := d.findStatement(ctx, conn, statement)
	if known == nil || !isSetUp(conn) {
		return false, nil
	}
	before := []string{
		"BEGIN READ ONLY", "SET LOCAL DateStyle = 'ISO'", "SET LOCAL IntervalStyle = 'postgres'", "SET LOCAL bytea_output = 'hex'", "SET LOCAL extra_float_digits = 3",
	}
	readOnly := false
	ran, err = known.run(ctx, conn, statement, values, before, []string{selectStillReadOnly + ", pg_advisory_unlock_all()", "ROLLBACK"}, result, func(row []any) {
		readOnly = row[0] == "t" && row[1] == "t"
	})
	if !conn.Lost && (err != nil || !ran) {
		_ = conn.CleanUpOrDiscard(ctx, "ROLLBACK; "+reset)
	} else if err == nil && !readOnly {
		err = d.triedToWrite()
	}
	return ran, err
}

// isSetUp goes by the settings that a server, and a pooler too, tells its client of.
func isSetUp(conn *database.Conn) (holds bool) {
	_ = withPgConn(conn, func(pg *pgconn.PgConn) error { // it fails only for a connection that is closed
		reported := pg.ParameterStatus
		holds = reported("client_encoding") == "UTF8" && reported("standard_conforming_strings") == "on"
		return nil
	})
	return holds
}

// run sends the statement with others before and after it, in one round trip, and passes the rows of those after to
// each. The server describes it again on the way. If that fails or differs, as after ALTER TABLE, it counts as not run,
// and must be rolled back.
func (p *prepared) run(ctx context.Context, conn *database.Conn, statement source.Statement, values [][]byte, before, after []string, result *database.Result, each func([]any)) (ran bool, err error) {
	err = do(ctx, conn, func(ctx context.Context, pg *pgconn.PgConn) (err error) {
		pipeline := pg.StartPipeline(ctx)
		defer func() { err = cmp.Or(err, pipeline.Close()) }()
		for _, text := range before {
			pipeline.SendQueryParams(text, nil, nil, nil, nil)
		}
		pipeline.SendPrepare("", p.text, p.declared)
		pipeline.SendQueryPrepared("", values, nil, nil)
		for _, text := range after {
			pipeline.SendQueryParams(text, nil, nil, nil, nil)
		}
		if err := cmp.Or(pipeline.Sync(), readResults(pipeline, len(before), each)); err != nil {
			return err
		}
		reply, err := pipeline.GetResults()
		if described, _ := reply.(*pgconn.StatementDescription); err != nil || !p.hasSameTypes(described) {
			return err
		}
		ran = true
		if reply, err = pipeline.GetResults(); err != nil {
			return err
		}
		if err := p.readResult(ctx, conn, statement, reply.(*pgconn.ResultReader), result); err != nil {
			return err
		}
		return readResults(pipeline, len(after), each)
	})
	return ran, err
}

func readResults(pipeline *pgconn.Pipeline, count int, each func([]any)) error {
	for range count {
		reply, err := pipeline.GetResults()
		if err == nil {
			_, err = readRows(reply.(*pgconn.ResultReader), each)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (p *prepared) hasSameTypes(described *pgconn.StatementDescription) bool {
	sameType := func(a, b pgconn.FieldDescription) bool { return a.DataTypeOID == b.DataTypeOID }
	return slices.Equal(described.ParamOIDs, p.described.ParamOIDs) && slices.EqualFunc(described.Fields, p.described.Fields, sameType)
}
