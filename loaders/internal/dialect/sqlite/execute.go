package sqlite

import (
	"cmp"
	"context"
	"database/sql"
	"strings"
	"time"

	"modernc.org/sqlite"
	codes "modernc.org/sqlite/lib"

	"toolctl/definitions"
	"toolctl/definitions/jsonvalue"
	"toolctl/definitions/sqltext"
	"toolctl/loaders/internal/database"
	"toolctl/loaders/source"
)

func (d *dialect) Execute(ctx context.Context, conn *database.Conn, statement source.Statement, result *database.Result) error {
	// Within a transaction, some pragmas would fail and others do nothing.
	keyword := sqltext.FirstKeyword(statement.Parts[0], definitions.SQLite)
	if conn.InTransaction && statement.Modifies && (keyword == "VACUUM" || keyword == "PRAGMA") {
		return database.ErrNeedsAutocommit
	}
	if why := sqltext.WhyNotAtomic(statement.Parts[0], definitions.SQLite); why != "" && statement.Modifies && conn.Atomic {
		return &source.NotAtomic{Reason: why}
	}
	b := conn.Builder()
	text, err := database.JoinStatement(statement, func(p source.Parameter) (string, error) {
		if instant, ok := database.Instant(p); ok {
			value, err := d.bindTime(ctx, conn, statement, b.Bound(), instant)
			return b.Bind(value), err
		}
		value, err := bindParameter(p)
		return b.Bind(value), err
	})
	if err != nil {
		return err
	}
	before, err := conn.QueryTexts(ctx, "SELECT total_changes()")
	if err != nil {
		return err
	}
	decoder := func(column *sql.ColumnType) database.Decoder {
		return newDecoder(context.WithoutCancel(ctx), conn, column)
	}
	// After a statement of another kind, changes() would still count the connection's last write.
	run := func() error {
		return result.Run(ctx, b, text, decoder, "SELECT min(changes(), total_changes() - "+before[0][0]+")")
	}
	if keyword == "DROP" {
		return d.refuseCascade(ctx, conn, run)
	}
	return run()
}

// ReadOnly needs more than query_only, which lets ATTACH make a file. The savepoint is a transaction, in which
// VACUUM INTO and a change of the journal mode fail.
func (*dialect) ReadOnly(ctx context.Context, conn *database.Conn, _ source.Statement, execute func() error) error {
	attachable, err := sqlite.Limit(conn.SQL, codes.SQLITE_LIMIT_ATTACHED, 0)
	if err != nil {
		return err
	}
	defer func() { _, _ = sqlite.Limit(conn.SQL, codes.SQLITE_LIMIT_ATTACHED, attachable) }()
	if err := conn.Exec(ctx, "PRAGMA query_only = 1; SAVEPOINT read_only"); err != nil {
		conn.Discard()
		return err
	}
	return cmp.Or(execute(), conn.CleanUpOrDiscard(ctx, "PRAGMA query_only = 0; ROLLBACK TO read_only; RELEASE read_only"))
}

func (*dialect) Parse(ctx context.Context, conn *database.Conn, statement source.Statement) error {
	text := strings.Join(statement.Parts, " NULL ")
	if sqltext.FirstKeyword(text, definitions.SQLite) != "EXPLAIN" {
		text = "EXPLAIN " + text
	}
	_, err := conn.Query(ctx, text)
	return err
}

func bindParameter(p source.Parameter) (any, error) {
	if p.Value == nil {
		return nil, nil
	}
	text := jsonvalue.AsText(p.Value)
	switch as := database.BoundType(p); as {
	case definitions.TypeBoolean:
		return p.Value, nil
	case definitions.TypeInteger, definitions.TypeFloat:
		number, err := storedNumber("", as, text)
		if whole, ok := number.(int64); ok && as == definitions.TypeFloat {
			return float64(whole), nil
		}
		return number, err
	case definitions.TypeDecimal:
		// As text it would be greater than any computed number.
		if number, exact := parseNumber(text); exact {
			return number, nil
		}
	}
	return text, nil
}

func newDecoder(ctx context.Context, conn *database.Conn, column *sql.ColumnType) database.Decoder {
	_, format := parseDeclaration(column.DatabaseTypeName())
	return func(stored any) any {
		if blob, ok := stored.([]byte); ok && format.kind == kindJSON { // only SQLite can read its JSONB
			_ = conn.SQL.QueryRowContext(ctx, "SELECT "+jsonText("?1"), blob).Scan(&stored)
		}
		// The driver parses the text of date and time columns itself.
		if instant, ok := stored.(time.Time); ok {
			if _, offset := instant.Zone(); offset != 0 {
				return format.decode(instant.Format(time.RFC3339Nano))
			}
			stored = instant.Format(database.DatetimeLayout)
		}
		return format.decode(stored)
	}
}
