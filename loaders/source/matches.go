package source

import (
	"toolctl/definitions"
	"toolctl/loaders/internal/spool"
)

// Matches are the IDs of some entities, in the order in which to write them. They spill to a file.
type Matches struct {
	// Lock keeps others from changing them until the transaction ends.
	Lock bool
	// Except, unless it is nil, leaves out some that match. It sees the fields that the query asks for.
	Except func(*definitions.Entity) bool
	Count  int // of all that match

	queue spool.Queue
	left  int
}

// Takes counts an entity that matches, and reports whether to add it.
func (m *Matches) Takes(entity *definitions.Entity) bool {
	m.Count++
	return m.Except == nil || !m.Except(entity)
}

// Add appends an ID.
func (m *Matches) Add(id string) {
	m.left++
	m.queue.Push([]string{id})
}

// Left returns how many IDs NextSet has yet to give.
func (m *Matches) Left() int { return m.left }

// EndSet keeps the IDs so far out of any set that has a later one.
func (m *Matches) EndSet() { m.queue.Push(nil) }

// NextSet removes and returns IDs that one statement may write, up to a limit. There are none only at the end.
func (m *Matches) NextSet(limit int) (ids []string, err error) {
	for len(ids) < limit && m.queue.Len() > 0 {
		if rows := m.queue.Pop(1); len(rows) > 0 && len(rows[0]) > 0 {
			ids = append(ids, rows[0][0])
		} else if ids != nil {
			break
		}
	}
	m.left -= len(ids)
	return ids, SpoolError(m.queue.Err())
}

// Close frees the file.
func (m *Matches) Close() { m.queue.Close() }
