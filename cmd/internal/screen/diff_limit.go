package screen

import (
	"fmt"
	"strings"

	"toolctl/loaders/source"
	"toolctl/runner"
)

// rowsPerTable is how many changed rows of each table people see, unless they ask for all.
const rowsPerTable = 20

// DiffLimit chooses the changes to show, of some that may come a few at a time. The zero DiffLimit is ready.
type DiffLimit struct {
	All bool

	shown  map[string]int
	tables []string // those with rows left out, in order
	left   map[string]runner.ChangeCounts
}

// Filter returns the changes that are still within the limit, and counts the others.
func (l *DiffLimit) Filter(changes []runner.Change) (shown []runner.Change) {
	if l.All {
		return changes
	} else if l.shown == nil {
		l.shown, l.left = map[string]int{}, map[string]runner.ChangeCounts{}
	}
	for _, change := range changes {
		table := change.Title()
		if l.shown[table]++; change.Action == source.SQL || l.shown[table] <= rowsPerTable {
			shown = append(shown, change)
			continue
		} else if l.left[table] == nil {
			l.tables, l.left[table] = append(l.tables, table), runner.ChangeCounts{}
		}
		l.left[table][change.Action]++
	}
	return shown
}

// LeftOut formats what Filter has counted, as lines that are safe to print.
func (s *Stream) LeftOut(l *DiffLimit) string {
	var text strings.Builder
	for _, table := range l.tables {
		text.WriteString(s.Paint(Faint, Line(fmt.Sprintf("… and %d more in %s: %s", l.left[table].Total(), table, l.left[table]))) + "\n")
	}
	if l.tables != nil {
		text.WriteString(s.Paint(Faint, "To see every row, add --all-changes.") + "\n")
	}
	return text.String()
}
