package source

// RowCounts says how many rows were written in a table.
type RowCounts struct {
	Inserted int64 `json:"inserted"`
	Updated  int64 `json:"updated"`
	Deleted  int64 `json:"deleted"`
}

// Total counts them all.
func (c RowCounts) Total() int64 { return c.Inserted + c.Updated + c.Deleted }

// Plus returns the sum of two counts.
func (c RowCounts) Plus(other RowCounts) RowCounts {
	return RowCounts{c.Inserted + other.Inserted, c.Updated + other.Updated, c.Deleted + other.Deleted}
}

// Minus returns what was written after an earlier count.
func (c RowCounts) Minus(earlier RowCounts) RowCounts {
	return RowCounts{c.Inserted - earlier.Inserted, c.Updated - earlier.Updated, c.Deleted - earlier.Deleted}
}

// CountOf returns the counts of so many rows that had one action.
func CountOf(action Action, rows int64) RowCounts {
	switch action {
	case Create:
		return RowCounts{Inserted: rows}
	case Update:
		return RowCounts{Updated: rows}
	case Delete:
		return RowCounts{Deleted: rows}
	}
	return RowCounts{}
}

// Add counts one row.
func (c *RowCounts) Add(action Action) { *c = c.Plus(CountOf(action, 1)) }

// TableCounts has the RowCounts of each table that was written, by its name.
type TableCounts map[string]RowCounts

// Merge adds other counts or, with a sign of -1, takes them away.
func (t TableCounts) Merge(other TableCounts, sign int64) {
	for table, more := range other {
		if t[table] = t[table].Plus(RowCounts{sign * more.Inserted, sign * more.Updated, sign * more.Deleted}); t[table] == (RowCounts{}) {
			delete(t, table)
		}
	}
}

// Add counts a change, if it is to a table. A row whose key has changed counts as one update.
func (t TableCounts) Add(change Change) {
	if change.Table == nil || change.Table.Name == "" || change.ThroughView || change.Moved && change.Action == Delete {
		return
	}
	counts := t[change.Table.Name]
	if change.Moved {
		change.Action = Update
	}
	counts.Add(change.Action)
	t[change.Table.Name] = counts
}
