package mysql

import (
	"context"
	"errors"
	"fmt"
	"math/big"
	"strings"

	"toolctl/definitions"
	"toolctl/loaders/internal/database"
	"toolctl/loaders/internal/schema"
	"toolctl/loaders/source"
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
	case c.column.AutoIncrement && text == "0":
		b.AddSetting(keepZeroKeys)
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

// Caveats tries to select every column, as the catalog shows only those that the account has some right to.
func (d *dialect) Caveats(ctx context.Context, conn *database.Conn, table *schema.Table) (schema.Caveats, error) {
	caveats, err := database.ReadCaveats(ctx, conn, `SELECT table_type = 'VIEW', 0, COALESCE(transactions <> 'YES', 0), 0
		FROM information_schema.tables LEFT JOIN information_schema.engines USING (engine)`+whereTable, table.Schema, table.Name)
	if err == nil {
		_, err = conn.Query(ctx, "SELECT * FROM "+database.QuoteTable(d, table.TableName)+" WHERE "+database.Never)
	}
	if _, caveats.Unreadable = errors.AsType[*source.Denied](err); caveats.Unreadable {
		return caveats, nil
	}
	return caveats, err
}

// Referrers finds only those of tables on which the account has some privilege.
func (*dialect) Referrers(ctx context.Context, conn *database.Conn, table *schema.Table) ([]*schema.Referrer, error) {
	return database.ReadReferrers(ctx, conn, `
		SELECT k.table_schema, k.table_name, k.constraint_name, k.column_name, k.referenced_column_name,
			COALESCE(r.delete_rule NOT IN ('NO ACTION', 'RESTRICT'), 1), COALESCE(r.update_rule NOT IN ('NO ACTION', 'RESTRICT'), 1),
			COALESCE(r.delete_rule = 'CASCADE', 1), 1
		FROM information_schema.key_column_usage k LEFT JOIN information_schema.referential_constraints r
			ON r.constraint_schema = k.constraint_schema AND r.table_name = k.table_name AND r.constraint_name = k.constraint_name
		WHERE k.referenced_table_schema = ? AND k.referenced_table_name = ?
		ORDER BY 1, 2, 3, k.ordinal_position`, table.Schema, table.Name)
}

func (*dialect) Defaults(context.Context, *database.Conn, *schema.Table) (map[string]string, error) {
	return nil, nil
}

// Identity is MySQL's UUID. MariaDB keeps none with its data, so there it is the place of that.
func (*dialect) Identity(ctx context.Context, conn *database.Conn) (string, error) {
	rows, err := conn.QueryTexts(ctx, "SELECT COALESCE(/*!80000 @@server_uuid, */ CONCAT(@@hostname, ':', @@datadir))")
	if err != nil {
		return "", err
	}
	return rows[0][0], nil
}
