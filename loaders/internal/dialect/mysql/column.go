package mysql

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"time"

	"toolctl/definitions"
	"toolctl/definitions/jsonvalue"
	"toolctl/loaders/internal/database"
	"toolctl/loaders/internal/dialect/server"
	"toolctl/loaders/internal/schema"
	"toolctl/loaders/source"
)

// columnType is a type of MySQL.
type columnType struct {
	server.Type
	bit bool // an integer that comes as bytes
}

// typeNamed takes a name as the catalog or the driver gives it.
func typeNamed(name, zone string) columnType {
	name = strings.TrimPrefix(strings.ToLower(name), "unsigned ")
	t := columnType{Type: server.Type{As: definitions.TypeString, Single: name == "float"}, bit: name == "bit"}
	switch name {
	case "tinyint", "smallint", "mediumint", "int", "bigint", "year", "bit":
		t.As = definitions.TypeInteger
	case "float", "double":
		t.As = definitions.TypeFloat
	case "decimal":
		t.As = definitions.TypeDecimal
	case "boolean":
		t.As = definitions.TypeBoolean
	case "date":
		t.As = definitions.TypeDate
	case "datetime", "timestamp":
		t.As, t.Zoned, t.InUTC = definitions.TypeDatetime, name == "timestamp", server.IsUTC(zone)
	case "json":
		t.As = definitions.TypeAny
	case "tinytext", "text", "mediumtext", "longtext":
		t.As = definitions.TypeText
	case "binary", "varbinary", "tinyblob", "blob", "mediumblob", "longblob", "vector", "geometry", "point", "linestring", "polygon",
		"multipoint", "multilinestring", "multipolygon", "geometrycollection", "geomcollection":
		t.Binary = true
	}
	return t
}

// Decode takes what the driver gives.
func (t columnType) Decode(stored any) any {
	bytes, isBytes := stored.([]byte)
	switch {
	case stored == nil:
		return nil
	case isBytes && t.bit:
		return t.Parse(new(big.Int).SetBytes(bytes).String())
	}
	return t.Parse(database.DriverText(stored))
}

// bind returns the expression for what Format made, in a form that is compared exactly.
func (t columnType) bind(b *database.Builder, text string) (string, bool) {
	switch t.As {
	case definitions.TypeInteger, definitions.TypeBoolean:
		if number, err := strconv.ParseInt(text, 10, 64); err == nil {
			return b.Bind(number), true
		}
		fallthrough
	case definitions.TypeDecimal:
		// As text, it would be compared as a float.
		const maxDigits, maxDecimals = 65, 30
		whole, fraction, _ := strings.Cut(text, ".")
		if len(fraction) > maxDecimals {
			fraction = strings.TrimRight(fraction, "0")
		}
		if len(strings.TrimLeft(whole, "-0")+fraction) > maxDigits || len(fraction) > maxDecimals {
			return "", false
		}
		return fmt.Sprintf("CAST(%s AS DECIMAL(%d, %d))", b.Bind(text), maxDigits, len(fraction)), true
	case definitions.TypeFloat:
		number, err := strconv.ParseFloat(text, 64)
		if err != nil || strings.Contains(text, "Inf") {
			return "", false
		}
		return b.Bind(number), true
	}
	if t.Binary {
		return "UNHEX(" + b.Bind(fmt.Sprintf("%x", text)) + ")", true
	}
	return b.Bind(text), true
}

// bindText keeps the parameter in utf8mb4. MySQL would give a bare one its column's character set, and fail without
// naming the column if the text does not fit that.
func bindText(b *database.Builder, text string) string { return "CONCAT(" + b.Bind(text) + ")" }

type codec struct {
	server.Column
	of      columnType
	column  *schema.Column
	dialect *dialect
}

// bind is that of the column's type, which alone does not know the session's zone.
func (c *codec) bind(b *database.Builder, text string) (string, bool) {
	if c.Zoned {
		return c.dialect.bindInstant(b, text), true
	}
	return c.of.bind(b, text)
}

