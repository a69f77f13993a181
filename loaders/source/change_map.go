package source

import (
	"cmp"
	"iter"
	"maps"
	"slices"

	"toolctl/loaders/internal/spool"
)

// ChangeMap keeps changes by a name, which several may share. All but a few are in a temporary file. The zero ChangeMap is empty.
type ChangeMap struct {
	byName   map[uint64][]keptChange
	inMemory int
	count    int // how many have been put
	file     spool.File
	tables   []*Table
}

// keptChange is a change, or else its place in the file.
type keptChange struct {
	change *Change
	number int
	place  spool.Place
}

// Put adds a change.
func (m *ChangeMap) Put(name string, change Change) {
	const maxInMemory = 16
	kept := keptChange{number: m.count}
	if m.count++; m.inMemory < maxInMemory {
		kept.change, m.inMemory = new(change), m.inMemory+1
	} else {
		codec := blockCodec{tables: &m.tables}
		codec.change(&change)
		kept.place = m.file.Put(codec.written)
	}
	if m.byName == nil {
		m.byName = map[uint64][]keptChange{}
	}
	hash := Hash(name)
	m.byName[hash] = append(m.byName[hash], kept)
}

// Take removes and returns the first change of a name.
func (m *ChangeMap) Take(name string) (change Change, found bool, err error) {
	if len(m.byName) == 0 {
		return change, false, nil
	}
	hash := Hash(name)
	kept := m.byName[hash]
	if len(kept) == 0 {
		return change, false, nil
	} else if m.byName[hash] = kept[1:]; len(kept) == 1 {
		delete(m.byName, hash)
	}
	if kept[0].change != nil {
		m.inMemory--
	}
	change, err = m.read(kept[0])
	return change, true, err
}

// All yields those that have not been taken, in the order in which they were put.
func (m *ChangeMap) All() iter.Seq2[Change, error] {
	return func(yield func(Change, error) bool) {
		left := slices.Concat(slices.Collect(maps.Values(m.byName))...)
		slices.SortFunc(left, func(a, b keptChange) int { return cmp.Compare(a.number, b.number) })
		for i := 0; i < len(left) && yield(m.read(left[i])); {
			i++
		}
	}
}

func (m *ChangeMap) read(kept keptChange) (change Change, err error) {
	if kept.change != nil {
		return *kept.change, nil
	}
	codec := blockCodec{tables: &m.tables, decoding: true}
	if codec.unread, err = m.file.Get(kept.place); err == nil {
		codec.change(&change)
	}
	return change, SpoolError(err)
}

// Close frees the temporary file.
func (m *ChangeMap) Close() { m.file.Close() }
