package source

import (
	"cmp"
	"iter"
)

// rowsPerTable is how many changed rows of each table people see, unless they ask for all.
const rowsPerTable = 20

// DiffLimit chooses the changes to show, of some that may come a few at a time. The zero DiffLimit is ready.
type DiffLimit struct {
	All bool

	shown     map[string]int
	statement string   // the last one, whose further runs share its line
	tables    []string // those with rows left out, in order
	left      map[string]ChangeCounts
}

// Filter returns the changes that are still within the limit, and counts the others.
func (l *DiffLimit) Filter(changes []ChangeView) (shown []ChangeView) {
	if l.All {
		return changes
	} else if l.shown == nil {
		l.shown = map[string]int{}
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
