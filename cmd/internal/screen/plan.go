package screen

import (
	"cmp"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"
	"time"

	"toolctl/definitions/jsonvalue"
	"toolctl/definitions/plural"
	"toolctl/loaders/history"
	"toolctl/loaders/source"
	"toolctl/runner"
)

// Plan prints a plan for a terminal. Where the limit lets every change through, it cuts no value short either.
func (s *Stream) Plan(plan *runner.Plan, limit *source.DiffLimit) error {
	facts := planFacts(plan)
	if inputs := plan.Arguments.Inputs(); limit.All && inputs != nil {
		facts.Add("inputs", inputs)
	} else if inputs != nil {
		facts.Add("inputs", Abridged(inputs))
	}
	s.Values(facts)
	s.Println("")
	for changes, err := range someAtATime(plan) {
		if err != nil || s.Err() != nil {
			return err
		}
		s.Print(s.diff(limit.Filter(changes), limit.All))
	}
	s.Print(s.LeftOut(limit) + s.rowCounts(plan.Tables))
	for _, note := range planNotes(plan) {
		s.Say(Plain, Line(note))
	}
	return nil
}

// PlanMarkdown prints a plan for a pull request: what matters most first, and then a row of a table for each value.
func (s *Stream) PlanMarkdown(plan *runner.Plan) error {
	for _, note := range planNotes(plan) {
		s.Println(markdownText(note) + "\n")
	}
	for _, fact := range planFacts(plan) {
		s.Println("- **" + fact.Name + ":** " + markdownValue(fact.Value))
	}
	var inputs, counts [][]string
	for _, input := range plan.Arguments.Inputs() {
		inputs = append(inputs, []string{markdownValue(input.Name), markdownLines(jsonvalue.AsText(input.Value))})
	}
	for _, name := range slices.Sorted(maps.Keys(plan.Tables)) {
		rows := plan.Tables[name]
		counts = append(counts, []string{markdownValue(name), fmt.Sprint(rows.Inserted), fmt.Sprint(rows.Updated), fmt.Sprint(rows.Deleted)})
	}
	table := func(isNeeded bool, rows [][]string, heading ...string) {
		if isNeeded {
			s.Println("")
			s.MarkdownTable(heading, rows)
		}
	}
	table(inputs != nil, inputs, "Input", "Value")
	table(counts != nil, counts, "Table", "Inserted", "Updated", "Deleted")
	table(plan.Counts.Total() > 0, nil, "Change", "Row", "Field", "Before", "After")
	for changes, err := range someAtATime(plan) {
		if err != nil || s.Err() != nil {
			return err
		}
		var text strings.Builder
		for change, runs := range withRuns(changes) {
			for _, cells := range markdownRows(change, runs) {
				text.WriteString("| " + strings.Join(cells[:], " | ") + " |\n")
			}
		}
		s.Print(text.String())
	}
	return nil
}

func markdownRows(change runner.Change, runs int) (rows [][5]string) {
	if change.Action == source.SQL {
		return [][5]string{{"sql", markdownText(change.Source + ": " + describeRuns(change, runs)), "", "", markdownLines(change.Statement)}}
	}
	for _, field := range shownFields(change) {
		row := [5]string{2: markdownValue(field.Name), 4: markdownValue(field.Value)}
		switch change.Action {
		case source.Update:
			row[3] = markdownValue(change.Before.Map()[field.Name])
		case source.Delete:
			row[3], row[4] = row[4], ""
		}
		rows = append(rows, row)
	}
	if rows == nil {
		rows = make([][5]string, 1)
	}
	rows[0][0], rows[0][1] = string(change.Action), markdownText(rowName(change, change.Label)+causeOf(change))
	return rows
}

// markdownValue writes text as JSON where Markdown would lose some of its spaces.
func markdownValue(value any) string {
	text := plain(value)
	if strings.Join(strings.Fields(text), " ") != text {
		text = strings.ReplaceAll(jsonvalue.Encode(value), "  ", ` \u0020`)
	}
	return markdownText(text)
}

// markdownLines keeps the ends of lines, or the SQL after a comment would pass for part of it.
func markdownLines(text string) string {
	lines := strings.Split(strings.TrimSpace(text), "\n")
	for i, line := range lines {
		lines[i] = markdownText(line)
	}
	return strings.Join(lines, "<br>")
}

