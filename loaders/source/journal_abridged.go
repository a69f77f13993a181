package source

// A journal that is Abridged only counts the rows that its diff will leave out.

// IsFull reports whether its reader has no use for more rows of a table, but only for their number.
func (j *Journal) IsFull(table *Table) bool {
	if j.outer != nil {
		return j.outer.IsFull(table)
	}
	return j.Abridged && j.counts[table.Name].Total() >= rowsPerTable
}

// Omit counts so many changes to a table that IsFull.
func (j *Journal) Omit(table *Table, action Action, count int) {
	if j.omitted == nil {
		j.omitted = map[*Table]ChangeCounts{}
	}
	if j.omitted[table] == nil {
		j.omitted[table] = ChangeCounts{}
	}
	j.omitted[table][action] += count
}

// Omitted returns what Omit has counted.
func (j *Journal) Omitted() map[*Table]ChangeCounts { return j.omitted }
