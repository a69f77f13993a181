package postgres

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/jackc/pgx/v5/pgconn"

	"toolctl/loaders/internal/database"
	"toolctl/loaders/source"
)

func (d *dialect) Execute(ctx context.Context, conn *database.Conn, statement source.Statement, result *database.Result) error {
	if known, values := d.statements.find(statement); known != nil && conn.InTransaction {
		if ran, err := known.run(ctx, conn, values, []string{"SAVEPOINT describe"}, nil, result, nil); ran || conn.Lost {
			return err
		}
		if err := conn.Exec(ctx, "ROLLBACK TO describe"); err != nil {
			return err
		}
	}
	p, err := prepare(ctx, conn, statement)
	if err != nil {
		return err
	}
	oids := slices.Clone(p.described.ParamOIDs)
	for _, field := range p.described.Fields {
		oids = append(oids, field.DataTypeOID)
	}
	if p.types, err = readTypes(ctx, conn, oids); err != nil {
		return err
	}
	values, err := p.bind(statement)
	if err != nil {
		return err
	}
	if statement.IsPlain {
		d.statements.add(statement, p)
	}
	return do(ctx, conn, func(ctx context.Context, pg *pgconn.PgConn) error {
		return p.readResult(pg.ExecParams(ctx, p.text, values, p.described.ParamOIDs, nil, nil), result)
	})
}

func (*dialect) Parse(ctx context.Context, conn *database.Conn, statement source.Statement) error {
	_, err := prepare(ctx, conn, statement)
	return err
}

// prepared is a statement as the server has understood it.
type prepared struct {
	text      string
	declared  []uint32 // the types of its parameters that the server was told
	described *pgconn.StatementDescription
	types     map[uint32]columnType
}

func joinStatement(conn *database.Conn, statement source.Statement) string {
	b := conn.Builder()
	text, _ := database.JoinStatement(statement, func(p source.Parameter) (string, error) { return b.Bind(p.Value), nil })
	return text
}

func prepare(ctx context.Context, conn *database.Conn, statement source.Statement) (*prepared, error) {
	p := &prepared{text: joinStatement(conn, statement)}
	return p, do(ctx, conn, func(ctx context.Context, pg *pgconn.PgConn) (err error) {
		p.declared, p.described, err = describe(ctx, pg, p.text, statement.Parameters)
		return err
	})
}

func (p *prepared) bind(statement source.Statement) (values [][]byte, err error) {
	values = make([][]byte, len(statement.Parameters))
	for i, parameter := range statement.Parameters {
		if values[i], err = bindParameter(parameter, p.types[p.described.ParamOIDs[i]]); err != nil {
			return nil, err
		}
	}
	return values, nil
}

func do(ctx context.Context, conn *database.Conn, statement func(context.Context, *pgconn.PgConn) error) error {
	return conn.Do(ctx, func(ctx context.Context) error {
		return withPgConn(conn.SQL, func(pg *pgconn.PgConn) error { return statement(ctx, pg) })
	})
}

func (p *prepared) readResult(rows *pgconn.ResultReader, result *database.Result) error {
	var names []string
	var decoders []database.Decoder
	for _, field := range rows.FieldDescriptions() {
		names, decoders = append(names, field.Name), append(decoders, new(p.types[field.DataTypeOID]).Decode)
	}
	result.Start(names, decoders)
	tag, err := readRows(rows, result.Add)
	if len(names) == 0 {
		result.Count = tag.RowsAffected()
	}
	return err
}

// ReadOnly always rolls back, since some versions let RESET transaction_read_only and large objects through.
func (d *dialect) ReadOnly(ctx context.Context, conn *database.Conn, _ source.Statement, execute func() error) (err error) {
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
	if err := execute(); err == database.ErrNeedsAutocommit {
		return d.triedToWrite()
	} else if err != nil {
		return err
	}
	rows, err := conn.Query(ctx, selectStillReadOnly)
	if err != nil {
		return err
	}
	wroteNothing, readOnly := rows[0][0] == true, rows[0][1] == true
	if !readOnly || !wroteNothing && !conn.InTransaction { // a transaction may have written before this statement
		return d.triedToWrite()
	}
	return nil
}

const selectStillReadOnly = "SELECT txid_current_if_assigned() IS NULL, current_setting('transaction_read_only')::bool"

func (d *dialect) triedToWrite() error {
	return errors.New("The statement tried to write to " + d.Title() + ", or to end its read-only transaction.")
}
