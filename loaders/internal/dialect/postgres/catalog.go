package postgres

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"toolctl/definitions"
	"toolctl/loaders/internal/database"
	"toolctl/loaders/internal/schema"
)

// The statements that describe a table each read one table of the catalog, and are joined here. A new connection would
// take several times as long to plan one statement that joined them.
const (
	selectTable = `SELECT oid, relnamespace::regnamespace, relname, relkind, relhasrules, relhastriggers, relhassubclass, pg_table_is_visible(oid), relispartition
		FROM pg_class WHERE oid = to_regclass($1)::oid`
	selectColumns = `SELECT attnum, attname, atttypid, atttypmod, attnotnull, attgenerated, attidentity, atthasdef, attisdropped, format_type(atttypid, -1)
		FROM pg_attribute WHERE attrelid = to_regclass($1)::oid`
	selectIndexes = `SELECT indexrelid::regclass, indkey, indnkeyatts, indisprimary, indisunique, indisvalid, indpred, indexprs
		FROM pg_index WHERE indrelid = to_regclass($1)::oid`

	// The others are only for a table that needs them. A foreign key works by triggers, and altering an enum gives it a new xmin.
	selectForeignOIDs = `SELECT oid FROM pg_constraint WHERE conrelid = to_regclass($1)::oid AND contype = 'f'`
	selectNotValid    = `SELECT conkey[1] FROM pg_constraint WHERE conrelid = to_regclass($1)::oid AND contype = 'n' AND NOT convalidated`
	selectRules       = `SELECT oid FROM pg_rewrite WHERE ev_class = to_regclass($1)::oid AND ev_type = '3' AND is_instead`
	selectTypes       = `SELECT oid, typnotnull, typdefault IS NOT NULL, (SELECT sum(xmin::text::int8) FROM pg_enum) FROM pg_type
		WHERE oid = ANY (ARRAY(SELECT atttypid FROM pg_attribute WHERE attrelid = to_regclass($1)::oid))`
)

// selectForeignKeys leaves out the copies of a key that the server makes for each partition of its target.
const selectForeignKeys = `
	SELECT conname, (SELECT attname FROM pg_attribute WHERE (attrelid, attnum) = (conrelid, k.number)),
		(SELECT nspname FROM pg_namespace WHERE oid = (SELECT relnamespace FROM pg_class WHERE oid = confrelid)), (SELECT relname FROM pg_class WHERE oid = confrelid),
		(SELECT attname FROM pg_attribute WHERE (attrelid, attnum) = (confrelid, k.target)), k.position
	FROM pg_constraint c CROSS JOIN unnest(conkey, confkey) WITH ORDINALITY k (number, target, position)
	WHERE conrelid = $1::oid AND contype = 'f' AND conrelid IS DISTINCT FROM (SELECT conrelid FROM pg_constraint WHERE oid = c.conparentid)
	ORDER BY 6, 1`

func (*dialect) TableNames(ctx context.Context, conn *database.Conn) ([]schema.TableName, error) {
	return database.TableNames(ctx, conn, `SELECT CASE WHEN pg_table_is_visible(c.oid) THEN '' ELSE nspname END, relname
		FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
		WHERE c.relkind IN ('r', 'p', 'v', 'm', 'f') AND nspname NOT IN ('pg_catalog', 'information_schema') AND relpersistence <> 't' ORDER BY 1, 2`)
}

// catalogRows are the rows that the catalog has on a table. They double as its version.
type catalogRows struct {
	table                                       []string // nil if there is none
	columns, indexes, foreignKeys, rules, types [][]string
	mayHoldNull                                 []string // the numbers of the columns whose NOT NULL is NOT VALID
}

func readCatalog(ctx context.Context, conn *database.Conn, quoted string) (rows catalogRows, err error) {
	found, err := queryAll(ctx, conn, quoted, selectTable, selectColumns, selectIndexes)
	if err != nil || len(found[0]) == 0 || !strings.Contains("rpvmf", found[0][0][3]) {
		return rows, err
	}
	rows = catalogRows{table: found[0][0], indexes: found[2]}
	rows.columns = slices.DeleteFunc(found[1], func(row []string) bool { return number(row[0]) < 0 || row[8] == "t" })
	slices.SortFunc(rows.columns, func(a, b []string) int { return number(a[0]) - number(b[0]) })

	partitioned, hasRules, hasTriggers := rows.table[3] == "p", rows.table[4] == "t", rows.table[5] == "t"
	hasOwnTypes := slices.ContainsFunc(rows.columns, func(row []string) bool { return commonType(oid(row[2])) == "" })
	read := func(needed bool, query string) [][]string {
		if !needed || err != nil {
			return nil
		}
		if found, err = queryAll(ctx, conn, quoted, query); err != nil {
			return nil
		}
		return found[0]
	}
	rows.foreignKeys, rows.rules, rows.types = read(hasTriggers || partitioned, selectForeignOIDs), read(hasRules, selectRules), read(hasOwnTypes, selectTypes)
	rows.mayHoldNull = slices.Concat(read(serverVersion(conn) >= 18, selectNotValid)...)
	return rows, err
}

