package table

import (
	"context"
	"maps"
	"slices"
	"strings"

	"toolctl/loaders/internal/database"
	"toolctl/loaders/internal/schema"
	"toolctl/loaders/source"
)

// explainForeignKey names the fields that refer to nothing, or the table that still refers to the row. SQLite
// reports neither, so they are looked for.
func (w *rowWrite) explainForeignKey(ctx context.Context, v *database.Violation) error {
	fields, referrer := w.blame(v), v.Referrer
	if w.Action == source.Create {
		referrer = ""
	}
	if len(fields) == 0 && referrer == "" && w.Action != source.Delete {
		fields = w.findDangling(ctx)
	}
	if len(fields) == 0 && referrer == "" && w.Action != source.Create {
		referrer = w.findReferrer(ctx)
	}
	const advice = " Refer to an existing row, or create it first."
	switch {
	case referrer != "" && w.Action == source.Delete:
		return database.Reject("", "Rows of '"+referrer+"' still refer to this one. Delete or change those first.")
	case w.Action == source.Delete:
		return database.Reject("", "Other rows still refer to this one. Delete or change those first.")
	case referrer != "":
		return rejectFields(fields, "Rows of '"+referrer+"' still refer to the old value. Delete or change those first.")
	}
	for _, foreign := range w.table.ForeignKeys {
		if !slices.Equal(slices.Sorted(slices.Values(foreign.Columns)), slices.Sorted(slices.Values(fields))) {
			continue
		}
		what := "value"
		if len(fields) > 1 {
			what = strings.Join(fields, " and ")
		}
		rejected := rejectFields(fields, "No row of '"+foreign.Target.Name+"' has this "+what+"."+advice).(*source.Rejected)
		if foreign.Target == w.table.TableName {
			rejected.MissingParent = map[string]any{}
			for i, name := range foreign.Columns {
				rejected.MissingParent[foreign.TargetColumns[i]] = w.values[name]
			}
		}
		return rejected
	}
	return rejectFields(fields, "The change would leave a reference to a row that does not exist."+advice)
}

// findDangling returns the columns of a foreign key that the write points at no row.
func (w *rowWrite) findDangling(ctx context.Context) []string {
	row := map[string]any{}
	if w.before.Entity != nil {
		maps.Copy(row, w.before.Fields)
	}
	maps.Copy(row, w.values)
	for _, foreign := range w.table.ForeignKeys {
		if found, known := w.hasRow(ctx, foreign.Target, foreign.TargetColumns, row, foreign.Columns); known && !found && w.setsAny(foreign.Columns) {
			return foreign.Columns
		}
	}
	return nil
}

// findReferrer returns a table whose rows keep this one from being deleted or changed, or "".
func (w *rowWrite) findReferrer(ctx context.Context) string {
	names, _ := w.conn.Catalog().TableNames(ctx, w.conn)
	for _, name := range names {
		other, err := w.conn.Table(ctx, name.Qualified())
		if err != nil {
			continue
		}
		for _, foreign := range other.ForeignKeys {
			applies := w.Action == source.Delete && !foreign.Cascades || w.setsAny(foreign.TargetColumns)
			if foreign.Target != w.table.TableName || !applies {
				continue
			}
			if found, _ := w.hasRow(ctx, name, foreign.Columns, w.before.Fields, foreign.TargetColumns); found {
				return other.Name
			}
		}
	}
	return ""
}

func (w *rowWrite) setsAny(fields []string) bool {
	return slices.ContainsFunc(fields, func(name string) bool {
		_, set := w.values[name]
		return set
	})
}

// hasRow reports whether some columns of a table hold what these fields of a row do. That is not known if a field is
// null or hidden, or the query fails.
func (w *rowWrite) hasRow(ctx context.Context, name schema.TableName, columns []string, row map[string]any, fields []string) (found, known bool) {
	table, err := w.conn.Table(ctx, name.Qualified())
	if err != nil {
		return false, false
	}
	var match key
	var values []any
	for i, name := range columns {
		c := table.Column(name)
		if c == nil || row[fields[i]] == nil {
			return false, false
		}
		match, values = append(match, newColumn(w.conn, table, c)), append(values, row[fields[i]])
	}
	b := w.conn.Builder()
	rows, err := b.Query(ctx, "SELECT 1 FROM "+database.QuoteTable(b, table.TableName)+" WHERE "+match.matchValues(b, values)+" LIMIT 1")
	return len(rows) > 0, err == nil
}
