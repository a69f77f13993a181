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
	Changes     iter.Seq2[source.Change, error] // one for each row
	Gaps        []source.Gap
	FailedLines []int // of a batch
	Started     time.Time
	IsPlan      bool // its changes are those of FromViews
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
	run Held
	*Expected
	// renumbered has the hashPair of each generated key of the preview and the run's in its place.
	renumbered map[uint64]bool
	difference string
}

// Difference returns a sentence on the first thing that a run does otherwise than its preview, or "" if there is none.
func (e *Expected) Difference(run Held) (string, error) {
	if e == nil {
		return "No preview was made.", nil
	} else if !slices.Equal(e.FailedLines, run.FailedLines) {
		return "Other lines would fail.", nil
	}
	c, now := &comparison{run: run, Expected: e, renumbered: map[uint64]bool{}}, run.Journal.Net()
	if e.IsPlan {
		now = asViewed(run.Access.Registry, run.Journal)
	}
	isNew := func(change source.Change) bool { return change.Action == source.Create }
	if _, err := c.pair(source.Filter(e.Changes, isNew), source.Filter(now, isNew), c.noteKeys); err != nil {
		return "", err
	}
	extra, err := c.pair(e.Changes, now, func(shown, now source.Change) { c.difference = cmp.Or(c.difference, c.compare(shown, now)) })
	for _, table := range slices.Sorted(maps.Keys(extra)) {
		c.difference = cmp.Or(c.difference, "It would write another number of rows"+strings.TrimSuffix(" in '"+table+"'", " in ''")+".")
	}
	return c.difference, err
}

// name is what messages call it.
func (e *Expected) name() string {
	if e.IsPlan {
		return "plan"
	}
	return "preview"
}

// pair passes on each change of a preview with the run's to the same row, or an empty one where either has none. New rows and
// statements go by their order. It returns, by table, how many more rows the run has among those that are only counted.
func (c *comparison) pair(preview, run iter.Seq2[source.Change, error], each func(shown, now source.Change)) (source.TableCounts, error) {
	sides := [2]*side{newSide(preview, c.Gaps, c.IsPlan), newSide(run, c.run.Journal.Gaps(), c.IsPlan)}
	for _, s := range sides {
		defer s.stop()
		defer s.waiting.Close()
	}
	for c.difference == "" && (!sides[0].ended || !sides[1].ended) {
		for i, s := range sides {
			name, change, err := s.read()
			if err != nil {
				return nil, err
			} else if name == "" {
				continue
			}
			switch other, met, err := sides[1-i].waiting.Take(name); {
			case err != nil:
				return nil, err
			case met && i == 0:
				each(change, other)
			case met:
				each(other, change)
			default:
				s.waiting.Put(name, change)
			}
		}
	}
	for _, i := range []int{1, 0} {
		for change, err := range sides[i].waiting.All() {
			if err != nil || c.difference != "" {
				return nil, err
			}
			var changes [2]source.Change
			changes[i] = change
			each(changes[0], changes[1])
		}
	}
	extra := sides[1].counted
	extra.Merge(sides[0].counted, -1)
	return extra, nil
}

// side is one of two journals that are read in step, so that only changes in another order must wait.
type side struct {
	next    func() (source.Change, error, bool)
	stop    func()
	ended   bool
	ordered map[string]int // by table, how many rows it has created, and for "" how many statements it has run
	byID    bool           // it has no exact keys, so several rows may have one name
	waiting source.ChangeMap
	counted source.TableCounts
}

func newSide(changes iter.Seq2[source.Change, error], gaps []source.Gap, isPlan bool) *side {
	s := &side{ordered: map[string]int{}, byID: isPlan, counted: source.TableCounts{}}
	s.next, s.stop = iter.Pull2(changes)
	for _, gap := range gaps {
		if isPlan && gap.HasItsRows { // a plan has the rows, and no such gap
			continue
		}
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
	s.ended = !more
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
		table := source.JoinKey([]string{change.Table.EntityType, change.Table.Name})
		s.ordered[table]++
		return fmt.Sprint("new ", s.ordered[table], " ", table), change, nil
	case s.byID:
		return source.JoinKey([]string{string(change.Action), change.Table.EntityType, change.Table.Name, change.ID}), change, nil
	}
	return fmt.Sprint(change.Action, " ", change.RowHash()), change, nil
}
