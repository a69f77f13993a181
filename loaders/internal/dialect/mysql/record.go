package mysql

import (
	"context"
	"fmt"
	"math/big"
	"strings"

	"toolctl/definitions"
	"toolctl/loaders/internal/database"
	"toolctl/loaders/internal/schema"
)

// isConverted reports whether the column's text is converted on its way to UTF-8, which may lose characters.
func (c *codec) isConverted() bool {
	return c.column.Charset != "" && !strings.HasPrefix(c.column.Charset, "utf8") && c.column.Native != "enum" && c.column.Native != "set"
}

func (c *codec) Exact() string {
	switch {
	case c.isConverted():
		return asBytes(c.Quoted)
	case c.As == definitions.TypeAny && c.column.Charset == "":
		// MySQL's JSON may hold what its text cannot say, such as a date. A space then keeps a restored value from matching.
		return fmt.Sprintf("CONCAT(%[1]s, IF(%[1]s = CAST(CONCAT(%[1]s) AS JSON), '', ' '))", c.Quoted)
	}
	return c.Selected()
}

func (*codec) DecodeExact(stored any) any { return stored }

// allowZeroDates lets an undo put back a date such as 0000-00-00, which the server's mode may refuse for a new value.
func allowZeroDates(context.Context) (database.Setting, error) {
	return database.Setting{
		Set:   "SET sql_mode = REGEXP_REPLACE(@@sql_mode, 'NO_ZERO_DATE|NO_ZERO_IN_DATE|TRADITIONAL', 'STRICT_ALL_TABLES')",
		Reset: "SET sql_mode = @toolctl_sql_mode",
	}, nil
}

func (c *codec) EncodeExact(b *database.Builder, exact any) string {
	text := database.DriverText(exact)
	switch {
	case exact == nil:
		return "NULL"
	case c.isConverted():
		return "CONVERT(UNHEX(" + b.Bind(fmt.Sprintf("%x", text)) + ") USING " + b.Quote(c.column.Charset) + ") COLLATE " + b.Quote(c.column.Collation)
	case c.of.bit:
		text = new(big.Int).SetBytes([]byte(text)).String()
	case (c.As == definitions.TypeDate || c.As == definitions.TypeDatetime) && strings.Contains(text, "-00"):
		b.AddSetting(allowZeroDates)
	}
	if expression, ok := c.bind(b, text); ok {
		return expression
	}
	return b.Bind(text) // a decimal of more digits than a cast takes
}

func (*dialect) Caveats(ctx context.Context, conn *database.Conn, table *schema.Table) (schema.Caveats, error) {
	return database.ReadCaveats(ctx, conn, `SELECT table_type = 'VIEW', 0, COALESCE(transactions <> 'YES', 0),
		EXISTS (SELECT 1 FROM information_schema.columns`+whereTable+` AND privileges NOT LIKE '%select%')
		FROM information_schema.tables LEFT JOIN information_schema.engines USING (engine)`+whereTable, table.Schema, table.Name, table.Schema, table.Name)
}

// Cascades finds only those of tables on which the account has some privilege.
func (*dialect) Cascades(ctx context.Context, conn *database.Conn, table *schema.Table) ([]*schema.Cascade, error) {
	return database.ReadCascades(ctx, conn, `
		SELECT k.table_schema, k.table_name, k.constraint_name, k.column_name, k.referenced_column_name,
			COALESCE(r.delete_rule NOT IN ('NO ACTION', 'RESTRICT'), 1), COALESCE(r.update_rule NOT IN ('NO ACTION', 'RESTRICT'), 1), 1
		FROM information_schema.key_column_usage k LEFT JOIN information_schema.referential_constraints r
			ON r.constraint_schema = k.constraint_schema AND r.table_name = k.table_name AND r.constraint_name = k.constraint_name
		WHERE k.referenced_table_schema = ? AND k.referenced_table_name = ?
		ORDER BY 1, 2, 3, k.ordinal_position`, table.Schema, table.Name)
}

// WriteCounter counts the statements that may write, those within a function too.
func (*dialect) WriteCounter() string {
	return `SHOW SESSION STATUS WHERE Variable_name IN ('Com_insert', 'Com_insert_select', 'Com_update', 'Com_update_multi',
		'Com_delete', 'Com_delete_multi', 'Com_replace', 'Com_replace_select')`
}
