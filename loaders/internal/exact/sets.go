package exact

import (
	"maps"

	"toolctl/loaders/internal/database"
	"toolctl/loaders/source"
)

// bytesPerSet is how much the rows of a set should take, as they are read.
const bytesPerSet = 2 << 20

// ErrTooWide says that the rows of a set are far wider than those before them, and were not kept. SetSize has since shrunk.
const ErrTooWide source.Sentinel = "The rows are too wide to be read together."

// SetSize is how many rows to read or write at once. It starts small, and follows the width of the rows that are read.
func (t *Table) SetSize(conn *database.Conn) int {
	const first = 16
	most := 1000
	if conn.Traits().Embedded { // which has no round trips to save
		most = 250
	}
	width := t.RowBytes()
	if width == 0 {
		return first
	}
	return max(1, min(most, bytesPerSet/width, database.MaxValues/(2*len(t.Columns)+len(t.Key))))
}

// RowBytes returns the size of the widest row that was lately read.
func (t *Table) RowBytes() int { return int(t.rowBytes.Load()) }

// Meter adds up the rows of one set as they are read.
type Meter struct {
	table        *Table
	limited      bool
	widest, size int
}

// NewMeter is for a set of so many keys. Unless it is one, they may prove too wide.
func (t *Table) NewMeter(keys int) *Meter { return &Meter{table: t, limited: keys > 1} }

// Keeps counts a row, and reports whether there is room for it. The rest must still be read, as to cancel the statement would
// end its transaction.
func (m *Meter) Keeps(row Row) bool {
	size := 0
	for _, value := range row {
		switch size += 32; value := value.(type) {
		case string:
			size += len(value)
		case []byte:
			size += len(value)
		}
	}
	m.widest, m.size = max(m.widest, size), m.size+size
	return !m.isFull()
}

func (m *Meter) isFull() bool { return m.limited && m.size > 4*bytesPerSet }

// End tells SetSize what it has seen, and may return ErrTooWide.
func (m *Meter) End() error {
	m.table.rowBytes.Store(max(int64(m.widest), m.table.rowBytes.Load()*3/4, 1))
	if m.isFull() {
		return ErrTooWide
	}
	return nil
}

// InSets passes items to each, some at a time. It tries again with fewer after ErrTooWide, before which each must have done nothing.
func InSets[T any](t *Table, conn *database.Conn, items []T, each func([]T) error) error {
	for most := len(items); len(items) > 0; {
		set := items[:min(len(items), most, t.SetSize(conn))]
		if err := each(set); err == ErrTooWide && len(set) > 1 {
			most = len(set) / 2
		} else if items = items[len(set):]; err != nil {
			return err
		}
	}
	return nil
}

// Gather has read find the rows of some keys InSets, and returns them all.
func Gather[Key, Found any](t *Table, conn *database.Conn, keys []Key, read func([]Key) (map[string]Found, error)) (map[string]Found, error) {
	all := make(map[string]Found, len(keys))
	return all, InSets(t, conn, keys, func(keys []Key) error {
		found, err := read(keys)
		maps.Copy(all, found)
		return err
	})
}
