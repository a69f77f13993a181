package definitions

// Native is a column's value in the database's own text, where the field's type has no form for it: NaN, a date before
// the year 1, or the null of JSON as against that of SQL, which is the empty text. Only a cell of a file can give one.
type Native string

// MarshalJSON writes both nulls as null, and anything else as text.
func (n Native) MarshalJSON() ([]byte, error) {
	if n == "" || n == "null" {
		return []byte("null"), nil
	}
	return AppendJSON(nil, string(n)), nil
}
