package sqlite

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"math"
	"math/big"
	"strconv"
	"time"

	"toolctl/definitions"
	"toolctl/loaders/internal/compare"
	"toolctl/loaders/internal/database"
	"toolctl/loaders/internal/schema"
	"toolctl/loaders/source"
)

type codec struct {
	operand
	name  string
	table string // quoted
}

func (d *dialect) Codec(table *schema.Table, column *schema.Column) database.Codec {
	_, format := parseDeclaration(column.Native)
	return codec{operand{d.Quote(column.Name), format, column.Type}, column.Name, d.Quote(table.Name)}
}

// Selected is never the bare column, whose declared type would make the driver parse times itself.
func (c codec) Selected() string { return "+" + c.expression }

func (c codec) Decode(stored any) any { return c.format.decode(stored) }

// comparesNatively reports whether SQLite's own comparison, and so its indexes, can be used.
func (c codec) comparesNatively() bool {
	return c.format.kind == kindPlain || c.format.kind == kindBinary
}

func (c codec) SortKey() string {
	if c.comparesNatively() || c.format.kind == kindDecimal {
		return c.expression + " COLLATE BINARY"
	}
	return c.operand.SortKey()
}

func (c codec) Equals(b *database.Builder, value any) string {
	if value == nil && c.format.kind != kindJSON {
		return c.expression + " IS NULL"
	}
	return c.indexCondition(b, definitions.AsText(value)) + c.operand.Equals(b, value)
}

func (c codec) MatchID(b *database.Builder, id string) string {
	return c.indexCondition(b, id) + c.Text() + " = " + b.Bind(id)
}

// indexCondition starts a condition with every stored value that might read as text, so that an index can find them.
// Affinity and collation let more through, which the rest of the condition must shut out.
func (c codec) indexCondition(b *database.Builder, text string) string {
	if c.format.kind == kindDecimal && compare.IsDecimal(text) {
		shown, _ := strconv.ParseFloat(text, 64)
		rounding := 1 + math.Abs(shown)*1e-15
		return c.expression + " BETWEEN " + b.Bind(shown-rounding) + " AND " + b.Bind(shown+rounding) + " AND "
	}
	if !c.comparesNatively() {
		return ""
	}
	candidates := []any{text}
	if number, _ := parseNumber(text); number != nil {
		candidates = append(candidates, number)
	}
	if bytes, err := base64.StdEncoding.DecodeString(text); err == nil {
		candidates = append(candidates, bytes)
	}
	return c.expression + " IN (" + b.Bind(candidates...) + ") AND "
}

func (c codec) Encode(ctx context.Context, b *database.Builder, value any) (string, error) {
	stored, err := c.stored(ctx, b.Conn, value)
	return b.Bind(stored), err
}

func (c codec) stored(ctx context.Context, conn *database.Conn, value any) (any, error) {
	text := definitions.AsText(value)
	switch value.(type) {
	case nil:
		return nil, nil
	case json.Number:
		return c.number(text)
	}
	switch c.format.kind {
	case kindJSON:
		return definitions.JSON(value), nil
	case kindDecimal:
		return c.number(database.FormatDecimal(text, c.format.scale))
	case kindBoolean:
		return c.boolean(ctx, conn, value == true)
	case kindDate, kindDatetime:
		return c.time(ctx, conn, text)
	case kindBinary:
		bytes, err := base64.StdEncoding.DecodeString(text)
		if err != nil {
			return nil, database.Reject(c.name, database.NotBase64)
		}
		return bytes, nil
	}
	if _, isText := value.(string); !isText {
		return nil, database.Reject(c.name, "This column holds only text and numbers. Give one of those.")
	}
	return text, nil
}

// number refuses what SQLite would round, except in a column that is meant for approximate numbers.
func (c codec) number(text string) (any, error) {
	number, exact := parseNumber(text)
	_, whole := number.(int64)
	switch {
	case c.comparedAs == definitions.TypeInteger && !whole:
		return nil, database.Reject(c.name, "SQLite holds integers from -9223372036854775808 to 9223372036854775807. Give one in that range.")
	case number == nil, !exact && c.comparedAs != definitions.TypeFloat:
		return nil, database.Reject(c.name, "SQLite cannot hold this number exactly. Give one of at most 15 significant digits.")
	}
	return number, nil
}

// parseNumber returns the nearest int64 or float64, or nil if there is none.
func parseNumber(text string) (number any, exact bool) {
	approximate, err := strconv.ParseFloat(text, 64)
	if err != nil || math.IsNaN(approximate) {
		return nil, false
	}
	if math.Abs(approximate) >= 1 {
		if rational, ok := new(big.Rat).SetString(text); ok && rational.IsInt() && rational.Num().IsInt64() {
			return rational.Num().Int64(), true
		}
	}
	exact = source.Equal(database.PlainValue(approximate), json.Number(text))
	if approximate == 0 {
		return int64(0), exact
	}
	return approximate, exact
}

func (c codec) boolean(ctx context.Context, conn *database.Conn, truth bool) (any, error) {
	sample, err := c.sample(ctx, conn)
	_, pair, ok := storedBoolean(sample)
	switch {
	case !ok:
		return truth, err
	case truth:
		return pair[1], nil
	}
	return pair[0], nil
}

func (c codec) time(ctx context.Context, conn *database.Conn, text string) (any, error) {
	instant, err := compare.ParseRFC3339(text)
	form := textForm(" ", 0, "")
	if c.format.kind == kindDate {
		instant, err = time.Parse(time.DateOnly, text)
		form = dateForm
	}
	if err != nil {
		return nil, database.Reject(c.name, "SQLite cannot hold this as a "+string(c.comparedAs)+". Give one that is on the calendar, with no leap second.")
	}
	sample, err := c.sample(ctx, conn)
	if _, inUse, ok := storedTime(sample); ok {
		// A number can be read in several ways, so near 1970 it might come back as another instant.
		stored := inUse(instant)
		if back, _, ok := storedTime(stored); ok && back.Sub(instant).Abs() < time.Millisecond {
			return stored, nil
		}
	}
	return form(instant), err
}

// sample returns a value that shows the form in which the column holds its type, or nil.
func (c codec) sample(ctx context.Context, conn *database.Conn) (any, error) {
	rows, err := conn.Query(ctx, "SELECT "+c.Selected()+" FROM "+c.table+" WHERE "+c.expression+" IS NOT NULL LIMIT 20")
	for _, row := range rows {
		_, _, isBoolean := storedBoolean(row[0])
		_, _, isTime := storedTime(row[0])
		if c.format.kind == kindBoolean && isBoolean || c.format.kind != kindBoolean && isTime {
			return row[0], nil
		}
	}
	return nil, err
}
