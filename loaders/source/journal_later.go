package source

import "slices"

// later is changes that another goroutine is making.
type later struct {
	journal *Journal
	done    chan struct{}
}

// AddLater has another goroutine add some changes to one table, while the database goes on to the next set. They keep their place
// in the journal. Add must use nothing that may change.
func (j *Journal) AddLater(table *Table, add func(*Journal)) {
	if !slices.Contains(j.file.tables, table) {
		j.file.tables = append(j.file.tables, table)
	}
	next := later{&Journal{file: &spillFile{tables: slices.Clip(j.file.tables)}, counts: TableCounts{}, inMemory: true}, make(chan struct{})}
	go func() {
		defer close(next.done)
		add(next.journal)
	}()
	j.settle(1)
	j.later = append(j.later, next)
}

// settle waits for what AddLater has started, but for the last few.
func (j *Journal) settle(but int) {
	for len(j.later) > but {
		<-j.later[0].done
		j.take(j.later[0].journal)
		j.later = slices.Delete(j.later, 0, 1)
	}
}
