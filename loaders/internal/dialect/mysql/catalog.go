package mysql

import (
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"toolctl/definitions"
	"toolctl/loaders/internal/database"
	"toolctl/loaders/internal/schema"
)

// whereTable takes an empty schema for the URL's database.
const whereTable = " WHERE table_schema = COALESCE(NULLIF(?, ''), DATABASE()) AND table_name = ?"

// selectColumns doubles as the table's version, as the server keeps none.
const selectColumns = `SELECT table_schema, table_name, VERSION(), column_name, data_type, column_type, character_maximum_length,
	character_set_name, collation_name, column_key, is_nullable, COALESCE(column_default, 'NULL'), extra, DATABASE()
	FROM information_schema.columns` + whereTable + " ORDER BY ordinal_position"

const selectKeys = `SELECT index_name, column_name, '', '', '', seq_in_index AS position FROM information_schema.statistics` + whereTable + ` AND non_unique = 0
	UNION ALL
	SELECT constraint_name, column_name, referenced_table_schema, referenced_table_name, referenced_column_name, ordinal_position
	FROM information_schema.key_column_usage` + whereTable + ` AND referenced_table_name IS NOT NULL
	ORDER BY position`

func (*dialect) TableNames(ctx context.Context, conn *database.Conn) ([]schema.TableName, error) {
	return database.TableNames(ctx, conn, "SELECT '', table_name FROM information_schema.tables WHERE table_schema = DATABASE() AND table_type <> 'SEQUENCE' ORDER BY 2")
}

func (*dialect) TableVersion(ctx context.Context, conn *database.Conn, table *schema.Table) (string, error) {
	rows, err := conn.QueryTexts(ctx, selectColumns, table.Schema, table.Name)
	return fmt.Sprint(rows), err
}

func (d *dialect) Table(ctx context.Context, conn *database.Conn, name string) (*schema.Table, error) {
	rows, err := conn.QueryTexts(ctx, selectColumns, "", name)
	if schemaName, name, qualified := strings.Cut(name, "."); qualified && len(rows) == 0 && err == nil {
		rows, err = conn.QueryTexts(ctx, selectColumns, schemaName, name)
	}
	if len(rows) == 0 {
		return nil, err
	}
	table := &schema.Table{TableName: schema.TableName{Schema: rows[0][0], Name: rows[0][1]}, Version: fmt.Sprint(rows)}
	if table.Listed = table.Qualified(); table.Schema == rows[0][13] {
		table.Listed = table.Name
	}
	keys, err := conn.QueryTexts(ctx, selectKeys, table.Schema, table.Name, table.Schema, table.Name)
	if err != nil {
		return nil, err
	}
	table.AddKeys(keys)
	maps.DeleteFunc(table.UniqueIndexes, func(_ string, columns []string) bool { return slices.Contains(columns, "") }) // on an expression
	// MariaDB's JSON is LONGTEXT with a check.
	var checks [][]string
	if isMariaDB(table) && slices.ContainsFunc(rows, func(row []string) bool { return row[4] == "longtext" }) {
		checks, err = conn.QueryTexts(ctx, "SELECT check_clause FROM information_schema.check_constraints WHERE constraint_schema = ? AND table_name = ?", table.Schema, table.Name)
	}
	for _, row := range rows {
		column := &schema.Column{Name: row[3], Native: row[4], Charset: row[7], Collation: row[8], Nullable: row[10] == "YES"}
		declared, length, key, initial, extra := row[5], row[6], row[9], row[11], row[12]
		switch {
		case declared == "tinyint(1)":
			column.Native = "boolean"
		case slices.Contains(slices.Concat(checks...), "json_valid("+d.Quote(column.Name)+")"):
			column.Native = "json"
		case column.Native == "char" || column.Native == "varchar":
			column.MaxLength, _ = strconv.Atoi(length)
		case column.Native == "enum":
			column.Choices = enumLabels(declared, column.Charset)
		}
		t := typeNamed(column.Native, conn.TimeZone)
		column.Type, column.Binary = t.As, t.Binary
		column.JSON, column.KeepsKeyOrder = column.Native == "json", column.Native == "json" && isMariaDB(table)
		column.AutoIncrement, column.Generated = strings.Contains(extra, "auto_increment"), strings.Contains(extra, " GENERATED")
		column.HasDefault = initial != "NULL" || column.AutoIncrement
		if isSQL := isMariaDB(table) || strings.Contains(extra, "DEFAULT_GENERATED") || column.Type.IsNumber() || column.Type == definitions.TypeBoolean; initial != "NULL" && isSQL {
			column.Default = initial
		} else if initial != "NULL" { // only MariaDB puts quotes around a default that is text
			column.Default = database.SingleQuote(strings.ReplaceAll(initial, `\`, `\\`))
		}
		column.Indexed = key != ""
		position := slices.Index(table.UniqueIndexes["PRIMARY"], column.Name) + 1
		if key == "PRI" && position == 0 { // a unique index stands in for a missing primary key
			position = len(table.PrimaryKey) + 1
		}
		table.AddColumn(column, position)
	}
	return table, err
}

func isMariaDB(table *schema.Table) bool { return strings.Contains(table.Version, "-MariaDB") }

// enumLabels reads a type such as enum('a','b'). It returns nil if the catalog, which is in utf8mb3, may have put a
// question mark in place of a character.
func enumLabels(declared, charset string) (labels []string) {
	if charset == "utf8mb4" && strings.Contains(declared, "?") {
		return nil
	}
	unescape := strings.NewReplacer(`''`, `'`, `\\`, `\`, `\n`, "\n", `\r`, "\r", `\0`, "\x00")
	for _, found := range regexp.MustCompile(`'((?:[^']|'')*)'`).FindAllStringSubmatch(declared, -1) {
		labels = append(labels, unescape.Replace(found[1]))
	}
	return labels
}
