package sqlite

import (
	"context"
	"slices"
	"strings"
	"time"

	"toolctl/definitions"
	"toolctl/definitions/sqltext"
	"toolctl/loaders/internal/database"
	"toolctl/loaders/internal/schema"
	"toolctl/loaders/source"
	"toolctl/validation"
)

// bindTime returns a tool's date-time parameter in the form of the column that it is compared with or written to.
// SQLite would compare the two as they are stored, and any text is greater than any Unix time.
func (d *dialect) bindTime(ctx context.Context, conn *database.Conn, statement source.Statement, index int, instant time.Time) (any, error) {
	var bound any = instant.UTC().Format(database.DatetimeLayout)
	before, after := strings.Join(statement.Parts[:index+1], " ? "), strings.Join(statement.Parts[index+1:], " ? ")
	name, position := sqltext.InsertedColumn(before, after, definitions.SQLite)
	words, found := sqltext.Names(before+" "+after, definitions.SQLite), false
	if position >= 0 { // the table comes after INTO, and any schema
		words = words[slices.Index(words, "INTO"):]
		words = words[:slices.IndexFunc(words, func(word string) bool { return word == "(" })]
	} else if name = sqltext.ComparedColumn(before, after, definitions.SQLite); name == "" {
		return bound, nil
	}
	tables, err := d.TableNames(ctx, conn)
	if err != nil {
		return nil, err
	}
	for _, candidate := range tables {
		if !slices.Contains(words, strings.ToUpper(candidate.Name)) {
			continue
		}
		stored, err := d.timeForColumn(ctx, conn, candidate.Name, name, position, instant)
		switch {
		case err != nil:
			return nil, err
		case stored != nil && found && stored != bound:
			return nil, validation.Violate(statement.Parameters[index].Name, "The statement's tables keep the times in %s in different forms. "+
				"Convert the parameter there, with unixepoch() or strftime().", strings.ToLower(name))
		case stored != nil:
			bound, found = stored, true
		}
	}
	return bound, nil
}

// timeForColumn takes a column's name or, for "", its position in an INSERT. It returns nil if the table has no such column.
func (d *dialect) timeForColumn(ctx context.Context, conn *database.Conn, tableName, name string, position int, instant time.Time) (any, error) {
	table, err := conn.Table(ctx, tableName)
	if err != nil {
		return nil, err
	}
	columns := table.Columns
	if name == "" {
		columns = slices.DeleteFunc(slices.Clone(columns), func(column *schema.Column) bool { return column.Generated })
	}
	for i, column := range columns {
		if strings.EqualFold(column.Name, name) || name == "" && i == position {
			c := d.Codec(conn, table, column).(codec)
			c.format.kind = kindDatetime // whatever its declared type
			return c.time(ctx, conn, instant.Format(time.RFC3339Nano))
		}
	}
	return nil, nil
}
