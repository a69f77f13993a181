package source

import (
	"cmp"
	"iter"

	"toolctl/definitions/jsonvalue"
)

// Unless they ask for all, people see so many changed rows of each table, or fewer where those are wide.
const (
	rowsPerTable  = 20
	bytesPerTable = 1 << 20
)

// DiffLimit chooses the changes to show, of some that may come a few at a time. The zero DiffLimit is ready.
type DiffLimit struct {
	All bool

	shown, bytes map[string]int
	statement    string   // the last one, whose further runs share its line
	tables       []string // those with rows left out, in order
	left         map[string]ChangeCounts
}

// Filter returns the changes that are still within the limit, and counts the others.
func (l *DiffLimit) Filter(changes []ChangeView) (shown []ChangeView) {
	if l.All {
		return changes
	} else if l.shown == nil {
		l.shown, l.bytes = map[string]int{}, map[string]int{}
	}
	for _, change := range changes {
		table := change.Title()
		if change.Action == SQL {
			table = "the SQL"
		}
		if change.Action != SQL || change.Statement != l.statement {
			l.shown[table]++
		}
		if change.Action == SQL {
			l.statement = change.Statement
		}
		if l.shown[table] <= rowsPerTable {
			shown = append(shown, change)
			if l.bytes[table] += jsonvalue.Size(change.Before) + jsonvalue.Size(change.After); l.bytes[table] > bytesPerTable {
				l.shown[table] = rowsPerTable
			}
		} else {
			l.LeaveOut(table, change.Action, 1)
		}
	}
	return shown
}

// IsFull reports whether Filter would leave out any further change to a table.
func (l *DiffLimit) IsFull(table string) bool { return !l.All && l.shown[table] >= rowsPerTable }

// LeaveOut counts so many changes as Filter would.
func (l *DiffLimit) LeaveOut(table string, action Action, count int) {
	if l.left == nil {
		l.left = map[string]ChangeCounts{}
	}
	if l.left[table] == nil {
		l.tables, l.left[table] = append(l.tables, table), ChangeCounts{}
	}
	l.left[table][action] += count
}

// LeftOut yields what Filter has counted, table by table. A nil DiffLimit has counted nothing.
func (l *DiffLimit) LeftOut() iter.Seq2[string, ChangeCounts] {
	return func(yield func(string, ChangeCounts) bool) {
		for _, table := range cmp.Or(l, &DiffLimit{}).tables {
			if !yield(table, l.left[table]) {
				return
			}
		}
	}
}
