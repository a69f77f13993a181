package exact

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"toolctl/loaders/internal/database"
	"toolctl/loaders/internal/schema"
	"toolctl/loaders/source"
)

// Match is the condition that some columns hold one of these rows of exact values. It uses an index where there is one.
func Match(b *database.Builder, columns []*Column, rows [][]string) string {
	names := QuoteAll(b, columns)
	if arrays, able := b.Syntax.(database.ArraySyntax); able && len(rows) > 1 && len(columns) == 1 {
		condition, _ := arrays.IsAnyOf(b, columns[0].table, columns[0].Column, len(rows), exactValues(columns, rows))
		return condition
	} else if able && len(rows) > 1 {
		return "(" + strings.Join(names, ", ") + ") IN (" + selectExact(b, arrays, columns, rows) + ")"
	} else if len(columns) > 1 {
		return "(" + database.AnyOf(rows, func(row []string) string {
			parts := encode(b, columns, row)
			for i := range parts {
				parts[i] = names[i] + " = " + parts[i]
			}
			return strings.Join(parts, " AND ")
		}) + ")"
	}
	items := make([]string, len(rows))
	for i, row := range rows {
		items[i] = columns[0].EncodeExact(b, database.ParseExact(row[0]))
	}
	return names[0] + " IN (" + strings.Join(items, ", ") + ")"
}

// QuoteAll returns the names of columns as a statement needs them.
func QuoteAll(b *database.Builder, columns []*Column) []string {
	names := make([]string, len(columns))
	for i, c := range columns {
		names[i] = b.Quote(c.Name)
	}
	return names
}

func schemaColumns(columns []*Column) []*schema.Column {
	plain := make([]*schema.Column, len(columns))
	for i, c := range columns {
		plain[i] = c.Column
	}
	return plain
}

// Distinct returns what some columns hold in these rows, once each. It leaves out what has a null, and so refers to nothing.
func Distinct(rows []Row, columns []*Column) (values [][]string) {
	met := map[string]bool{}
	for _, row := range rows {
		if row == nil {
			continue
		}
		if own := row.Values(columns); !slices.Contains(own, "") && !met[source.JoinKey(own)] {
			met[source.JoinKey(own)], values = true, append(values, own)
		}
	}
	return values
}

// ErrSameKey says that the key which a type names is not unique.
const ErrSameKey source.Sentinel = "Several rows have one key."

// Scan passes each row that a statement selects to each, which may keep it. What follows List in the statement is rest.
func (t *Table) Scan(ctx context.Context, b *database.Builder, rest string, each func(Row) error) error {
	return b.Select(ctx, "SELECT "+t.List+rest, func(values []any) error { return each(slices.Clone(values)) })
}

// Read returns the rows that have these keys, by KeyOf, or ErrTooWide. More is what to select after List, and lock what ends the
// statement.
func (t *Table) Read(ctx context.Context, conn *database.Conn, keys [][]string, more, lock string) (map[string]Row, error) {
	found := make(map[string]Row, len(keys))
	if len(keys) == 0 {
		return found, nil
	}
	b, meter, kept := conn.Builder(), t.NewMeter(len(keys)), 0
	err := t.Scan(ctx, b, more+" FROM "+t.From+" WHERE "+Match(b, t.Key, keys)+lock, func(row Row) error {
		if meter.Keeps(row) {
			found[t.KeyOf(row)], kept = row, kept+1
		}
		return nil
	})
	if err = cmp.Or(err, meter.End()); err == nil && len(found) < kept {
		err = ErrSameKey
	}
	return found, err
}

// ReadAll is Read for rows that are known to fit in memory, as those are that have just been written.
func (t *Table) ReadAll(ctx context.Context, conn *database.Conn, keys [][]string) (map[string]Row, error) {
	return Gather(t, conn, keys, func(keys [][]string) (map[string]Row, error) { return t.Read(ctx, conn, keys, "", "") })
}

// ScanKeys passes on the key of each row that a statement selects. What follows the key in the statement is rest.
func (t *Table) ScanKeys(ctx context.Context, b *database.Builder, rest string, each func(key []string)) error {
	return b.Select(ctx, "SELECT "+t.KeyList()+rest, func(values []any) error {
		each(t.DecodeKey(values))
		return nil
	})
}

// KeyList selects what DecodeKey takes.
func (t *Table) KeyList() string {
	selected := make([]string, len(t.Key))
	for i, c := range t.Key {
		selected[i] = c.Exact()
	}
	return strings.Join(selected, ", ")
}

// DecodeKey returns the exact values of a key.
func (t *Table) DecodeKey(values []any) []string {
	key := make([]string, len(t.Key))
	for i, c := range t.Key {
		key[i] = database.FormatExact(c.DecodeExact(values[i]))
	}
	return key
}
