package changes

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"toolctl/definitions/jsonvalue"
	"toolctl/definitions/plural"
	"toolctl/loaders/source"
	"toolctl/validation"

	"github.com/google/uuid"
)

// noteKeys takes a new row of the preview, and the run's in its place.
func (c *comparison) noteKeys(shown, now source.Change) {
	if shown.Action != source.Create || now.Action != source.Create || shown.Moved {
		return
	}
	note := func(before, after string) {
		if before != after {
			c.renumbered[hashPair(before, after)] = true
		}
	}
	if now.Table.Key == nil { // the store gives both
		note(shown.ID, now.ID)
		note(shown.After.UUID, now.After.UUID)
	}
	for _, name := range now.Table.Key {
		before, after := textOf(shown.Table, shown.After, name), textOf(now.Table, now.After, name)
		if slices.Contains(now.Table.Varying, name) || slices.Contains(now.Triggered, name) || uuid.Validate(before) == nil && uuid.Validate(after) == nil {
			note(before, after)
		}
	}
}

func hashPair(first, second string) uint64 {
	return source.Hash(source.JoinKey([]string{first, second}))
}

// textOf returns a field as it reads or, if it is hidden, as it is stored.
func textOf(table *source.Table, row source.Row, name string) string {
	if stored := row.Stored[name]; stored != "" && slices.Contains(table.Hidden, name) {
		return stored[1:]
	}
	return row.Field(name).Text
}

// compare returns a sentence on how a run's change differs from the preview's. Either may be empty.
func (c *comparison) compare(shown, now source.Change) string {
	either := now
	if now.Action == "" {
		either = shown
	}
	switch {
	case either.Action == source.SQL && (shown.Source != now.Source || shown.Statement != now.Statement):
		return "It would run other statements."
	case either.Action == source.SQL && shown.Affected != now.Affected:
		return fmt.Sprintf("A statement would match %s, where the %s showed %d.", plural.Count(now.Affected, "row"), c.name(), shown.Affected)
	case either.Action == source.SQL:
		return ""
	case either.Action != source.Update && shown.Action == "":
		return "It would also " + string(now.Action) + " " + rowName(now) + "."
	case either.Action != source.Update && now.Action == "":
		return "It would no longer " + string(shown.Action) + " " + rowName(shown) + "."
	}
	for _, name := range fieldNames(shown, now) {
		if c.isVolatile(either.Table, name) || slices.Contains(either.Table.Computed, name) {
			continue
		} else if difference := c.compareField(either, shown, now, name); difference != "" {
			return difference
		}
	}
	return c.compareLabels(shown, now)
}

// compareLabels is for a plan, whose reviewer knows a row by its label.
func (c *comparison) compareLabels(shown, now source.Change) string {
	was, is := shown.Before.Label, now.Before.Label
	switch {
	case !c.IsPlan || shown.Action != now.Action || now.Action == source.Create || was == is:
		return ""
	case !mayView(c.run.Access, new(masker).entry(now).View):
		return "The label of " + rowName(now) + " is now another than in the plan."
	}
	return fmt.Sprintf("The label of %s is now %s, where the plan showed %s.", rowName(now), validation.Brief(is), validation.Brief(was))
}

