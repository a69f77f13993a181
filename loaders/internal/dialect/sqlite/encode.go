package sqlite

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"time"

	"toolctl/definitions"
	"toolctl/definitions/jsonvalue"
	"toolctl/loaders/internal/compare"
	"toolctl/loaders/internal/database"
	"toolctl/loaders/internal/schema"
	"toolctl/validation"
)

// IsNative takes no NaN, which SQLite would store as null.
func (c codec) IsNative(text string) bool {
	if c.comparedAs != definitions.TypeFloat {
		return false
	}
	number, err := strconv.ParseFloat(text, 64)
	return err == nil && math.IsInf(number, 0)
}

func (c codec) Encode(ctx context.Context, b *database.Builder, value any) (string, error) {
	if c.format.kind == kindJSON && value != nil {
		sample, err := c.sample(ctx, b.Conn)
		if _, isJSONB := sample.([]byte); isJSONB || err != nil {
			return "jsonb(" + b.Bind(jsonvalue.Encode(value)) + ")", err
		}
	}
	stored, err := c.stored(ctx, b.Conn, value)
	return b.Bind(stored), err
}

func (c codec) stored(ctx context.Context, conn *database.Conn, value any) (any, error) {
	text := jsonvalue.AsText(value)
	switch value.(type) {
	case nil:
		return nil, nil
	case json.Number:
		return storedNumber(c.column.Name, c.comparedAs, text)
	case jsonvalue.Native:
		if c.format.kind != kindJSON {
			return strconv.ParseFloat(text, 64)
		}
	}
	switch c.format.kind {
	case kindJSON:
		return jsonvalue.Encode(value), nil
	case kindDecimal:
		return storedNumber(c.column.Name, c.comparedAs, database.FormatDecimal(text, c.format.scale))
	case kindBoolean:
		return c.boolean(ctx, conn, value == true)
	case kindDate, kindDatetime:
		return c.time(ctx, conn, text)
	case kindBinary:
		bytes, err := base64.StdEncoding.DecodeString(text)
		if err != nil {
			return nil, database.Reject(c.column.Name, database.NotBase64)
		}
		return bytes, nil
	}
	if _, isText := value.(string); !isText {
		return nil, database.Reject(c.column.Name, "This column holds only text and numbers. Give one of those.")
	}
	if changed, ok := asAffinityStores(c.column.Native, text); ok && changed != text {
		return nil, validation.Violate(c.column.Name, "SQLite would store this text as the number %s, since it takes the column's type, %s, for a numeric one. "+
			"Declare the column as TEXT.", changed, c.column.Native)
	}
	return text, nil
}

// asAffinityStores returns how text reads back, if a column of the declared type would turn it into a number.
func asAffinityStores(declared, text string) (changed string, converts bool) {
	declared, digits := strings.ToUpper(declared), strings.Trim(text, " \t\n\v\f\r")
	has := func(part string) bool { return strings.Contains(declared, part) }
	keepsText := !has("INT") && (declared == "" || slices.ContainsFunc([]string{"CHAR", "CLOB", "TEXT", "BLOB"}, has))
	if keepsText || strings.Trim(digits, "0123456789+-.eE") != "" {
		return "", false
	}
	if approximate, err := strconv.ParseFloat(digits, 64); errors.Is(err, strconv.ErrRange) {
		return jsonvalue.AsText(database.PlainValue(approximate)), true
	}
	number, _ := parseNumber(digits)
	return jsonvalue.AsText(database.PlainValue(number)), number != nil
}

// storedNumber refuses what SQLite would round, except as a float. The field is "" for a parameter of a statement.
func storedNumber(field string, as definitions.Type, text string) (any, error) {
	number, exact := parseNumber(text)
	_, whole := number.(int64)
	switch {
	case as == definitions.TypeInteger && !whole:
		return nil, database.Reject(field, "SQLite holds integers from -9223372036854775808 to 9223372036854775807. Give one in that range.")
	case number == nil, !exact && as != definitions.TypeFloat:
		return nil, database.Reject(field, "SQLite cannot hold this number exactly. Give one of at most 15 significant digits.")
	}
	return number, nil
}

// parseNumber returns the nearest int64 or float64, or nil if there is none.
func parseNumber(text string) (number any, exact bool) {
	approximate, err := strconv.ParseFloat(text, 64)
	if err != nil || math.IsNaN(approximate) {
		return nil, false
	}
	const exactDigits = 15 // a float keeps any decimal of so many
	if len(text) <= exactDigits && compare.IsDecimal(text) {
		if approximate == math.Trunc(approximate) {
			return int64(approximate), true
		}
		return approximate, true
	}
	if math.Abs(approximate) >= 1 {
		if rational, ok := new(big.Rat).SetString(text); ok && rational.IsInt() && rational.Num().IsInt64() {
			return rational.Num().Int64(), true
		}
	}
	exact = jsonvalue.Equal(database.PlainValue(approximate), json.Number(text))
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
	parse, form := compare.ParseRFC3339, textForm(" ", 0, "")
	if c.format.kind == kindDate {
		parse, form = func(text string) (time.Time, error) { return time.Parse(time.DateOnly, text) }, dateForm
	}
	instant, err := parse(text)
	if err != nil {
		return nil, database.Reject(c.column.Name, "SQLite cannot hold this as a "+string(c.comparedAs)+". Give one that is on the calendar, with no leap second.")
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

// sample returns a value that shows the form in which the column holds its type, or nil. Where it has none, it goes by
// another column of that type.
func (c codec) sample(ctx context.Context, conn *database.Conn) (sample any, err error) {
	if known := c.form.Load(); known != nil {
		return *known, nil
	}
	others := slices.DeleteFunc(slices.Clone(c.table.Columns), func(other *schema.Column) bool {
		return other == c.column || other.Native != c.column.Native
	})
	for _, column := range append([]*schema.Column{c.column}, others...) {
		if sample, err = c.sampleOf(ctx, conn, column); err != nil {
			return nil, err
		} else if sample != nil {
			break
		}
	}
	c.form.Store(&sample)
	return sample, nil
}

// sampleOf looks only at the two ends of the table, unless an index leads it to the values: it holds the write lock.
func (c codec) sampleOf(ctx context.Context, conn *database.Conn, column *schema.Column) (any, error) {
	name := database.DoubleQuote(column.Name)
	all := "SELECT " + name + " FROM " + database.DoubleQuote(c.table.Name)
	places := []string{all + " LIMIT 10000"}
	if column.Indexed {
		places = []string{all}
	} else if c.table.RowID != nil {
		places = append(places, all+" ORDER BY rowid DESC LIMIT 10000")
	}
	for _, place := range places {
		rows, err := conn.Query(ctx, "SELECT +"+name+" FROM ("+place+") WHERE "+name+" IS NOT NULL LIMIT 20")
		if err != nil {
			return nil, err
		}
		if i := slices.IndexFunc(rows, func(row []any) bool { return c.format.fits(row[0]) }); i >= 0 {
			return rows[i][0], nil
		}
	}
	return nil, nil
}