func (d *dialect) Codec(conn *database.Conn, _ *schema.Table, column *schema.Column) database.Codec {
	t, quoted := typeNamed(column.Native, conn.TimeZone), d.Quote(column.Name)
	c := &codec{of: t, column: column, dialect: d, Column: server.Column{
		Type: t.Type, Name: column.Name, Quoted: quoted, TextExpr: "CONVERT(" + quoted + " USING utf8mb4)", SortExpr: quoted}}
	c.EqualsText = func(b *database.Builder, text string) string {
		if value, ok := c.bind(b, text); ok {
			return quoted + " = " + value
		}
		return database.Never
	}
	c.CompareText = func(b *database.Builder, symbol, text string) string {
		value, ok := c.bind(b, text)
		if !ok { // too many digits for a decimal
			approximate, _ := strconv.ParseFloat(text, 64)
			value = b.Bind(max(-math.MaxFloat64, min(approximate, math.MaxFloat64)))
		}
		return quoted + " " + symbol + " " + value
	}
	switch {
	case t.As == definitions.TypeAny:
		c.SortExpr = ""
	case t.Binary:
		c.TextExpr = "REPLACE(TO_BASE64(" + quoted + "), CHAR(10 USING utf8mb4), SPACE(0))" // some values of sql_mode misread '\n' and ''
	case t.As == definitions.TypeBoolean:
		c.TextExpr = "(CASE " + quoted + " WHEN 0 THEN 'false' WHEN 1 THEN 'true' ELSE CONCAT(" + quoted + ") END)"
	case t.As == definitions.TypeInteger || t.As == definitions.TypeDecimal:
		c.TextExpr = "CONCAT(" + quoted + " + 0)" // less any ZEROFILL
	case t.As == definitions.TypeDatetime:
		c.TextExpr = "TRIM(TRAILING '.' FROM TRIM(TRAILING '0' FROM DATE_FORMAT(" + c.Selected() + ", '%Y-%m-%dT%T.%f')))"
		if t.ReadsAsUTC() {
			c.TextExpr = "CONCAT(" + c.TextExpr + ", 'Z')"
		}
	case t.As == definitions.TypeString || t.As == definitions.TypeText:
		c.compareAsText()
	}
	return c
}

// compareAsText sets the comparisons of a column that reads as text.
func (c *codec) compareAsText() {
	bytewise := func(b *database.Builder, symbol, text string) string {
		return asBytes(c.TextExpr) + " " + symbol + " " + asBytes(b.Bind(text))
	}
	c.EqualsText = func(b *database.Builder, text string) string { return c.collated(b, "=", text, bytewise) }
	switch c.column.Native {
	case "enum", "set": // whose own order is that of their labels' numbers
		c.SortExpr, c.CompareText = asBytes(c.TextExpr), bytewise
	case "time", "inet4", "inet6": // which take any text that they cannot read for zero
		c.EqualsText = func(b *database.Builder, text string) string {
			if c.column.Native == "time" && regexp.MustCompile(`^-?\d+(:[0-5]\d){1,2}(\.\d+)?$`).MatchString(text) {
				return c.Quoted + " = CAST(" + bindText(b, text) + " AS TIME(6))"
			}
			return c.Quoted + " = " + bindText(b, text) + " AND " + bytewise(b, "=", text)
		}
	default:
		c.CompareText = func(b *database.Builder, symbol, text string) string { return c.collated(b, symbol, text, bytewise) }
	}
}

// collated compares in the column's collation, so that an index serves. Text that its character set cannot hold would
// turn into question marks there, and gets the other comparison.
func (c *codec) collated(b *database.Builder, symbol, text string, otherwise func(b *database.Builder, symbol, text string) string) string {
	if c.column.Charset == "" {
		return c.Quoted + " " + symbol + " " + bindText(b, text)
	}
	converted := func() string { return "CONVERT(" + bindText(b, text) + " USING " + b.Quote(c.column.Charset) + ")" }
	fits := func() string { return b.TextEquals(b, "CONVERT("+converted()+" USING utf8mb4)", text) }
	condition := c.Quoted + " " + symbol + " " + converted() + " COLLATE " + b.Quote(c.column.Collation)
	switch {
	case c.column.Charset == "utf8mb4":
		return condition
	case symbol == "=":
		return condition + " AND " + fits()
	}
	return "(" + condition + " AND " + fits() + " OR NOT (" + fits() + ") AND " + otherwise(b, symbol, text) + ")"
}

