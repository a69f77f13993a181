package database

import (
	"context"
	"encoding/base64"
	"strconv"
	"unicode/utf8"

	"toolctl/loaders/internal/schema"
)

// FormatExact returns a driver's value as text that loses nothing, for source.Stored. A letter in front says what it is.
func FormatExact(value any) string {
	switch value := value.(type) {
	case nil:
		return ""
	case int64:
		return "i" + strconv.FormatInt(value, 10)
	case float64:
		return "f" + strconv.FormatFloat(value, 'g', -1, 64)
	case []byte:
		if utf8.Valid(value) {
			return "b" + string(value)
		}
		return "B" + base64.StdEncoding.EncodeToString(value)
	}
	text := DriverText(value)
	if utf8.ValidString(text) {
		return "t" + text
	}
	return "T" + base64.StdEncoding.EncodeToString([]byte(text))
}

// ParseExact is the reverse of FormatExact.
func ParseExact(text string) any {
	if text == "" {
		return nil
	}
	switch kind, rest := text[0], text[1:]; kind {
	case 'i':
		number, _ := strconv.ParseInt(rest, 10, 64)
		return number
	case 'f':
		number, _ := strconv.ParseFloat(rest, 64)
		return number
	case 'b':
		return []byte(rest)
	case 'B':
		bytes, _ := base64.StdEncoding.DecodeString(rest)
		return bytes
	case 'T':
		bytes, _ := base64.StdEncoding.DecodeString(rest)
		return string(bytes)
	default:
		return rest
	}
}

// ReadCaveats reads a row of the four schema.Caveats, each 1 or 0, for Recorder.Caveats.
func ReadCaveats(ctx context.Context, c *Conn, query string, values ...any) (schema.Caveats, error) {
	rows, err := c.QueryTexts(ctx, query, values...)
	if len(rows) == 0 {
		return schema.Caveats{}, err
	}
	row := rows[0]
	return schema.Caveats{Partial: row[0] == "1", Replaces: row[1] == "1", NoTransactions: row[2] == "1", Unreadable: row[3] == "1"}, nil
}

// ReadCascades reads a row for each column of each key, in order, for Recorder.Cascades. A row is the schema, the table,
// the key's name, the column and its target, and then OnDelete, OnUpdate and Readable as 1 or 0.
func ReadCascades(ctx context.Context, c *Conn, query string, values ...any) (cascades []*schema.Cascade, err error) {
	rows, err := c.QueryTexts(ctx, query, values...)
	var last *schema.Cascade
	for _, row := range rows {
		table, name := schema.TableName{Schema: row[0], Name: row[1]}, row[2]
		if last == nil || last.Table != table || last.Name != name {
			last = &schema.Cascade{ForeignKey: schema.ForeignKey{Name: name}, Table: table, OnDelete: row[5] == "1", OnUpdate: row[6] == "1", Readable: row[7] == "1"}
			cascades = append(cascades, last)
		}
		last.Columns, last.TargetColumns = append(last.Columns, row[3]), append(last.TargetColumns, row[4])
	}
	return cascades, err
}