func serverVersion(conn *database.Conn) (major int) {
	_ = withPgConn(conn, func(pg *pgconn.PgConn) error {
		_, err := fmt.Sscanf(pg.ParameterStatus("server_version"), "%d", &major)
		return err
	})
	return major
}

func number(text string) int {
	n, _ := strconv.Atoi(text)
	return n
}

func oid(text string) uint32 {
	n, _ := strconv.ParseUint(text, 10, 32)
	return uint32(n)
}

func (d *dialect) TableVersion(ctx context.Context, conn *database.Conn, table *schema.Table) (string, error) {
	rows, err := readCatalog(ctx, conn, database.QuoteTable(d, table.TableName))
	return fmt.Sprint(rows), err
}

// Table takes the name as it is, and then each dot in it as the end of a schema's name.
func (d *dialect) Table(ctx context.Context, conn *database.Conn, name string) (*schema.Table, error) {
	candidates := []schema.TableName{{Name: name}}
	for i := 1; i < len(name)-1; i++ {
		if name[i] == '.' {
			candidates = append(candidates, schema.TableName{Schema: name[:i], Name: name[i+1:]})
		}
	}
	for _, candidate := range candidates {
		rows, err := readCatalog(ctx, conn, database.QuoteTable(d, candidate))
		if err != nil {
			return nil, err
		}
		if len(rows.columns) > 0 && rows.table[2] == candidate.Name { // the server cuts a long name short
			return rows.describe(ctx, conn)
		}
	}
	return nil, nil
}

func (r catalogRows) describe(ctx context.Context, conn *database.Conn) (*schema.Table, error) {
	namespace := r.table[1]
	if strings.HasPrefix(namespace, `"`) {
		namespace = strings.ReplaceAll(namespace[1:len(namespace)-1], `""`, `"`)
	}
	table := &schema.Table{TableName: schema.TableName{Schema: namespace, Name: r.table[2]}, Version: fmt.Sprint(r), InsertRules: len(r.rules) > 0, Partition: r.table[8] == "t"}
	if table.Listed, table.Inherited = table.Qualified(), r.table[3] == "r" && r.table[6] == "t"; r.table[7] == "t" {
		table.Listed = table.Name
	}
	oids, names := make([]uint32, len(r.columns)), map[string]string{}
	for i, row := range r.columns {
		oids[i], names[row[0]] = oid(row[2]), row[1]
	}
	types, err := readTypes(ctx, conn, oids)
	if err != nil {
		return nil, err
	}
	for i, row := range r.columns {
		table.AddColumn(r.column(row, types[oids[i]]), 0)
	}
	var keys [][]string
	if len(r.foreignKeys) > 0 {
		keys, err = conn.QueryTexts(ctx, selectForeignKeys, r.table[0])
	}
	table.AddKeys(keys)
	for _, index := range r.indexes {
		columns := strings.Fields(index[1])[:number(index[2])]
		for i, position := range columns {
			columns[i] = names[position]
		}
		if index[3] == "t" {
			table.PrimaryKey = columns
		}
		if unique, valid, whole := index[4] == "t", index[5] == "t", index[6]+index[7] == ""; unique && valid && whole {
			table.UniqueIndexes[index[0]] = columns
		}
	}
	return table, err
}

func (r catalogRows) column(row []string, t columnType) *schema.Column {
	modifier, notNull, generated, identity, hasDefault := number(row[3]), row[4] == "t", row[5] != "", row[6], row[7] == "t"
	notNull = notNull && !slices.Contains(r.mayHoldNull, row[0])
	if i := slices.IndexFunc(r.types, func(own []string) bool { return own[0] == row[2] }); i >= 0 { // a domain may add NOT NULL or a default
		notNull, hasDefault = notNull || r.types[i][1] == "t", hasDefault || r.types[i][2] == "t"
	}
	column := &schema.Column{
		Name: row[1], Type: t.As, Native: t.base, Cast: row[9], Array: t.array, Binary: t.Binary && !t.array,
		Nullable: !notNull, Generated: generated || identity == "a", HasDefault: hasDefault || identity != "", AutoIncrement: identity != "",
	}
	column.JSON, column.KeepsKeyOrder = t.As == definitions.TypeAny && !t.array, t.base == "json" && !t.array
	const header = 4 // what a type's modifier adds to its length
	if t.array {
		column.Type = definitions.TypeAny // its items may be null, or arrays
	} else if t.base == "varchar" || t.base == "bpchar" {
		column.MaxLength = max(modifier, int(t.modifier), header) - header
	} else {
		column.Choices = t.labels
	}
	return column
}
