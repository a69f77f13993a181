package source

import "toolctl/loaders/internal/spool"

// Matches are the IDs of the entities that a transaction has locked, in the order in which to write them. They spill to a file.
type Matches struct {
	Count int
	queue spool.Queue
}

// Add appends an ID.
func (m *Matches) Add(id string) {
	m.Count++
	m.queue.Push([]string{id})
}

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
	return ids, SpoolError(m.queue.Err())
}

// Close frees the file.
func (m *Matches) Close() { m.queue.Close() }
