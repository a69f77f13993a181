package exact

import (
	"slices"
	"strings"

	"toolctl/definitions/jsonvalue"
	"toolctl/loaders/internal/database"
	"toolctl/loaders/source"
	"toolctl/validation"
)

// Row is what the driver gives for a Table's List, and perhaps more after it. It is nil for no row.
type Row []any

// Value returns a column as a source.Stored holds it.
func (r Row) Value(c *Column) string { return database.FormatExact(c.DecodeExact(r[c.exactAt])) }

// Values returns the Value of each column.
func (r Row) Values(columns []*Column) []string {
	values := make([]string, len(columns))
	for i, c := range columns {
		values[i] = r.Value(c)
	}
	return values
}

// Encode returns the row as text, for a spool.
func (r Row) Encode() []string {
	texts := make([]string, len(r))
	for i, value := range r {
		texts[i] = database.FormatExact(value)
	}
	return texts
}

// DecodeRow is the reverse of Row.Encode.
func DecodeRow(texts []string) Row {
	row := make(Row, len(texts))
	for i, text := range texts {
		row[i] = database.ParseExact(text)
	}
	return row
}

// KeyOf returns the row's source.Change.Key.
func (t *Table) KeyOf(row Row) string {
	if len(t.Key) == 1 {
		return row.Value(t.Key[0])
	}
	return source.JoinKey(row.Values(t.Key))
}

// HasKey reports whether the row has one. SQLite allows null in a primary key, any number of times.
func (t *Table) HasKey(row Row) bool {
	return t.Key != nil && !slices.ContainsFunc(t.Key, func(c *Column) bool { return row[c.exactAt] == nil })
}

// Stored returns every column that can be restored, and the key.
func (t *Table) Stored(row Row) source.Stored {
	stored := make(source.Stored, len(t.Columns))
	for _, c := range t.Columns {
		if c.IsRestorable() || slices.Contains(t.Key, c) {
			stored[c.Name] = row.Value(c)
		}
	}
	return stored
}

// RowOf returns a row that has these values, and null for any other. It is nil for nil.
func (t *Table) RowOf(stored source.Stored) Row {
	if stored == nil {
		return nil
	}
	row := make(Row, t.width)
	for _, c := range t.Columns {
		value := database.ParseExact(stored[c.Name])
		row[c.At], row[c.exactAt] = value, value
	}
	return row
}

// ID returns the row's ID as people see it.
func (t *Table) ID(row Row) string {
	values := make([]any, len(t.id))
	for i, c := range t.id {
		if c.hidden {
			return validation.Mask
		}
		values[i] = c.Decode(row[c.At])
	}
	return source.FormatID(values)
}

// Change returns what has become of a row that has kept its key. Before is nil for a create, and after for a delete.
func (t *Table) Change(before, after Row) source.Change {
	change := source.Change{Action: source.Update, Table: t.Info}
	switch change.Before, change.After = t.Images(before, after, false); {
	case before == nil:
		change.Action, change.ID, change.Key = source.Create, change.After.ID, t.KeyOf(after)
	case after == nil:
		change.Action = source.Delete
		fallthrough
	default:
		change.ID, change.Key = change.Before.ID, t.KeyOf(before)
	}
	return change
}

// Images returns both sides of a change. Unless whole is set, those of an update have only the key and what has changed.
func (t *Table) Images(before, after Row, whole bool) (source.Row, source.Row) {
	columns, row := t.Columns, before
	if before == nil {
		row = after
	} else if after != nil && !whole {
		columns = make([]*Column, 0, 4)
		for _, c := range t.Columns {
			if t.Info.Keeps(c.Name) || differs(c, before, after) {
				columns = append(columns, c)
			}
		}
	}
	id := t.ID(row)
	return t.image(before, id, columns), t.image(after, id, columns)
}

// Changes is Change for an update that may have given the row another key.
func (t *Table) Changes(before, after Row) []source.Change {
	if before == nil || after == nil || t.KeyOf(before) == t.KeyOf(after) {
		return []source.Change{t.Change(before, after)}
	}
	changes := []source.Change{t.Change(before, nil), t.Change(nil, after)}
	changes[0].Moved, changes[1].Moved = true, true
	return changes
}

// Differing names the columns that can be restored, and that two versions of a row do not have the same.
func (t *Table) Differing(before, after Row) (names []string) {
	for _, c := range t.Columns {
		if c.IsRestorable() && differs(c, before, after) {
			names = append(names, c.Name)
		}
	}
	return names
}

func differs(c *Column, before, after Row) bool {
	switch was := before[c.exactAt].(type) {
	case string, int64:
		if after[c.exactAt] == was { // which saves two copies
			return false
		}
	}
	return before.Value(c) != after.Value(c)
}

func (t *Table) image(row Row, id string, columns []*Column) source.Row {
	if row == nil {
		return source.Row{}
	}
	image := source.Row{ID: id, Label: id, Fields: make([]source.Field, 0, len(columns)), Stored: make(source.Stored, len(columns))}
	if t.label != nil && !t.label.hidden && row[t.label.At] != nil {
		image.Label = jsonvalue.AsText(t.label.Decode(row[t.label.At]))
	}
	for _, c := range columns {
		if c.IsRestorable() || slices.Contains(t.Key, c) {
			image.Stored[c.Name] = row.Value(c)
		}
		if !c.hidden && c.Column != t.RowID {
			value := c.Decode(row[c.At])
			image.Fields = append(image.Fields, source.NewField(c.Name, value, value == nil && row[c.At] != nil))
		}
	}
	return image
}

// Unset names the fields that an update changed and that are not among those which its statement set.
func Unset(change source.Change, sets []string) (fields []string) {
	if change.Action != source.Update {
		return nil
	}
	return slices.DeleteFunc(change.Changed(), func(name string) bool {
		return slices.ContainsFunc(sets, func(set string) bool { return strings.EqualFold(set, name) })
	})
}