// markdownText is Markdown for a comment on a pull request, where a URL would become a link, and an @name would call that person.
func markdownText(text string) string {
	words := strings.Split(strings.ReplaceAll(strings.ReplaceAll(Markdown(text), "://", `\://`), "www.", `www\.`), "@")
	for i, before := range words[:len(words)-1] {
		if before == "" || !isAlphanumeric(before[len(before)-1]) {
			words[i+1] = "&#8203;" + words[i+1]
		}
	}
	return strings.Join(words, "@")
}

// PlanJSON prints a plan with the keys of a preview.
func (s *Stream) PlanJSON(plan *runner.Plan) {
	texts := func(items []string) []string { return append([]string{}, items...) }
	orNull := jsonvalue.NullIfEmpty
	s.JSON(jsonvalue.Object{
		{Name: "plan", Value: plan.Checksum}, {Name: "tool", Value: plan.Tool}, {Name: "environment", Value: orNull(plan.Environment)},
		{Name: "made", Value: plan.Made.UTC().Format(time.RFC3339)}, {Name: "os_user", Value: orNull(plan.OSUser)}, {Name: "account", Value: plan.Account}, {Name: "reason", Value: orNull(plan.Reason)},
		{Name: "arguments", Value: plan.Arguments}, {Name: "lines", Value: plan.LineCount}, {Name: "secret", Value: texts(plan.Secret)},
		{Name: "volatile", Value: texts(plan.Volatile)}, {Name: "changes", Value: lazyChanges(plan.Changes())},
		{Name: "unrecorded", Value: append([]runner.Gap{}, plan.Gaps()...)}, {Name: "undoable", Value: plan.WhyNot == ""},
		{Name: "why_not", Value: orNull(plan.WhyNot)}, {Name: "policy_breach", Value: orNull(plan.Breach)},
	})
}

func planFacts(plan *runner.Plan) (facts jsonvalue.Object) {
	facts.AddText("tool", plan.Tool)
	facts.AddText("environment", plan.Environment)
	facts.AddText("made", plan.Made.UTC().Format("2006-01-02 15:04:05 MST")+" by "+cmp.Or(plan.OSUser, "?")+", as "+plan.Account)
	facts.AddText("reason", plan.Reason)
	if lines := plural.Count(plan.LineCount, "line"); plan.Prune {
		facts.AddText("batch", lines+", with --prune")
	} else if plan.LineCount > 0 {
		facts.AddText("batch", lines)
	}
	facts.AddText("secret", strings.Join(plan.Secret, ", "))
	facts.AddText("volatile", cmp.Or(strings.Join(plan.Volatile, ", "), "none"))
	return facts
}

// planNotes returns sentences that sum a plan up, and say what its rows do not.
func planNotes(plan *runner.Plan) []string {
	notes := []string{"Plan: " + plan.Counts.String() + "."}
	if plan.WhyNot == "" {
		notes[0] += " This can be undone."
	} else if plan.WhyNot != history.NoChanges || plan.Counts.Total() > plan.Counts[source.SQL] || plan.Unrecorded != nil {
		notes = append(notes, "This cannot be undone: "+plan.WhyNot+".")
	}
	for _, gap := range plan.Gaps() {
		rows := "Some rows"
		if gap.Rows != (source.RowCounts{}) {
			rows = fmt.Sprintf("%d inserted, %d updated and %d deleted rows", gap.Rows.Inserted, gap.Rows.Updated, gap.Rows.Deleted)
		}
		notes = append(notes, strings.TrimSuffix(rows+" of "+gap.Table, " of ")+" are not listed: "+gap.Reason+".")
	}
	if len(plan.Volatile) > 0 {
		notes = append(notes, "These fields are volatile, and may get any value: "+strings.Join(plan.Volatile, ", ")+".")
	}
	if plan.Breach != "" {
		notes = append(notes, plan.Breach+" A plan passes that rule.")
	}
	return notes
}

// someAtATime yields a plan's changes in a slice that is used again.
func someAtATime(plan *runner.Plan) iter.Seq2[[]runner.Change, error] {
	const maxChanges, maxBytes = 1000, 1 << 20
	return func(yield func([]runner.Change, error) bool) {
		var changes []runner.Change
		size := 0
		for change, err := range plan.Changes() {
			changes, size = append(changes, change), size+jsonvalue.Size(change.Before)+jsonvalue.Size(change.After)
			if len(changes) == maxChanges || size > maxBytes || err != nil {
				if !yield(changes, err) {
					return
				}
				changes, size = changes[:0], 0
			}
		}
		yield(changes, nil)
	}
}
