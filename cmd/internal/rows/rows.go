// Package rows prints a list of rows: as a table, CSV, JSON Lines, or within a JSON result.
package rows

import (
	"toolctl/definitions/jsonvalue"
	"toolctl/loaders/source"
)

// Printer takes rows one at a time.
type Printer interface {
	source.RowWriter
	// Started reports whether it has been given a header.
	Started() bool
	// End prints what is left.
	End()
	// Abort ends it after a failure. If it had begun to print, it returns how many rows.
	Abort() (count int, printed bool)
}

// header is what every printer knows.
type header struct {
	columns []string
	started bool
}

func (h *header) WriteHeader(columns []string) error {
	h.columns, h.started = columns, true
	return nil
}

func (h *header) Started() bool { return h.started }

// ColumnsOf returns the names of the items' members, in the order in which they first stand. An item that is no map
// has one column, of the list's name.
func ColumnsOf(items []any, name string) (columns []string) {
	seen := map[string]bool{}
	for _, item := range items {
		for _, member := range membersOf(item, name) {
			if !seen[member.Name] {
				seen[member.Name], columns = true, append(columns, member.Name)
			}
		}
	}
	return columns
}

func membersOf(item any, name string) jsonvalue.Object {
	switch item := item.(type) {
	case nil:
		return nil
	case jsonvalue.Object:
		return item
	case map[string]any:
		return jsonvalue.Sorted(item)
	}
	return jsonvalue.Object{{Name: name, Value: item}}
}

// WriteItems writes each item of a list as it is, with no header. Like WriteList, it stops at an error, which the stream
// has kept.
func WriteItems(to source.RowWriter, items []any) {
	for i := 0; i < len(items) && to.WriteRow(items[i:i+1]) == nil; i++ {
	}
}

// WriteList writes as rows the items of the list of that name, from a tool that cannot stream them.
func WriteList(to source.RowWriter, name string, columns []string, items []any) {
	if len(columns) == 0 || to.WriteHeader(columns) != nil {
		return
	}
	var values []any
	for _, item := range items {
		values = source.RowValues(values[:0], columns, membersOf(item, name).Map())
		if to.WriteRow(values) != nil {
			return
		}
	}
}
