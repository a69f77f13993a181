package sqlite

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"math"
	"strconv"
	"sync/atomic"
	"time"

	"toolctl/definitions/jsonvalue"
	"toolctl/loaders/internal/compare"
	"toolctl/loaders/internal/database"
	"toolctl/loaders/internal/schema"
	"toolctl/loaders/source"
)

type codec struct {
	operand
	column *schema.Column
	quoted string
	table  *schema.Table
	form   *atomic.Pointer[any] // what sample found
}

func (d *dialect) Codec(_ *database.Conn, table *schema.Table, column *schema.Column) database.Codec {
	_, format := parseDeclaration(column.Native)
	quoted := d.Quote(column.Name)
	expression := quoted
	if format.kind == kindJSON {
		expression = jsonText(quoted)
	}
	return codec{operand{expression, format, column.Type}, column, quoted, table, new(atomic.Pointer[any])}
}

// jsonText turns JSONB into text, and leaves any other value as it is.
func jsonText(value string) string {
	return fmt.Sprintf("iif(typeof(%[1]s) = 'blob' AND json_valid(%[1]s, 9), json(%[1]s), %[1]s)", value)
}

// Selected is never the bare column, whose declared type would make the driver parse times itself.
func (c codec) Selected() string { return "+" + c.expression }

func (c codec) Decode(stored any) any { return c.format.decode(stored) }

func (c codec) Normalize(_ context.Context, _ *database.Conn, value any) (any, error) {
	if text, isText := value.(string); isText && c.format.kind == kindDatetime {
		if moment, _, ok := compare.ParseDatetime(text); ok {
			return moment.UTC().Format(time.RFC3339Nano), nil
		}
	}
	return value, nil
}

// comparesNatively reports whether SQLite's own comparison, and so its indexes, can be used.
func (c codec) comparesNatively() bool {
	return c.format.kind == kindPlain || c.format.kind == kindBinary
}

func (c codec) SortKey() string {
	switch c.format.kind {
	case kindPlain:
		return c.quoted
	case kindBinary, kindDecimal:
		return c.quoted + " COLLATE BINARY"
	}
	return c.operand.SortKey()
}

func (c codec) Equals(b *database.Builder, value any) string {
	if value == nil && c.format.kind != kindJSON {
		return c.quoted + " IS NULL"
	}
	narrowed := c.indexCondition(b, jsonvalue.AsText(value))
	if text, isText := value.(string); isText && c.format.kind == kindPlain { // by the column's collation and affinity, as SQL does
		return narrowed + "(" + c.quoted + " = " + b.Bind(text) + " OR " + c.operand.Equals(b, value) + ")"
	}
	return narrowed + c.operand.Equals(b, value)
}

func (c codec) MatchID(b *database.Builder, id string) string {
	return c.indexCondition(b, id) + c.Text() + " = " + b.Bind(id)
}

// Compare calls its range unlikely, or SQLite would rather walk the whole table in the order of its key.
func (c codec) Compare(b *database.Builder, operator source.Operator, value any) string {
	text := jsonvalue.AsText(value)
	if !c.comparesNatively() {
		return c.looseBound(b, text, compare.IsLowerBound(operator)) + c.operand.Compare(b, operator, value)
	}
	var bound any = text
	if _, isNumber := value.(json.Number); isNumber {
		number, _ := parseNumber(text)
		bound = cmp.Or(number, bound)
	} else if bytes, err := base64.StdEncoding.DecodeString(text); err == nil && c.column.Binary {
		bound = bytes
	}
	return "unlikely(" + c.SortKey() + " " + compare.Symbol(operator) + " " + b.Bind(bound) + ")"
}

// indexCondition starts a condition with every stored value that might read as text, so that an index can find them.
// Affinity and collation let more through, which the rest of the condition must shut out.
func (c codec) indexCondition(b *database.Builder, text string) string {
	if !c.comparesNatively() {
		return c.looseBound(b, text, true) + c.looseBound(b, text, false)
	}
	return c.Among(b, []string{text}) + " AND "
}

func (c codec) Among(b *database.Builder, texts []string) string {
	if !c.comparesNatively() {
		return ""
	}
	var candidates []any
	for _, text := range texts {
		candidates = append(candidates, text)
		if number, _ := parseNumber(text); number != nil {
			candidates = append(candidates, number)
		}
		if bytes, err := base64.StdEncoding.DecodeString(text); err == nil {
			candidates = append(candidates, bytes)
		}
	}
	return c.quoted + " IN (" + b.Bind(candidates...) + ")"
}

// looseBound starts a condition with a limit that an index can use, a little beyond all that might read as text.
func (c codec) looseBound(b *database.Builder, text string, lower bool) string {
	symbol, direction := " <= ", 1.0
	if lower {
		symbol, direction = " >= ", -1
	}
	if c.format.kind == kindDecimal && compare.IsDecimal(text) {
		shown, _ := strconv.ParseFloat(text, 64)
		rounding := math.Abs(shown) * 1e-15
		if c.format.scale != database.AnyScale {
			rounding += math.Pow10(-c.format.scale)
		}
		if !math.IsInf(shown, 0) {
			return "unlikely(" + c.quoted + symbol + b.Bind(shown+direction*rounding) + ") AND "
		}
	}
	if c.column.Indexed && (c.format.kind == kindDate || c.format.kind == kindDatetime) {
		end := func(function string) string {
			return "(SELECT " + function + "(" + c.quoted + ") FROM " + b.Quote(c.table.Name) + ")"
		}
		return "unlikely(" + c.quoted + symbol + "toolctl_time_bound(" + end("min") + ", " + end("max") + ", " + b.Bind(text, lower) + ")) AND "
	}
	return ""
}

func (*dialect) Select(ctx context.Context, conn *database.Conn, text string, values []any, each func(row []any)) error {
	return conn.Scan(ctx, text, values, each)
}
