package mysql

import (
	"cmp"
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"slices"
	"strings"

	"toolctl/definitions"
	"toolctl/definitions/jsonvalue"
	"toolctl/definitions/sqltext"
	"toolctl/loaders/internal/database"
	"toolctl/loaders/internal/dialect/server"
	"toolctl/loaders/source"
)

func (d *dialect) Execute(ctx context.Context, conn *database.Conn, statement source.Statement, result *database.Result) error {
	b := conn.Builder()
	text, err := database.JoinStatement(statement, func(p source.Parameter) (string, error) { return d.bindParameter(ctx, b, p) })
	if err != nil {
		return err
	}
	run := func() error {
		zone, done := d.ZoneWhileReading(conn)
		defer done()
		decoder := func(column *sql.ColumnType) database.Decoder {
			switch t := typeNamed(column.DatabaseTypeName(), zone.Name); {
			case t.Zoned:
				return zone.AsUTC(ctx, typeNamed("datetime", zone.Name).Decode)
			case t.As == definitions.TypeDatetime && slices.Contains(statement.Instants, column.Name()):
				return zone.WithOffset(ctx, t.Decode)
			default:
				return t.Decode
			}
		}
		return result.Run(ctx, b, text, decoder, "SELECT ROW_COUNT()")
	}
	mayCommit := sqltext.WhyNotAtomic(text, definitions.MySQL)
	switch {
	case !conn.InTransaction:
		return run()
	case mayCommit != "" && conn.Atomic:
		return &source.NotAtomic{Reason: mayCommit}
	case !statement.Modifies && !statement.IsQuery && conn.Atomic: // ReadOnly could only undo it, in silence
		return errors.New("The statement tried to write to " + d.Title() + ", in a tool that does not modify.")
	case mayCommit == "":
		if err := conn.CheckRollsBack(ctx, sqltext.WriteTargets(text)...); err != nil {
			return err
		}
		return run()
	}
	// Any other statement may commit, as DDL does and a procedure can. A savepoint is gone if it did.
	if err := cmp.Or(conn.LiftLockLimit(ctx), conn.Exec(ctx, "SAVEPOINT uncommitted")); err != nil {
		return err
	}
	committed := conn.MayHaveCommitted
	conn.MayHaveCommitted = true
	err = run()
	if conn.CleanUp(ctx, "RELEASE SAVEPOINT uncommitted") != nil {
		return err
	}
	conn.MayHaveCommitted = committed
	return cmp.Or(err, ctx.Err())
}

// ReadOnly starts an XA transaction, since DDL or a COMMIT in a procedure would end one of the usual kind. Only its
// name can end this one. A transaction that has begun cannot be made read-only, so there it undoes the statement.
func (*dialect) ReadOnly(ctx context.Context, conn *database.Conn, statement source.Statement, execute func() error) error {
	if conn.InTransaction {
		if err := conn.Exec(ctx, "SAVEPOINT read_only"); err != nil {
			return err
		}
		return cmp.Or(execute(), conn.CleanUp(ctx, "ROLLBACK TO read_only"))
	}
	if statement.LeavesNoSessionState { // which can call only functions, and those cannot end a transaction
		if err := conn.Exec(ctx, "START TRANSACTION READ ONLY"); err != nil {
			conn.Discard()
			return err
		}
		return cmp.Or(execute(), conn.CleanUpOrDiscard(ctx, "ROLLBACK"))
	}
	if err := conn.Exec(ctx, "SET SESSION TRANSACTION READ ONLY"); err != nil {
		return err
	}
	err := conn.Do(ctx, func(ctx context.Context) error {
		const notSupported = 1235 // as on a Galera cluster
		_, err := conn.SQL.ExecContext(ctx, "XA START '"+rand.Text()+"'")
		if serverError(err).Number == notSupported {
			_, err = conn.SQL.ExecContext(ctx, "START TRANSACTION READ ONLY")
		}
		return err
	})
	if err != nil {
		return err
	}
	return execute()
}

func (*dialect) Parse(ctx context.Context, conn *database.Conn, statement source.Statement) error {
	return conn.Do(ctx, func(ctx context.Context) error {
		const cannotBePrepared = 1295
		prepared, err := conn.SQL.PrepareContext(ctx, strings.Join(statement.Parts, " ? "))
		if err == nil {
			return prepared.Close()
		} else if serverError(err).Number == cannotBePrepared {
			return nil
		}
		return err
	})
}

func (d *dialect) bindParameter(ctx context.Context, b *database.Builder, p source.Parameter) (string, error) {
	t := columnType{Type: server.Type{As: database.BoundType(p)}}
	if p.Value == nil || t.As == definitions.TypeBoolean {
		return b.Bind(p.Value), nil
	}
	if instant, ok := database.Instant(p); ok {
		return d.bindDatetime(ctx, b, p.Name, instant)
	}
	expression, ok := t.bind(b, jsonvalue.AsText(p.Value))
	if !ok {
		return "", t.Unfit("")
	}
	return expression, nil
}
