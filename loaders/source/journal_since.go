package source

// Since returns what a journal has gained since it was a copy of an earlier one, as if its transaction had begun then.
func (j *Journal) Since(earlier *Journal) (*Journal, error) {
	then := map[uint64]Change{}
	for change, err := range earlier.Changes() {
		if err != nil {
			return nil, err
		} else if first, found := then[change.RowHash()]; found {
			change = merge(first, change)
		}
		then[change.RowHash()] = change
	}
	later, toSkip := NewJournal(j), earlier.Len()
	for change, err := range j.Changes() {
		if err != nil {
			return nil, err
		} else if toSkip--; toSkip >= 0 {
			continue
		} else if first, found := then[change.RowHash()]; found && change.SinceBegin {
			change = change.after(first)
		}
		later.Add(change)
	}
	later.gaps, later.counts, later.secrets, later.wroteSecret, later.SetsHidden = j.gaps, j.counts, j.secrets, j.wroteSecret, j.SetsHidden
	return later, nil
}

// Continue returns a journal for a savepoint that starts with all the changes of this one, and none of its counts and gaps.
func (j *Journal) Continue() *Journal {
	j.settle(0)
	next := NewJournal(j)
	next.take(j)
	next.gaps, next.counts, next.SetsHidden = nil, TableCounts{}, false
	return next
}

// after returns the part of a change SinceBegin that an earlier one to its row has left to do.
func (c Change) after(first Change) Change {
	exists := c.Action == Create || c.Action == Update
	if first.Action != Create && first.Action != Update {
		if c.Action, c.Before = "", (Row{}); exists {
			c.Action = Create
		}
		return c
	}
	if c.Action, c.Before, c.Moved = Delete, overlay(c.Before, first.After), false; exists {
		c.Action = Update
	}
	return c
}
