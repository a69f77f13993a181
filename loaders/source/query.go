package source

import (
	"context"
	"maps"
	"slices"
	"strings"

	"toolctl/definitions"
)

// Query selects entities. Ties in the sort order are broken by ID, in the same direction, so that pages never
// overlap. Null sorts below every value.
type Query struct {
	Bundle     string         // "" for all
	Filter     map[string]any // field to equal value; nil matches an unset field, and one item a list that holds it
	Where      []Condition    // all must hold, along with Filter
	Search     string         // text that the label holds, in any case, or the whole ID
	IDPrefix   string
	NeedsID    bool   // leaves out rows that have no ID; where none has one, the error is ErrNoKey
	SortField  string // "" for the ID
	Descending bool
	Limit      int // 0 for all
	Offset     int
	// Fields, unless it is nil, names the only fields that are needed. The entities may then lack the others.
	Fields []string
	// Reuse lets Scan overwrite an entity once it has been passed on, for a caller that keeps none.
	Reuse bool
	// Notes, unless it is nil, receives what the source has to say of the result.
	Notes *Notes
}

// Condition is a test of one field, or of a member of one that holds JSON. For a member, a value counts only in the
// entities where the member has its type, and may be jsonvalue.Untyped.
type Condition struct {
	Field    string
	Operator Operator
	Value    any
}

// Operator is a kind of Condition, by its name in `where`.
type Operator string

// The operators. Those that compare follow the sort order, and never hold for null.
const (
	Equals         Operator = "eq" // as in Filter
	NotEquals      Operator = "ne"
	Less           Operator = "lt"
	LessOrEqual    Operator = "lte"
	Greater        Operator = "gt"
	GreaterOrEqual Operator = "gte"
	In             Operator = "in"          // takes a list
	Contains       Operator = "contains"    // takes text, and ignores case
	StartsWith     Operator = "starts_with" // likewise
	IsNull         Operator = "is_null"     // takes a boolean
)

// Operators returns them all.
func Operators() []Operator {
	return []Operator{Equals, NotEquals, Less, LessOrEqual, Greater, GreaterOrEqual, In, Contains, StartsWith, IsNull}
}

// CutOperator parts a name such as total.gt. The operator is empty if the name does not end in one.
func CutOperator(name string) (field string, operator Operator) {
	if dot := strings.LastIndexByte(name, '.'); dot >= 0 && slices.Contains(Operators(), Operator(name[dot+1:])) {
		return name[:dot], Operator(name[dot+1:])
	}
	return name, ""
}

// Conditions returns Filter and Where as one list. IsNull comes as Equals or NotEquals with null.
func (q Query) Conditions() (conditions []Condition) {
	for _, field := range slices.Sorted(maps.Keys(q.Filter)) {
		conditions = append(conditions, Condition{field, Equals, q.Filter[field]})
	}
	for _, c := range q.Where {
		switch {
		case c.Operator == IsNull && c.Value == true:
			c = Condition{c.Field, Equals, nil}
		case c.Operator == IsNull:
			c = Condition{c.Field, NotEquals, nil}
		}
		conditions = append(conditions, c)
	}
	return conditions
}

// List collects what Scan finds.
func List(ctx context.Context, repository Repository, query Query) ([]*definitions.Entity, error) {
	var found []*definitions.Entity
	err := repository.Scan(ctx, query, func(entity *definitions.Entity) error {
		found = append(found, entity)
		return nil
	})
	return found, err
}
