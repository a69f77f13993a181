package sqlite

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"toolctl/definitions"
	"toolctl/loaders/internal/database"
	"toolctl/loaders/internal/schema"
	"toolctl/loaders/source"
)

// TableNames leaves out the tables in which a virtual table keeps its data.
func (*dialect) TableNames(ctx context.Context, conn *database.Conn) ([]schema.TableName, error) {
	return database.TableNames(ctx, conn, `SELECT '', name FROM pragma_table_list
		WHERE schema = 'main' AND type != 'shadow' AND name NOT GLOB 'sqlite_*' ORDER BY name`)
}

func (*dialect) TableVersion(ctx context.Context, conn *database.Conn, _ *schema.Table) (string, error) {
	rows, err := conn.QueryTexts(ctx, "PRAGMA schema_version")
	if err != nil {
		return "", err
	}
	return rows[0][0], nil
}

func (*dialect) Table(ctx context.Context, conn *database.Conn, name string) (*schema.Table, error) {
	// A primary key that has no index of its own is the rowid, which SQLite assigns. In `hidden`, 1 marks the
	// internals of a virtual table, and more a generated column.
	rows, err := conn.QueryTexts(ctx, `
		SELECT t.name, schema_version, c.name, c.type, c.pk, NOT c."notnull", c.hidden > 1,
			upper(coalesce(c.dflt_value, 'NULL')) != 'NULL'
				OR c.pk > 0 AND NOT EXISTS (SELECT 1 FROM pragma_index_list(t.name) WHERE origin = 'pk'),
			EXISTS (SELECT 1 FROM pragma_index_list(t.name) AS i, pragma_index_info(i.name) AS x WHERE NOT i.partial AND x.seqno = 0 AND x.cid = c.cid),
			t.type != 'view' AND NOT t.wr, t.strict, c.hidden = 2, c.dflt_value
		FROM pragma_table_list(?) AS t, pragma_table_xinfo(t.name) AS c, pragma_schema_version
		WHERE t.schema = 'main' AND c.hidden != 1
		ORDER BY c.cid`, name)
	if len(rows) == 0 {
		return nil, err
	}
	table := &schema.Table{TableName: schema.TableName{Name: rows[0][0]}, Listed: rows[0][0], Version: rows[0][1]}
	hasRowID := rows[0][9] == "1"
	for _, row := range rows {
		if row[10] == "1" && strings.EqualFold(row[3], "ANY") { // in a strict table, that converts nothing
			row[3] = ""
		}
		column, _ := parseDeclaration(row[3])
		column.Name, column.Nullable, column.Generated, column.HasDefault, column.Indexed = row[2], row[5] == "1", row[6] == "1", row[7] == "1", row[8] == "1"
		position, _ := strconv.Atoi(row[4])
		if column.Virtual = row[11] == "1"; !strings.EqualFold(row[12], "NULL") {
			column.Default = row[12]
		}
		table.AddColumn(column, position)
		hasRowID = hasRowID && !strings.EqualFold(column.Name, "rowid")
	}
	if hasRowID {
		table.RowID = &schema.Column{Name: source.RowIDColumn, Type: definitions.TypeInteger, Native: "INTEGER", HasDefault: true}
	}
	keys, err := conn.QueryTexts(ctx, selectKeys, table.Name)
	table.AddKeys(keys)
	for _, foreign := range table.ForeignKeys {
		foreign.Cascades = slices.ContainsFunc(keys, func(row []string) bool { return row[0] == foreign.Name && row[6] == "1" })
	}
	return table, err
}

// selectKeys gives each name as it was declared: a foreign key may use another case, or leave its target columns out.
const selectKeys = `
	SELECT i.name, c.name, '', '', '', c.seqno AS position, 0 FROM pragma_index_list(?1) AS i, pragma_index_info(i.name) AS c
	WHERE i."unique" AND NOT i.partial AND NOT EXISTS (SELECT 1 FROM pragma_index_info(i.name) WHERE name IS NULL)
	UNION ALL
	SELECT k.id, k."from", '', t.name,
		(SELECT name FROM pragma_table_info(t.name) WHERE name = k."to" COLLATE NOCASE OR k."to" IS NULL AND pk = k.seq + 1), k.seq,
		k.on_delete NOT IN ('NO ACTION', 'RESTRICT')
	FROM pragma_foreign_key_list(?1) AS k, pragma_table_list(k."table") AS t
	ORDER BY position`

// parseDeclaration returns what a declared type, such as NUMERIC(10,2), says of a column.
func parseDeclaration(declared string) (*schema.Column, format) {
	name, arguments, sized := strings.Cut(strings.ToUpper(declared), "(")
	arguments, _, _ = strings.Cut(arguments, ")")
	size, scale, _ := strings.Cut(strings.ReplaceAll(arguments, " ", ""), ",")
	column, f := &schema.Column{Native: declared}, format{scale: database.AnyScale}
	column.Type, f.kind = valueType(strings.TrimSpace(name))
	column.Binary, column.JSON, column.KeepsKeyOrder = f.kind == kindBinary, f.kind == kindJSON, f.kind == kindJSON
	if strings.Contains(name, "CHAR") {
		column.MaxLength, _ = strconv.Atoi(size)
	}
	if sized {
		f.scale, _ = strconv.Atoi(scale)
	}
	return column, f
}

// valueType knows the usual names, and otherwise goes by parts of the name, as SQLite does.
func valueType(name string) (definitions.Type, kind) {
	has := func(part string) bool { return strings.Contains(name, part) }
	first, _, _ := strings.Cut(name, " ")
	switch first {
	case "BOOLEAN", "BOOL":
		return definitions.TypeBoolean, kindBoolean
	case "DATETIME", "TIMESTAMP", "TIMESTAMPTZ":
		return definitions.TypeDatetime, kindDatetime
	case "DATE":
		return definitions.TypeDate, kindDate
	case "NUMERIC", "DECIMAL":
		return definitions.TypeDecimal, kindDecimal
	case "JSON", "JSONB":
		return definitions.TypeAny, kindJSON
	case "UUID", "TIME", "STRING":
		return definitions.TypeString, kindPlain
	case "POINT", "INTERVAL":
		return definitions.TypeAny, kindPlain
	}
	switch {
	case has("INT"):
		return definitions.TypeInteger, kindPlain
	case has("CHAR"):
		return definitions.TypeString, kindPlain
	case has("TEXT"), has("CLOB"):
		return definitions.TypeText, kindPlain
	case has("BLOB"), has("BINARY"):
		return definitions.TypeString, kindBinary
	case has("REAL"), has("FLOA"), has("DOUB"):
		return definitions.TypeFloat, kindPlain
	}
	return definitions.TypeAny, kindPlain
}