func (c *codec) Among(b *database.Builder, texts []string) string {
	isText := c.column.Charset == "utf8mb4" && c.SortExpr == c.Quoted
	if !isText && (c.As != definitions.TypeInteger || c.of.bit) {
		return ""
	}
	items := make([]string, 0, len(texts))
	for _, text := range texts {
		if _, fits := c.Format(text); fits && isText {
			items = append(items, bindText(b, text))
		} else if fits {
			item, _ := c.bind(b, text)
			items = append(items, cmp.Or(item, "NULL"))
		}
	}
	return c.Quoted + " IN (" + cmp.Or(strings.Join(items, ", "), "NULL") + ")"
}

// Selected keeps the server from cutting a FLOAT to six digits, and the driver from taking 2 for true.
func (c *codec) Selected() string {
	if c.Single || c.As == definitions.TypeBoolean {
		return c.Quoted + " + 0"
	}
	if c.Zoned && !c.InUTC {
		return utcDigits(c.Quoted)
	}
	return c.Quoted
}

func (c *codec) Decode(stored any) any { return c.of.Decode(stored) }

func (c *codec) Aggregate(function source.Function) (string, database.Decoder) {
	value, t := c.Selected(), c.of
	switch {
	case c.SortExpr == "":
		return "", nil
	case c.SortExpr != c.Quoted:
		value = c.SortExpr
	case t.bit:
		value, t.bit = value+" + 0", false
	}
	if function == database.GroupValue { // MySQL does not see that an expression of the group's own is the same for all its rows
		function = source.Min
	}
	t.Single = t.Single && function != source.Sum
	return string(function) + "(" + value + ")", t.Decode
}

func (c *codec) Normalize(ctx context.Context, conn *database.Conn, value any) (any, error) {
	if c.As != definitions.TypeDatetime {
		return value, nil
	}
	return c.Type.Normalize(ctx, c.dialect.Zone(conn), c.Name, value)
}

func (c *codec) IsNative(text string) bool {
	switch {
	case c.column.AutoIncrement: // which would ask for the next number
		return text == "0"
	case c.As == definitions.TypeBoolean: // it is a TINYINT
		number, err := strconv.Atoi(text)
		return err == nil && number != 0 && number != 1
	case c.As == definitions.TypeDate, c.As == definitions.TypeDatetime: // the server's mode decides on a zero month or day
		day, _, _ := strings.Cut(text, " ")
		return len(day) == len(time.DateOnly) && strings.Contains(day, "-00") && day[4] == '-' && strings.Trim(text, "0123456789-:. ") == ""
	}
	return false
}

func keepZeroKeys(context.Context) (database.Setting, error) {
	return database.Setting{Set: "SET sql_mode = CONCAT(@@sql_mode, ',NO_AUTO_VALUE_ON_ZERO')", Reset: "SET sql_mode = @toolctl_sql_mode"}, nil
}

func (c *codec) Encode(_ context.Context, b *database.Builder, value any) (string, error) {
	if value == nil {
		return "NULL", nil
	} else if native, isNative := value.(jsonvalue.Native); isNative {
		if c.column.AutoIncrement {
			b.AddSetting(keepZeroKeys)
		}
		return b.Bind(string(native)), nil
	}
	text, ok := c.Format(value)
	if !ok {
		return "", c.Unfit(c.Name)
	}
	if c.column.Charset != "" && c.As != definitions.TypeAny {
		return bindText(b, text), nil
	}
	if expression, ok := c.bind(b, text); ok {
		return expression, nil
	}
	return "", c.Unfit(c.Name)
}

func (*dialect) Select(ctx context.Context, conn *database.Conn, text string, values []any, each func(row []any)) error {
	return conn.Scan(ctx, text, values, each)
}
