package schema

// Sequence numbers a column of a table, for the rows that give it no value.
type Sequence struct {
	Name   string // quoted, and with its schema
	OID    int64
	Table  TableName
	Column string

	Step, Min, Max int64
	Last           *int64 // the last number that it gave, if that is known

	MayRead, MayMove bool   // the database user's rights
	Repair           string // a statement for a person to run, which moves it past every row
}

// IsAfter reports whether it would reach one number after another.
func (s *Sequence) IsAfter(number, other int64) bool {
	return number != other && number > other == (s.Step > 0)
}

// After returns the first of its numbers past one that is not before Last, which must be known.
func (s *Sequence) After(number int64) int64 {
	return *s.Last + ((number-*s.Last)/s.Step+1)*s.Step
}

// MayGive reports whether a number may be still to come.
func (s *Sequence) MayGive(number int64) bool {
	return number >= s.Min && number <= s.Max && (s.Last == nil || s.IsAfter(number, *s.Last))
}
