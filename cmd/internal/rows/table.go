package rows

import (
	"strings"

	"toolctl/cmd/internal/screen"
)

// table holds every row, since the last may widen a column.
type table struct {
	screen.Rows
	stdout, stderr    *screen.Stream
	markdown, started bool
	wayOut            string // how to see the columns that do not fit
}

// NewTable returns a printer of aligned columns, or of a Markdown table.
func NewTable(stdout, stderr *screen.Stream, markdown bool) Printer {
	return &table{stdout: stdout, stderr: stderr, markdown: markdown, wayOut: "add --format=csv or jsonl"}
}

// NewTableOrFields is NewTable, but prints a single row that is too wide for the terminal as one field a line.
// WayOut says how to see the columns of several rows that do not fit.
func NewTableOrFields(stdout, stderr *screen.Stream, wayOut string) Printer {
	return &table{Rows: screen.Rows{MayTurn: true}, stdout: stdout, stderr: stderr, wayOut: wayOut}
}

func (t *table) WriteHeader(columns []string) error {
	t.started = true
	return t.Rows.WriteHeader(columns)
}

func (t *table) Started() bool      { return t.started }
func (t *table) Abort() (int, bool) { return 0, false }

func (t *table) End() {
	if t.markdown {
		t.stdout.MarkdownRows(&t.Rows)
	} else if leftOut := t.stdout.Rows(&t.Rows); len(leftOut) > 0 {
		t.stderr.Say(screen.Faint, "There is no room for "+screen.Line(strings.Join(leftOut, ", "))+". To see every column, "+t.wayOut+".")
	}
}
