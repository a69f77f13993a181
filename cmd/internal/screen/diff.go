package screen

import (
	"cmp"
	"fmt"
	"iter"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/mattn/go-runewidth"

	"toolctl/definitions"
	"toolctl/definitions/jsonvalue"
	"toolctl/definitions/plural"
	"toolctl/loaders/source"
	"toolctl/runner"
)

// Preview formats the changes of a preview, and then its Totals.
func (s *Stream) Preview(preview *runner.Preview) string {
	return s.Diff(preview.Changes) + s.LeftOut(preview.Limit) + s.Totals(preview)
}

// Saved formats what a call has changed. It has the counts only where the changes that are listed do not show them.
func (s *Stream) Saved(saved *runner.Preview) string {
	text := s.LeftOut(saved.Limit)
	if text != "" || len(saved.Tables) > 1 {
		text += s.rowCounts(saved.Tables)
	}
	return s.Diff(saved.Changes) + text + s.Unrecorded(saved.Unrecorded, saved.WhyNot)
}

// LeftOut formats what a limit has counted, as lines that are safe to print.
func (s *Stream) LeftOut(limit *source.DiffLimit) (text string) {
	for table, counts := range limit.LeftOut() {
		text += s.Paint(Faint, Line(fmt.Sprintf("… and %d more in %s: %s", counts.Total(), table, counts))) + "\n"
	}
	if text != "" {
		text += s.Paint(Faint, "To see every row, add --all-changes.") + "\n"
	}
	return text
}

// Totals formats a preview's counts, and what it has to say of an undo.
func (s *Stream) Totals(preview *runner.Preview) string {
	text := s.rowCounts(preview.Tables) + s.Unrecorded(preview.Unrecorded, preview.WhyNot)
	if runner.IsWorthSaying(preview.WhyNot) {
		text += s.Sentence(Warning, Line("This cannot be undone: "+preview.WhyNot+".")) + "\n"
	}
	if breach := preview.Breach(); breach != "" {
		text += s.Sentence(Warning, Line(breach)) + "\n"
	}
	return text
}

// Unrecorded formats each gap that lacks rows, but for one whose reason is given anyway.
func (s *Stream) Unrecorded(gaps []runner.Gap, given string) (text string) {
	for _, gap := range gaps {
		if gap.Reason != given && !gap.HasItsRows {
			text += s.Sentence(Faint, Line("Not listed: "+gap.Reason+".")) + "\n"
		}
	}
	return text
}

// Diff formats changes as lines that are safe to print. Runs of one statement share a line, and long values are cut short.
func (s *Stream) Diff(changes []runner.Change) string { return s.diff(changes, false) }

func (s *Stream) diff(changes []runner.Change, wholeValues bool) string {
	width := maxShown
	if wholeValues {
		width = math.MaxInt
	}
	var text strings.Builder
	for change, runs := range withRuns(changes) {
		if change.Action != source.SQL {
			s.writeEntity(&text, change, width)
			continue
		}
		fmt.Fprintf(&text, "%s %s: %s\n", s.Paint(Warning, "sql"), Line(change.Source), describeRuns(change, runs))
		lines := []string{change.Statement}
		if wholeValues { // or the SQL after a comment would pass for part of it
			lines = strings.Split(strings.TrimSpace(change.Statement), "\n")
		}
		for _, line := range lines {
			text.WriteString(gap + s.Paint(Faint, Line(OneLine(line, width))) + "\n")
		}
	}
	return text.String()
}

// withRuns yields each change, but a statement only once with how often it has run in a row, and what those runs affected in all.
func withRuns(changes []runner.Change) iter.Seq2[runner.Change, int] {
	return func(yield func(runner.Change, int) bool) {
		for len(changes) > 0 {
			change, runs := changes[0], 1
			for change.Action == source.SQL && runs < len(changes) && changes[runs].Action == source.SQL && changes[runs].Statement == change.Statement && changes[runs].Source == change.Source {
				change.Affected += changes[runs].Affected
				runs++
			}
			if changes = changes[runs:]; !yield(change, runs) {
				return
			}
		}
	}
}

