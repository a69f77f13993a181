package source

import "maps"

// RowCounts says how many rows were written in a table.
type RowCounts struct {
	Inserted int64 `json:"inserted"`
	Updated  int64 `json:"updated"`
	Deleted  int64 `json:"deleted"`
}

// TableCounts has the RowCounts of each table that was written, by its name.
type TableCounts map[string]RowCounts

// Plus returns the sum of two counts.
func (t TableCounts) Plus(other TableCounts) TableCounts { return t.add(other, 1) }

// Since returns what was written after an earlier count.
func (t TableCounts) Since(earlier TableCounts) TableCounts { return t.add(earlier, -1) }

func (t TableCounts) add(other TableCounts, sign int64) TableCounts {
	sum := TableCounts{}
	maps.Copy(sum, t)
	for name, more := range other {
		counts := sum[name]
		sum[name] = RowCounts{counts.Inserted + sign*more.Inserted, counts.Updated + sign*more.Updated, counts.Deleted + sign*more.Deleted}
	}
	maps.DeleteFunc(sum, func(_ string, counts RowCounts) bool { return counts == RowCounts{} })
	return sum
}
