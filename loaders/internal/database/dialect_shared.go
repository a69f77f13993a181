package database

import (
	"context"
	"strings"

	"toolctl/loaders/internal/schema"
	"toolctl/loaders/source"
)

// DoubleQuote quotes a name as standard SQL does.
func DoubleQuote(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }

// SingleQuote writes text as a literal of standard SQL, for where it cannot be bound.
func SingleQuote(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }

// FoundAt is the condition that a search for text, which yields a position from 1, has found it.
func FoundAt(position string, atStart bool) string {
	if atStart {
		return position + " = 1"
	}
	return position + " > 0"
}

// QuoteTable returns a table's name as a statement needs it.
func QuoteTable(syntax Syntax, table schema.TableName) string {
	if table.Schema == "" {
		return syntax.Quote(table.Name)
	}
	return syntax.Quote(table.Schema) + "." + syntax.Quote(table.Name)
}

// TableNames reads rows of a schema and a name, for Catalog.TableNames.
func TableNames(ctx context.Context, c *Conn, query string) (names []schema.TableName, err error) {
	rows, err := c.QueryTexts(ctx, query)
	for _, row := range rows {
		names = append(names, schema.TableName{Schema: row[0], Name: row[1]})
	}
	return names, err
}

// InsertReturning is Catalog.Insert for a database that has RETURNING.
func InsertReturning(ctx context.Context, b *Builder, text string, table *schema.Table, key []*schema.Column, given []any) ([]any, error) {
	codecs, selected := make([]Codec, len(key)), make([]string, len(key))
	for i, column := range key {
		codecs[i] = b.Conn.Catalog().Codec(b.Conn, table, column)
		selected[i] = codecs[i].Selected()
	}
	return given, b.Select(ctx, text+" RETURNING "+strings.Join(selected, ", "), func(row []any) error {
		for i, codec := range codecs {
			given[i] = codec.Decode(row[i])
		}
		return nil
	})
}

// ReadCaveats reads a row of the four schema.Caveats, each 1 or 0, for Recorder.Caveats.
func ReadCaveats(ctx context.Context, c *Conn, query string, values ...any) (schema.Caveats, error) {
	rows, err := c.QueryTexts(ctx, query, values...)
	if len(rows) == 0 {
		return schema.Caveats{}, err
	}
	row := rows[0]
	return schema.Caveats{Partial: row[0] == "1", Opaque: row[1] == "1", NoTransactions: row[2] == "1", Unreadable: row[3] == "1"}, nil
}

// ReadReferrers reads a row for each column of each key, in order, for Recorder.Referrers. A row is the schema, the table,
// the key's name, the column and its target, and then OnDelete, OnUpdate, Deletes and Readable as 1 or 0.
func ReadReferrers(ctx context.Context, c *Conn, query string, values ...any) (referrers []*schema.Referrer, err error) {
	rows, err := c.QueryTexts(ctx, query, values...)
	var last *schema.Referrer
	for _, row := range rows {
		table, name := schema.TableName{Schema: row[0], Name: row[1]}, row[2]
		if last == nil || last.Table != table || last.Name != name {
			last = &schema.Referrer{
				ForeignKey: schema.ForeignKey{Name: name}, Table: table, OnDelete: row[5] == "1", OnUpdate: row[6] == "1", Deletes: row[7] == "1", Readable: row[8] == "1",
			}
			referrers = append(referrers, last)
		}
		last.Columns, last.TargetColumns = append(last.Columns, row[3]), append(last.TargetColumns, row[4])
	}
	return referrers, err
}

// JoinStatement joins a statement's parts with what bind makes of each parameter.
func JoinStatement(statement source.Statement, bind func(source.Parameter) (string, error)) (string, error) {
	var text strings.Builder
	for i, parameter := range statement.Parameters {
		placeholder, err := bind(parameter)
		if err != nil {
			return "", err
		}
		// The space keeps a placeholder such as $1 apart from a word before it.
		text.WriteString(statement.Parts[i] + " " + placeholder)
	}
	return text.String() + statement.Parts[len(statement.Parameters)], nil
}