func describeRuns(statement runner.Change, runs int) string {
	count := plural.Count(statement.Affected, "row")
	if runs > 1 {
		count += " in " + plural.Count(runs, "run")
	}
	return count
}

func rowName(change runner.Change, label string) string {
	if label == "" || change.Label == change.ID {
		return change.Title() + " " + change.ID
	}
	return change.Title() + " " + change.ID + " (" + label + ")"
}

func causeOf(change runner.Change) string {
	if change.Moved {
		return " (its key changes)"
	} else if change.Indirect {
		return " (by a cascade or trigger)"
	}
	return ""
}

// shownFields returns the new values of an update, and those of any other row that are not null.
func shownFields(change runner.Change) jsonvalue.Object {
	fields := change.After
	switch change.Action {
	case source.Update:
		return fields
	case source.Delete:
		fields = change.Before
	}
	return slices.DeleteFunc(slices.Clone(fields), func(field jsonvalue.Member) bool { return field.Value == nil })
}

func (s *Stream) writeEntity(text *strings.Builder, change runner.Change, width int) {
	style := map[source.Action]Style{source.Create: Success, source.Update: Warning, source.Delete: Error}[change.Action]
	text.WriteString(s.Paint(style, string(change.Action)) + " " + s.Paint(Heading, Line(rowName(change, OneLine(change.Label, maxShown)))) + s.Paint(Faint, causeOf(change)) + "\n")
	var rows [][2]string
	for _, field := range shownFields(change) {
		if change.Action == source.Update {
			before, after := aroundDifference(plain(change.Before.Map()[field.Name]), plain(field.Value), width)
			rows = append(rows, [2]string{field.Name, s.Paint(Error, Line(before)) + " → " + s.Paint(Success, Line(after))})
		} else {
			rows = append(rows, [2]string{field.Name, s.Paint(style, Line(shorten(plain(field.Value), width)))})
		}
	}
	s.writePairs(text, rows)
}

// rowCounts formats how many rows were written in each table.
func (s *Stream) rowCounts(tables source.TableCounts) string {
	if len(tables) == 0 {
		return ""
	}
	var rows [][2]string
	for _, name := range slices.Sorted(maps.Keys(tables)) {
		var parts []string
		add := func(style Style, count int64, verb string) {
			if count != 0 {
				parts = append(parts, s.Paint(style, fmt.Sprint(count, " ", verb)))
			}
		}
		add(Success, tables[name].Inserted, "inserted")
		add(Warning, tables[name].Updated, "updated")
		add(Error, tables[name].Deleted, "deleted")
		rows = append(rows, [2]string{name, strings.Join(parts, ", ")})
	}
	var text strings.Builder
	text.WriteString(s.Paint(Heading, "Rows, with cascades and triggers:") + "\n")
	s.writePairs(&text, rows)
	return text.String()
}

// writePairs lines up names, which may be any text, and values, which are safe.
func (s *Stream) writePairs(text *strings.Builder, rows [][2]string) {
	width := 0
	for _, row := range rows {
		width = max(width, runewidth.StringWidth(Line(row[0])))
	}
	for _, row := range rows {
		text.WriteString(gap + s.Paint(Name, runewidth.FillRight(Line(row[0]), width)) + gap + row[1] + "\n")
	}
}

// plain puts quotes around text only where it could pass for another value.
func plain(value any) string {
	if text, isText := value.(string); isText && text != "" && text != "null" && text == strings.TrimSpace(text) && text[0] != '"' {
		return text
	}
	return jsonvalue.Encode(value)
}

// OnSubjects ends a question about a call with the entities that it is for, such as " on node 1 (Hello)".
func OnSubjects(subjects []*definitions.Entity) string {
	const maxNamed = 3
	switch {
	case len(subjects) == 0:
		return ""
	case len(subjects) > maxNamed:
		return fmt.Sprintf(" on %d entities", len(subjects))
	}
	names := make([]string, len(subjects))
	for i, subject := range subjects {
		if names[i] = subject.Type + " " + cmp.Or(subject.ID, "new"); !subject.Redacted && subject.Label != subject.ID {
			names[i] += " (" + subject.Label + ")"
		}
		names[i] = OneLine(names[i], 200)
	}
	return " on " + strings.Join(names, " and ")
}
