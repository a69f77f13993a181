package sqlite

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"toolctl/definitions"
	"toolctl/definitions/jsonvalue"
	"toolctl/loaders/internal/database"
)

// applicationID marks a file as toolctl's. In ASCII it reads "tctl".
const applicationID = 0x7463746c

func (d *dialect) FormatVersion(ctx context.Context, conn *database.Conn) (int, error) {
	rows, err := conn.Query(ctx, `SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema)
		FROM pragma_application_id, pragma_user_version`)
	if err != nil {
		return 0, err
	}
	application, version, objects := rows[0][0].(int64), rows[0][1].(int64), rows[0][2].(int64)
	if blank := application == 0 && version == 0 && objects == 0; !blank && application != applicationID {
		return 0, database.Unavailable("Cannot use %s: it is another program's SQLite database. Name a different file in %s.",
			d.Title(), d.config.Setting)
	}
	return int(version), nil
}

func (*dialect) HasTable(ctx context.Context, conn *database.Conn, name string) (bool, error) {
	rows, err := conn.Query(ctx, "SELECT 1 FROM sqlite_schema WHERE type = 'table' AND name = ?", name)
	return len(rows) > 0, err
}

// CreateStatements needs no lock, as BEGIN takes the only one.
func (*dialect) CreateStatements(version int) (prepare, lock, record string) {
	return "PRAGMA journal_mode = WAL", "SELECT 1", fmt.Sprintf("PRAGMA application_id = %d; PRAGMA user_version = %d", applicationID, version)
}

// EraseDeleted writes the file afresh, as old values linger in its free pages and in its log.
func (d *dialect) EraseDeleted(ctx context.Context, conn *database.Conn) error {
	const maxWait = 30 * time.Second
	err := conn.Exec(ctx, "VACUUM")
	for start := time.Now(); err == nil && time.Since(start) < maxWait; database.Sleep(ctx, 50*time.Millisecond) {
		var rows [][]string
		if rows, err = conn.QueryTexts(ctx, "PRAGMA wal_checkpoint(TRUNCATE)"); err == nil && rows[0][0] == "0" {
			return nil
		}
	}
	cause := cmp.Or(err, errors.New("Another program is reading it."))
	return database.Unavailable("The values are deleted, but may linger in the files of %s. %v Run this again.", d.Title(), cause)
}

func (*dialect) TablePrefix() string { return "" }

func (*dialect) Member(object string, field *definitions.Value) database.Operand {
	path := database.SingleQuote("$." + jsonvalue.Encode(field.Name))
	return member{
		operand:  operand{expression: "(" + object + " -> " + path + ")", format: format{kind: kindJSON}, comparedAs: field.Leaf().Type},
		native:   "(" + object + " ->> " + path + ")",
		declared: field.Type,
	}
}
