package changes

import (
	"cmp"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"
	"time"

	"toolctl/loaders/source"
	"toolctl/runner/internal/entities"
)

// Expected is what a preview did, for a later run to be held to.
type Expected struct {
	Journal     *source.Journal
	FailedLines []int // of a batch
	Started     time.Time
}

// Held is a run that is held to a preview.
type Held struct {
	Journal     *source.Journal
	FailedLines []int
	Access      entities.Access
	Volatile    []string // as table.field, what is not compared
}

// comparison is of one run with its preview.
type comparison struct {
	Held
	started time.Time
	// renumbered has each generated key of the preview with the run's in its place.
	renumbered map[[2]string]bool
	difference string
}

// Difference returns a sentence on the first thing that a run does otherwise than its preview, or "" if there is none.
func (e *Expected) Difference(run Held) (string, error) {
	if e == nil {
		return "No preview was made.", nil
	} else if !slices.Equal(e.FailedLines, run.FailedLines) {
		return "Other lines would fail.", nil
	}
	c := &comparison{Held: run, started: e.Started, renumbered: map[[2]string]bool{}}
	if _, err := pair(e.Journal, run.Journal, c.noteKeys); err != nil {
		return "", err
	}
	extra, err := pair(e.Journal, run.Journal, func(shown, now source.Change) { c.difference = cmp.Or(c.difference, c.compare(shown, now)) })
	for _, table := range slices.Sorted(maps.Keys(extra)) {
		c.difference = cmp.Or(c.difference, "It would write another number of rows"+strings.TrimSuffix(" in '"+table+"'", " in ''")+".")
	}
	return c.difference, err
}

// pair passes on each change of a preview with the run's to the same row, or an empty one where either has none. New rows and
// statements go by their order. It returns, by table, how many more rows the run has among those that are only counted.
func pair(preview, run *source.Journal, each func(shown, now source.Change)) (source.TableCounts, error) {
	sides := [2]*side{newSide(preview), newSide(run)}
	defer sides[0].stop()
	defer sides[1].stop()
	for !sides[0].ended || !sides[1].ended {
		for i, s := range sides {
			name, change, err := s.read()
			other, met := sides[1-i].waiting[name]
			switch {
			case err != nil:
				return nil, err
			case name == "":
			case met && i == 0:
				each(change, other.Change)
			case met:
				each(other.Change, change)
			default:
				s.waiting[name] = numbered{change, s.count}
			}
			delete(sides[1-i].waiting, name)
		}
	}
	for _, unmatched := range sides[1].unmatched() {
		each(source.Change{}, unmatched.Change)
	}
	for _, unmatched := range sides[0].unmatched() {
		each(unmatched.Change, source.Change{})
	}
	extra := sides[1].counted
	extra.Merge(sides[0].counted, -1)
	return extra, nil
}

// side is one of two journals that are read in step, so that only changes in another order wait in memory.
type side struct {
	next    func() (source.Change, error, bool)
	stop    func()
	ended   bool
	count   int
	ordered map[string]int // by table, how many rows it has created, and for "" how many statements it has run
	waiting map[string]numbered
	counted source.TableCounts
}

type numbered struct {
	source.Change
	number int
}

func newSide(journal *source.Journal) *side {
	s := &side{ordered: map[string]int{}, waiting: map[string]numbered{}, counted: source.TableCounts{}}
	s.next, s.stop = iter.Pull2(journal.Net())
	for _, gap := range journal.Gaps() {
		if gap.Rows.Total() == 0 { // so that the gap itself counts
			gap.Rows.Updated = 1
		}
		s.counted[gap.Table] = s.counted[gap.Table].Plus(gap.Rows)
	}
	return s
}

// read returns the next change with the name that its counterpart will have, or no name for one that has none.
func (s *side) read() (name string, change source.Change, err error) {
	change, err, more := s.next()
	s.ended, s.count = !more, s.count+1
	switch {
	case !more || err != nil || change.Action == "" || change.IsEmpty():
		return "", change, err
	case change.IsTriggerInsert():
		s.counted.Add(change)
		return "", change, nil
	case change.Action == source.SQL:
		s.ordered[""]++
		return fmt.Sprint("statement ", s.ordered[""]), change, nil
	case change.Action == source.Create && !change.Moved:
		s.ordered[change.Table.Title()]++
		return fmt.Sprint("new ", s.ordered[change.Table.Title()], " ", change.Table.Title()), change, nil
	}
	return fmt.Sprint(change.Action, " ", change.RowHash()), change, nil
}

func (s *side) unmatched() []numbered {
	return slices.SortedFunc(maps.Values(s.waiting), func(a, b numbered) int { return a.number - b.number })
}
