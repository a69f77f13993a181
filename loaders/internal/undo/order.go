package undo

import (
	"cmp"
	"iter"
	"slices"

	"toolctl/loaders/internal/schema"
	"toolctl/loaders/source"
)

// parentsFirst orders tables by their foreign keys, as far as those form no cycle.
func parentsFirst(tables []*table) []*table {
	return inOrder(tables, func(t *table) (parents []*table) {
		for _, other := range tables {
			if len(t.KeysTo(other.TableName)) > 0 {
				parents = append(parents, other)
			}
		}
		return parents
	})
}

// inOrder puts each item after those that it depends on.
func inOrder[T comparable](items []T, dependsOn func(T) []T) (ordered []T) {
	met := make(map[T]bool, len(items))
	var visit func([]T)
	visit = func(items []T) {
		for _, item := range items {
			if !met[item] {
				met[item] = true
				visit(dependsOn(item))
				ordered = append(ordered, item)
			}
		}
	}
	visit(items)
	return ordered
}

// byReferences orders the inserts or the deletes of a table that refers to itself. It deals them into lists by their places, and
// so holds only one list at a time.
func (t *table) byReferences(changes iter.Seq2[source.Change, error]) iter.Seq2[source.Change, error] {
	const lists = 64
	return func(yield func(source.Change, error) bool) {
		places, err := t.placesOf(changes)
		size, number := len(places)/lists+1, 0
		var dealt [lists]*source.Journal
		var dealtPlaces [lists][]int
		for i := range dealt {
			dealt[i] = source.NewList(t.changes)
		}
		for change, readErr := range changes {
			if err = cmp.Or(err, readErr); err != nil {
				yield(change, err)
				return
			}
			place := places[number]
			dealt[place/size].Add(change)
			dealtPlaces[place/size], number = append(dealtPlaces[place/size], place%size), number+1
		}
		for i, list := range dealt {
			ordered, left := make([]source.Change, list.Len()), dealtPlaces[i]
			for change, err := range list.Changes() {
				if err != nil {
					yield(change, err)
					return
				}
				ordered[left[0]], left = change, left[1:]
			}
			for _, change := range ordered {
				if !yield(change, nil) {
					return
				}
			}
		}
	}
}

// placesOf returns where each change goes: a row is made after those that it refers to, and deleted before them.
func (t *table) placesOf(changes iter.Seq2[source.Change, error]) ([]int, error) {
	keys := t.KeysTo(t.TableName)
	var rows []int
	var references []uint64 // those of each row, one for each key
	targets, deletes := map[uint64]int{}, false
	for change, err := range changes {
		if err != nil {
			return nil, err
		}
		hash := func(key *schema.ForeignKey, columns []string) uint64 {
			values := []string{key.Name}
			for _, name := range columns {
				values = append(values, cmp.Or(change.Before.Stored[name], change.After.Stored[name]))
			}
			return source.Hash(source.JoinKey(values))
		}
		for _, key := range keys {
			targets[hash(key, key.TargetColumns)], references = len(rows), append(references, hash(key, key.Columns))
		}
		rows, deletes = append(rows, len(rows)), change.Action == source.Create
	}
	ordered := inOrder(rows, func(row int) (parents []int) {
		for _, reference := range references[row*len(keys) : (row+1)*len(keys)] {
			if parent, found := targets[reference]; found {
				parents = append(parents, parent)
			}
		}
		return parents
	})
	if deletes {
		slices.Reverse(ordered)
	}
	for place, row := range ordered {
		rows[row] = place
	}
	return rows, nil
}
