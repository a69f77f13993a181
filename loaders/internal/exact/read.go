package exact

import (
	"context"
	"slices"
	"strings"

	"toolctl/loaders/internal/database"
	"toolctl/loaders/internal/schema"
	"toolctl/loaders/source"
)

// SetSize is how many rows to read or write at once. It starts small, and follows the width of the rows that are read.
func (t *Table) SetSize(conn *database.Conn) int {
	const first, bytesPerSet = 16, 4 << 20
	most := 250 // SQLite limits how deep a condition may be
	if _, takesArrays := conn.Catalog().(database.ArraySyntax); takesArrays {
		most = 2000
	}
	width := int(t.rowBytes.Load())
	if width == 0 {
		return first
	}
	return max(1, min(most, bytesPerSet/width, database.MaxValues/(len(t.Columns)+1)))
}

// NoteWidth tells SetSize how large some rows are.
func (t *Table) NoteWidth(rows ...Row) {
	widest := 0
	for _, row := range rows {
		size := 0
		for _, value := range row {
			switch size += 32; value := value.(type) {
			case string:
				size += len(value)
			case []byte:
				size += len(value)
			}
		}
		widest = max(widest, size)
	}
	if widest > 0 {
		t.rowBytes.Store(max(int64(widest), t.rowBytes.Load()/2))
	}
}

// Match is the condition that some columns hold one of these rows of exact values. It uses an index where there is one.
func Match(b *database.Builder, columns []*Column, rows [][]string) string {
	names := QuoteAll(b, columns)
	if arrays, able := b.Syntax.(database.ArraySyntax); able && len(rows) > 1 {
		return "(" + strings.Join(names, ", ") + ") IN (" + arrays.SelectRows(b, schemaColumns(columns), rows) + ")"
	}
	items := make([]string, len(rows))
	for i, row := range rows {
		parts := make([]string, len(columns))
		for j, c := range columns {
			if parts[j] = c.EncodeExact(b, database.ParseExact(row[j])); len(columns) > 1 {
				parts[j] = names[j] + " = " + parts[j]
			}
		}
		items[i] = strings.Join(parts, " AND ")
	}
	if len(columns) > 1 {
		return "(" + strings.Join(items, " OR ") + ")"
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
const ErrSameKey sentinel = "Several rows have one key."

type sentinel string

func (e sentinel) Error() string { return string(e) }

// Scan passes each row that a statement selects to each, which may keep it. What follows List in the statement is rest.
func (t *Table) Scan(ctx context.Context, b *database.Builder, rest string, each func(Row) error) error {
	return b.Select(ctx, "SELECT "+t.List+rest, func(values []any) error { return each(slices.Clone(values)) })
}

// Read returns the rows that have these keys, by KeyOf. More is what to select after List, and lock what ends the statement.
func (t *Table) Read(ctx context.Context, conn *database.Conn, keys [][]string, more, lock string) (map[string]Row, error) {
	found := make(map[string]Row, len(keys))
	if len(keys) == 0 {
		return found, nil
	}
	b, rows := conn.Builder(), make([]Row, 0, len(keys))
	err := t.Scan(ctx, b, more+" FROM "+t.From+" WHERE "+Match(b, t.Key, keys)+lock, func(row Row) error {
		found[t.KeyOf(row)], rows = row, append(rows, row)
		return nil
	})
	if t.NoteWidth(rows...); err == nil && len(found) < len(rows) {
		err = ErrSameKey
	}
	return found, err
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
