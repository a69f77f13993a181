package source

// Aggregation says how to group entities, and what to compute of each group.
type Aggregation struct {
	By       []string // none for one group of all, even if there are none
	Measures []Measure
}

// Measure is a function of one field's values. It passes over nulls, and is null if there is nothing else.
type Measure struct {
	Function Function
	Field    string
}

// Function is a kind of Measure, by the name of its input.
type Function string

// The functions. A sum or an average is exact, unless it is of floats, and is NotANumber if any value is no number.
const (
	Sum     Function = "sum"
	Average Function = "avg"
	Min     Function = "min"
	Max     Function = "max"
)

// NotANumber is written as PostgreSQL writes it.
const NotANumber = "NaN"

// Functions returns them all.
func Functions() []Function { return []Function{Sum, Average, Min, Max} }

// Adds reports whether the function takes only numbers.
func (f Function) Adds() bool { return f == Sum || f == Average }

// Fields names those that an aggregation reads.
func (a Aggregation) Fields() []string {
	fields := append([]string{}, a.By...)
	for _, measure := range a.Measures {
		fields = append(fields, measure.Field)
	}
	return fields
}
