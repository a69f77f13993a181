package postgres

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/google/uuid"

	"toolctl/definitions"
	"toolctl/definitions/jsonvalue"
	"toolctl/loaders/internal/compare"
	"toolctl/loaders/internal/database"
	"toolctl/loaders/internal/dialect/server"
	"toolctl/loaders/internal/schema"
	"toolctl/loaders/source"
)

type codec struct {
	server.Column
	of     columnType
	table  *schema.Table
	column *schema.Column
	server *server.Server

	alwaysNumbered bool // GENERATED ALWAYS AS IDENTITY
}

func (d *dialect) Codec(conn *database.Conn, table *schema.Table, column *schema.Column) database.Codec {
	t, quoted := typeNamed(column.Native, column.Array, conn.TimeZone), d.Quote(column.Name)
	// A cast to text would print some types, such as inet, otherwise than a query's result does.
	output := "(CASE WHEN num_nulls(" + quoted + ") = 0 THEN concat(" + quoted + ") END)"
	c := &codec{of: t, table: table, column: column, server: &d.Server, Column: server.Column{Type: t.Type, Name: column.Name, Quoted: quoted, TextExpr: output, SortExpr: quoted}}
	c.EqualsText, c.CompareText, c.alwaysNumbered = c.equalsText, c.compareText, column.Generated && column.AutoIncrement
	switch {
	case t.array || t.As == definitions.TypeAny:
		c.SortExpr = ""
	case t.Binary:
		c.TextExpr = "translate(encode(" + quoted + ", 'base64'), chr(10), '')"
	case t.As == definitions.TypeDatetime && t.ReadsAsUTC():
		c.TextExpr = "(replace(timezone('UTC', " + quoted + "::timestamptz)::text, ' ', 'T') || 'Z')"
	case t.As == definitions.TypeDatetime:
		c.TextExpr = "replace(" + quoted + "::text, ' ', 'T')"
	case t.As == definitions.TypeBoolean || t.base == "uuid" || c.isTextual():
		c.TextExpr = quoted + "::text"
	case compare.IsPlainText(t.As) && !c.sortsByValue():
		c.SortExpr = c.TextExpr + ` COLLATE "C"`
	}
	return c
}

// isTextual reports whether the column takes any text, so that comparing it with some cannot fail.
func (c *codec) isTextual() bool {
	return c.of.base == "text" || c.of.base == "varchar" || c.of.base == "bpchar" || c.of.base == "citext"
}

// sortsByValue reports whether a type that reads as text has an order of its own.
func (c *codec) sortsByValue() bool {
	return slices.Contains([]string{"date", "time", "timetz", "interval", "money", "inet", "cidr", "macaddr", "pg_lsn", "range"}, c.of.base)
}

func (c *codec) compareText(b *database.Builder, symbol, text string) string {
	text = c.of.escaped(text)
	if !isStorable(text) {
		return database.Never
	}
	bound := b.Bind(text)
	if _, err := strconv.ParseInt(text, 10, 64); err == nil && c.As == definitions.TypeInteger {
		bound += "::int8"
	} else if c.As == definitions.TypeInteger {
		bound += "::numeric"
	}
	return c.SortExpr + " " + symbol + " " + bound
}

// equalsText compares in the column's own type, so that an index serves, wherever that type has an equality.
func (c *codec) equalsText(b *database.Builder, text string) string {
	text = c.of.escaped(text)
	switch {
	case !isStorable(text):
		return database.Never
	case c.As == definitions.TypeInteger:
		if _, err := strconv.ParseInt(text, 10, 64); err != nil {
			return database.Never
		}
		return c.Quoted + " = " + b.Bind(text) + "::int8"
	case c.of.base == "uuid":
		id, err := uuid.Parse(text)
		if err != nil {
			return database.Never
		}
		text = id.String()
	case c.of.base == "enum":
		if !slices.Contains(c.column.Choices, text) {
			return database.Never
		}
	case c.As == definitions.TypeString && !c.Binary && !c.isTextual() && !c.sortsByValue():
		return b.TextEquals(b, c.TextExpr, text)
	}
	return c.Quoted + " = " + b.Bind(text)
}

// MatchID goes by the text for a type such as inet, where an ID that the server cannot read would be an error.
func (c *codec) MatchID(b *database.Builder, id string) string {
	if c.As == definitions.TypeString && c.sortsByValue() {
		return b.TextEquals(b, c.TextExpr, id)
	}
	return c.Column.MatchID(b, id)
}

func (c *codec) Among(b *database.Builder, texts []string) string {
	cast := c.column.Cast
	switch {
	case c.of.array:
		return ""
	case c.As == definitions.TypeInteger:
		cast = "int8"
	case c.of.base != "uuid" && !c.isTextual():
		return ""
	}
	var array arrayLiteral
	for _, text := range texts {
		_, notInteger := strconv.ParseInt(text, 10, 64)
		if c.As == definitions.TypeInteger && notInteger == nil || c.of.base == "uuid" && uuid.Validate(text) == nil || c.isTextual() && isStorable(text) {
			array.add(text)
		}
	}
	return isAnyOf(c.table, c.column, b.Bind(array.String())+"::"+cast+"[]")
}

func (c *codec) Selected() string      { return c.Quoted }
func (c *codec) Decode(stored any) any { return c.of.Decode(stored) }

func (c *codec) Aggregate(function source.Function) (string, database.Decoder) {
	if function == database.GroupValue {
		return c.SortExpr, c.Decode
	}
	lacksMinAndMax := c.As == definitions.TypeBoolean || c.Binary || slices.Contains([]string{"uuid", "macaddr", "range"}, c.of.base)
	if c.SortExpr == "" || lacksMinAndMax {
		return "", nil
	}
	return string(function) + "(" + c.SortExpr + ")", c.Decode
}

func (c *codec) Normalize(ctx context.Context, conn *database.Conn, value any) (any, error) {
	if c.As != definitions.TypeDatetime {
		return value, nil
	}
	return c.Type.Normalize(ctx, c.server.Zone(conn), c.Name, value)
}

func (c *codec) IsNative(text string) bool {
	switch {
	case c.of.array: // which may start with its bounds, as in [0:1]={a,b}
		bounds, _, found := strings.Cut(text, "{")
		return found && (bounds == "" || strings.HasSuffix(bounds, "]=") && strings.Trim(bounds, "[-0123456789:]=") == "") && isStorable(text)
	case c.alwaysNumbered:
		number, err := strconv.ParseInt(text, 10, 64)
		return err == nil && strconv.FormatInt(number, 10) == text
	}
	return c.of.isSpecial(text)
}

func (c *codec) Encode(_ context.Context, b *database.Builder, value any) (string, error) {
	if value == nil {
		return "NULL", nil
	} else if native, isNative := value.(jsonvalue.Native); isNative {
		return b.Bind(string(native)), nil
	}
	text, ok := c.of.literal(value)
	_, isList := value.([]any)
	switch {
	case c.of.array && (!isList || !ok):
		return "", database.Reject(c.Name, "This column is an array. Give a list of "+string(c.As)+" values that it can hold, as JSON in [ ].")
	case !isStorable(text):
		return "", database.Reject(c.Name, "PostgreSQL cannot hold the character NUL in text. Take it out.")
	case !ok:
		return "", c.Unfit(c.Name)
	}
	return b.Bind(text), nil
}
