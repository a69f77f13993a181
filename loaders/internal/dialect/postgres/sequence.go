package postgres

import (
	"context"
	"fmt"
	"toolctl/loaders/internal/database"
	"toolctl/loaders/internal/schema"
)

// selectSequences finds those that a default calls, whether or not the column owns them, and those of identity columns.
const selectSequences = `
	WITH used AS (
		SELECT adnum AS number, refobjid AS id FROM pg_attrdef a JOIN pg_depend ON (classid, objid) = ('pg_attrdef'::regclass, a.oid)
		WHERE adrelid = to_regclass($1) AND refclassid = 'pg_class'::regclass AND pg_get_expr(adbin, adrelid) LIKE 'nextval(%::regclass)'
		UNION
		SELECT refobjsubid, objid FROM pg_depend
		WHERE (classid, refclassid, refobjid, deptype) = ('pg_class'::regclass, 'pg_class'::regclass, to_regclass($1), 'i'))
	SELECT format('%I.%I', nspname, relname), attname, seqincrement, seqmin, seqmax,
		CASE WHEN has_sequence_privilege(seqrelid, 'SELECT, USAGE') THEN pg_sequence_last_value(seqrelid) END,
		(has_sequence_privilege(seqrelid, 'SELECT') AND has_schema_privilege(relnamespace, 'USAGE'))::int,
		(has_sequence_privilege(seqrelid, 'UPDATE') AND has_sequence_privilege(seqrelid, 'SELECT, USAGE'))::int,
		format('SELECT setval(%1$L, %2$s(%3$I)) FROM %4$s HAVING %2$s(%3$I) %5$s (SELECT last_value FROM %1$s)', format('%I.%I', nspname, relname),
			CASE WHEN seqincrement > 0 THEN 'max' ELSE 'min' END, attname, attrelid::regclass, CASE WHEN seqincrement > 0 THEN '>=' ELSE '<=' END),
		seqrelid::int8
	FROM used JOIN pg_sequence ON seqrelid = id JOIN pg_class c ON c.oid = id JOIN pg_namespace n ON n.oid = relnamespace
		JOIN pg_attribute ON (attrelid, attnum) = (to_regclass($1), number)`

func (d *dialect) Sequences(ctx context.Context, conn *database.Conn, table *schema.Table) (sequences []*schema.Sequence, err error) {
	rows, err := conn.Query(ctx, selectSequences, database.QuoteTable(d, table.TableName))
	for _, row := range rows {
		sequence := &schema.Sequence{
			Name: database.DriverText(row[0]), Table: table.TableName, Column: database.DriverText(row[1]),
			Step: row[2].(int64), Min: row[3].(int64), Max: row[4].(int64),
			MayRead: row[6] == int64(1), MayMove: row[7] == int64(1), Repair: database.DriverText(row[8]), OID: row[9].(int64),
		}
		if last, known := row[5].(int64); known {
			sequence.Last = &last
		}
		sequences = append(sequences, sequence)
	}
	return sequences, err
}

func (*dialect) NextNumber(ctx context.Context, conn *database.Conn, s *schema.Sequence) (int64, error) {
	rows, err := conn.Query(ctx, fmt.Sprintf("SELECT nextval(%d)", s.OID))
	if err != nil {
		return 0, err
	}
	return rows[0][0].(int64), nil
}

// MoveSequence goes by the rows that are there, as the one that had the key may have been rolled back to a savepoint.
// It moves by whole steps, since servers that share a table's numbers each take, say, every tenth.
func (d *dialect) MoveSequence(ctx context.Context, conn *database.Conn, s *schema.Sequence, key int64) error {
	furthest, upTo := "max", "<="
	if s.Step < 0 {
		furthest, upTo = "min", ">="
	}
	next := fmt.Sprintf("SELECT last_value::numeric + is_called::int * %d FROM %s", s.Step, s.Name)
	if !s.MayRead { // one that has given no number yet can then only be asked for one
		next = fmt.Sprintf("SELECT coalesce(pg_sequence_last_value(%d), nextval(%[1]d))::numeric + %d", s.OID, s.Step)
	}
	return conn.Exec(ctx, fmt.Sprintf(`SELECT setval(%d, (next + div(used - next, %[2]d) * %[2]d)::int8)
		FROM (SELECT %s(%s) FROM %s WHERE %[4]s %[6]s %d) AS a (used), (%s) AS b (next) WHERE next %[6]s used`,
		s.OID, s.Step, furthest, d.Quote(s.Column), database.QuoteTable(d, s.Table), upTo, key, next))
}
