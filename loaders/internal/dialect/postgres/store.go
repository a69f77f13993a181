package postgres

import (
	"context"
	"fmt"

	"toolctl/definitions"
	"toolctl/definitions/jsonvalue"
	"toolctl/loaders/internal/compare"
	"toolctl/loaders/internal/database"
	"toolctl/loaders/source"
)

// EraseDeleted leaves that to the server's own vacuum.
func (*dialect) EraseDeleted(context.Context, *database.Conn) error { return nil }

func (*dialect) TablePrefix() string { return "toolctl_" }

// HasTable does not use to_regclass, whose cache may miss a table that was made while this transaction waited.
func (*dialect) HasTable(ctx context.Context, conn *database.Conn, name string) (bool, error) {
	rows, err := conn.Query(ctx, `SELECT 1 FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
		WHERE c.relname = $1 AND n.nspname = ANY (current_schemas(false))`, name)
	return len(rows) > 0, err
}

func (d *dialect) FormatVersion(ctx context.Context, conn *database.Conn) (int, error) {
	if exists, err := d.HasTable(ctx, conn, "toolctl_format"); !exists {
		return 0, err
	}
	rows, err := conn.Query(ctx, "SELECT max(version) FROM toolctl_format")
	if err != nil {
		return 0, err
	}
	version, _ := rows[0][0].(int64)
	return int(version), nil
}

// CreateStatements takes the advisory lock whose number reads "tctl" in ASCII.
func (*dialect) CreateStatements(version int) (prepare, lock, record string) {
	return "SELECT", "SELECT pg_advisory_xact_lock(1952674924)", fmt.Sprintf("CREATE TABLE toolctl_format AS SELECT %d AS version", version)
}

func (*dialect) Member(object string, field *definitions.Value) database.Operand {
	return member{field: field, json: "NULLIF(" + asJSONB(object) + " -> " + database.SingleQuote(field.Name) + ", 'null')"}
}

// member is a member of a JSON object.
type member struct {
	field *definitions.Value
	json  string
}

func (m member) comparedInMemory() bool {
	declared := m.field.Type
	return !compare.IsPlainText(declared) && !declared.IsNumber() && declared != definitions.TypeBoolean
}

func (m member) Text() string { return "(" + m.json + " #>> '{}')" }

func (m member) SortKey() string {
	switch {
	case m.comparedInMemory():
		return ""
	case compare.IsPlainText(m.field.Type):
		return m.Text() + ` COLLATE "C"`
	}
	return m.json
}

// Aggregate is left to toolctl, as what is stored need not be of the type that is declared today.
func (member) Aggregate(source.Function) (string, database.Decoder) { return "", nil }

func (m member) Equals(b *database.Builder, value any) string {
	if value == nil {
		return m.json + " IS NULL"
	}
	return m.json + " = " + asJSONB(b.Bind(jsonvalue.Encode(value)))
}

func (m member) Compare(b *database.Builder, operator source.Operator, value any) string {
	bound := asJSONB(b.Bind(jsonvalue.Encode(value)))
	if compare.IsPlainText(m.field.Type) {
		bound = "(" + bound + " #>> '{}')"
	}
	return m.SortKey() + " " + compare.Symbol(operator) + " " + bound
}

func (m member) Contains(b *database.Builder, part string, atStart bool) string {
	return b.Contains(b, m.Text(), recodeNUL(part), atStart)
}
