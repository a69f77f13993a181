package postgres

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/jackc/pgx/v5/pgconn"

	"toolctl/definitions"
	"toolctl/loaders/internal/database"
	"toolctl/loaders/internal/dialect/server"
	"toolctl/loaders/source"
)

func (d *dialect) Execute(ctx context.Context, conn *database.Conn, statement source.Statement, result *database.Result) error {
	if statement.Modifies && !conn.InTransaction { // so setup does not hold. A pooler keeps this setting for each client.
		if err := conn.Exec(ctx, "SET DateStyle = 'ISO'"); err != nil {
			return err
		}
	}
	if known, values := d.findStatement(ctx, conn, statement); known != nil && conn.InTransaction {
		if conn.Repeated[known.text] { // its tables are locked, so it needs no savepoint to be described again
			if ran, err := known.run(ctx, conn, statement, values, nil, nil, result, nil); ran || err != nil {
				return err
			}
			return errors.New("The types of the statement's columns have changed within its transaction.")
		}
		if ran, err := known.run(ctx, conn, statement, values, []string{"SAVEPOINT describe"}, nil, result, nil); ran || conn.Lost {
			if err == nil && len(conn.Repeated) < maxStatements {
				conn.Repeated[known.text] = true
			}
			return err
		}
		if err := conn.Exec(ctx, "ROLLBACK TO describe"); err != nil {
			return err
		}
	}
	p, err := d.prepare(ctx, conn, statement)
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
	values, err := p.bind(ctx, conn, statement)
	if err != nil {
		return err
	}
	if statement.LeavesNoSessionState {
		d.statements.add(conn.TimeZone, statement, p)
	}
	return do(ctx, conn, func(ctx context.Context, pg *pgconn.PgConn) error {
		return p.readResult(ctx, conn, statement, pg.ExecParams(ctx, p.text, values, p.described.ParamOIDs, nil, nil), result)
	})
}

func (d *dialect) Parse(ctx context.Context, conn *database.Conn, statement source.Statement) error {
	_, err := d.prepare(ctx, conn, statement)
	return err
}

// prepared is a statement as the server has understood it.
type prepared struct {
	server    *server.Server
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

func (d *dialect) prepare(ctx context.Context, conn *database.Conn, statement source.Statement) (*prepared, error) {
	p := &prepared{server: &d.Server, text: joinStatement(conn, statement)}
	return p, do(ctx, conn, func(ctx context.Context, pg *pgconn.PgConn) (err error) {
		p.declared, p.described, err = describe(ctx, pg, p.text, statement.Parameters)
		return err
	})
}

func (p *prepared) bind(ctx context.Context, conn *database.Conn, statement source.Statement) (values [][]byte, err error) {
	zone := p.server.Zone(conn)
	values = make([][]byte, len(statement.Parameters))
	for i, parameter := range statement.Parameters {
		if values[i], err = bindParameter(ctx, zone, parameter, p.types[p.described.ParamOIDs[i]]); err != nil {
			return nil, err
		}
	}
	return values, nil
}

func do(ctx context.Context, conn *database.Conn, statement func(context.Context, *pgconn.PgConn) error) error {
	return conn.Do(ctx, func(ctx context.Context) error {
		return withPgConn(conn, func(pg *pgconn.PgConn) error { return statement(ctx, pg) })
	})
}

func (p *prepared) readResult(ctx context.Context, conn *database.Conn, statement source.Statement, rows *pgconn.ResultReader, result *database.Result) error {
	zone, done := p.server.ZoneWhileReading(conn)
	defer done()
	var names []string
	var decoders []database.Decoder
	for _, field := range rows.FieldDescriptions() {
		t := p.types[field.DataTypeOID]
		decode := t.Decode
		if t.As == definitions.TypeDatetime && slices.Contains(statement.Instants, field.Name) {
			decode = zone.WithOffset(ctx, decode)
		}
		names, decoders = append(names, field.Name), append(decoders, decode)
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