// fieldNames returns those that either change writes or, for a delete, takes away.
func fieldNames(changes ...source.Change) (names []string) {
	for _, change := range changes {
		if change.Table == nil {
			continue
		}
		hidden := slices.DeleteFunc(change.Changed(), func(name string) bool { return !slices.Contains(change.Table.Hidden, name) })
		for _, name := range slices.Concat(change.Before.Differences(change.After), hidden) {
			if !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	return names
}

func (c *comparison) isVolatile(table *source.Table, field string) bool {
	return slices.ContainsFunc(c.run.Volatile, func(name string) bool {
		return slices.ContainsFunc([]string{table.EntityType, table.Name, table.Qualified}, func(title string) bool { return strings.EqualFold(name, title+"."+field) })
	})
}

// sides returns a field before and after a change. An update that lacks it has left it as the other change found it.
func sides(change, other source.Change, name string) (before, after value) {
	has := func(row source.Row) bool {
		_, stored := row.Stored[name]
		return stored || slices.ContainsFunc(row.Fields, func(field source.Field) bool { return field.Name == name })
	}
	if other.Action == source.Update && !has(change.After) {
		before = valueOf(other.Table, other.Before, name)
		return before, before
	}
	return valueOf(change.Table, change.Before, name), valueOf(change.Table, change.After, name)
}

// value is a field, with the text that stands for it even if it is hidden.
type value struct {
	source.Field
	text string
}

func valueOf(table *source.Table, row source.Row, name string) value {
	return value{row.Field(name), textOf(table, row, name)}
}

func (v value) equals(other value) bool {
	return v == other || v.Value() != nil && jsonvalue.Equal(v.Value(), other.Value())
}

func (c *comparison) compareField(either, shown, now source.Change, name string) string {
	shownBefore, shownAfter := sides(shown, now, name)
	nowBefore, nowAfter := sides(now, shown, name)
	isTriggered := now.IsTriggered(name) || shown.IsTriggered(name) && nowBefore.equals(nowAfter)
	if !shownBefore.equals(nowBefore) && (either.Action != source.Update || !isTriggered) {
		return c.describe(shown, now, name, "is now", shownBefore, nowBefore)
	}
	isDefault := now.Action == source.Create && !now.Moved && slices.Contains(now.Table.Varying, name)
	if shownAfter.equals(nowAfter) || isDefault || c.renumbered[hashPair(shownAfter.text, nowAfter.text)] || c.isLater(shownAfter.text, nowAfter.text) {
		return ""
	}
	// A stamp in whole seconds may have moved in the preview alone.
	if now.Action == "" && c.isLater(shownBefore.text, shownAfter.text) && shown.IsTriggered(name) {
		return ""
	}
	return c.describe(shown, now, name, "would be", shownAfter, nowAfter)
}

// isLater reports whether a date-time has moved on by no more than the time that has passed. It may be a Unix time, if that is
// within a few years of now.
func (c *comparison) isLater(shown, now string) bool {
	const rounding, nearby = time.Second, 5 * 365 * 24 * time.Hour
	read := func(text string) (time.Time, bool) {
		if number, err := strconv.ParseFloat(text, 64); err == nil {
			seconds, milliseconds := time.UnixMilli(int64(number*1000)), time.UnixMilli(int64(number))
			if time.Since(seconds).Abs() < nearby {
				return seconds, true
			}
			return milliseconds, time.Since(milliseconds).Abs() < nearby
		}
		for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05Z07", "2006-01-02T15:04:05", time.TimeOnly} {
			if moment, err := time.Parse(layout, strings.Replace(text, " ", "T", 1)); err == nil {
				return moment, true
			}
		}
		return time.Time{}, false
	}
	before, wasTime := read(shown)
	after, isTime := read(now)
	return wasTime && isTime && !after.Before(before) && after.Sub(before) <= time.Since(c.Started)+rounding
}

func rowName(change source.Change) string {
	view := new(masker).entry(change).View
	return view.Title() + " " + view.ID
}

// describe shows no value that the preview of either change would mask.
func (c *comparison) describe(shown, now source.Change, field, verb string, was, is value) string {
	changes := slices.DeleteFunc([]source.Change{now, shown}, func(change source.Change) bool { return change.Action == "" })
	row, masked := rowName(changes[0]), false
	if changes[0].Action == source.Create {
		row = "the new " + row
	}
	for _, change := range changes {
		entry := new(masker).entry(change)
		masked = masked || !mayView(c.run.Access, entry.View) || slices.Contains(entry.Masked, field) || slices.Contains(change.Table.Hidden, field)
	}
	sentence := fmt.Sprintf("In %s, %s %s %s, where the %s showed %s.", row, field, verb, validation.Brief(is.Value()), c.name(), validation.Brief(was.Value()))
	switch {
	case now.Action == "": // so nothing says what it holds
		sentence = fmt.Sprintf("In %s, %s would no longer change.", row, field)
	case masked:
		sentence = fmt.Sprintf("In %s, %s %s another value than in the %s.", row, field, verb, c.name())
	case shown.Action == "":
		sentence = fmt.Sprintf("In %s, %s would be %s, where the %s left it as %s.", row, field, validation.Brief(is.Value()), c.name(), validation.Brief(was.Value()))
	}
	if verb == "would be" && len(changes) == 2 {
		how := "add"
		if c.IsPlan {
			how = "make the plan with"
		}
		sentence += " If it is meant to differ each time, " + how + " --volatile=" + changes[0].Table.Title() + "." + field + "."
	}
	return sentence
}
