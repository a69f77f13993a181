package postgres

import (
	"cmp"
	"context"
	"errors"

	"github.com/jackc/pgx/v5/pgconn"

	"toolctl/loaders/internal/database"
	"toolctl/loaders/source"
)

func (d *dialect) Execute(ctx context.Context, conn *database.Conn, statement source.Statement, result *database.Result) error {
	text, described, err := prepare(ctx, conn, statement)
	if err != nil {
		return err
	}
	oids := []int64{}
	for _, oid := range described.ParamOIDs {
		oids = append(oids, int64(oid))
	}
	for _, field := range described.Fields {
		oids = append(oids, int64(field.DataTypeOID))
	}
	types, err := readTypes(ctx, conn, oids)
	if err != nil {
		return err
	}
	values := make([][]byte, len(statement.Parameters))
	for i, parameter := range statement.Parameters {
		if values[i], err = bindParameter(parameter, types[oids[i]]); err != nil {
			return err
		}
	}
	return do(ctx, conn, func(ctx context.Context, pg *pgconn.PgConn) error {
		return readResult(pg.ExecParams(ctx, text, values, described.ParamOIDs, nil, nil), types, result)
	})
}

func (*dialect) Parse(ctx context.Context, conn *database.Conn, statement source.Statement) error {
	_, _, err := prepare(ctx, conn, statement)
	return err
}

func prepare(ctx context.Context, conn *database.Conn, statement source.Statement) (text string, described *pgconn.StatementDescription, err error) {
	b := conn.Builder()
	text, _ = database.JoinStatement(statement, func(p source.Parameter) (string, error) { return b.Bind(p.Value), nil })
	err = do(ctx, conn, func(ctx context.Context, pg *pgconn.PgConn) (err error) {
		described, err = describe(ctx, pg, text, statement.Parameters)
		return err
	})
	return text, described, err
}

func do(ctx context.Context, conn *database.Conn, statement func(context.Context, *pgconn.PgConn) error) error {
	return conn.Do(ctx, func(ctx context.Context) error {
		return withPgConn(conn.SQL, func(pg *pgconn.PgConn) error { return statement(ctx, pg) })
	})
}

func readResult(rows *pgconn.ResultReader, types map[int64]columnType, result *database.Result) error {
	var names []string
	var decoders []database.Decoder
	for _, field := range rows.FieldDescriptions() {
		names, decoders = append(names, field.Name), append(decoders, types[int64(field.DataTypeOID)].Decode)
	}
	result.Start(names, decoders)
	for rows.NextRow() {
		row := make([]any, len(rows.Values()))
		for i, text := range rows.Values() {
			if text != nil {
				row[i] = string(text)
			}
		}
		result.Add(row)
	}
	tag, err := rows.Close()
	if len(names) == 0 {
		result.Count = tag.RowsAffected()
	}
	return err
}

// ReadOnly always rolls back, since some versions let RESET transaction_read_only and large objects through.
func (d *dialect) ReadOnly(ctx context.Context, conn *database.Conn, execute func() error) (err error) {
	begin := "SET TRANSACTION READ ONLY; SELECT" // after its first query, a transaction cannot be set to READ WRITE
	if conn.InTransaction {
		begin = "SAVEPOINT read_only; " + begin
	}
	if err := conn.Exec(ctx, begin); err != nil {
		return err
	}
	if conn.InTransaction { // any other read ends in a rollback
		defer func() { err = cmp.Or(err, conn.CleanUp(ctx, "ROLLBACK TO read_only; RELEASE read_only")) }()
	}
	if err := execute(); err != nil && err != database.ErrNeedsAutocommit {
		return err
	} else if err == nil {
		rows, err := conn.Query(ctx, "SELECT txid_current_if_assigned() IS NULL, current_setting('transaction_read_only')::bool")
		if err != nil || rows[0][1] == true && (rows[0][0] == true || conn.InTransaction) {
			return err
		}
	}
	return errors.New("The statement tried to write to " + d.Title() + ", or to end its read-only transaction.")
}
