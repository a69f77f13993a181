package definitions

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"toolctl/definitions/sqltext"
)

// Query is a `sql` handler.
type Query struct {
	Source   string
	Text     string
	Rows     string // the output that receives the rows, if any
	Row      string // the output that receives the first row, if any
	Affected string // the output that receives the count, if any
	Implied  bool   // the manifest declares no outputs, so the tool has the one that suits its operation
	Guard    *Guard // nil if any count will do
	Item     *Value // in a step that has `for_each`, what :item stands for
	At       Position
}

// ParameterPath returns the path of the placeholder that a :name stands for, or nil. An input wins over the item.
func (q *Query) ParameterPath(name string, inputs Values) []string {
	switch path := strings.Split(name, "."); {
	case inputs.Get(path[0]) != nil:
		return slices.Insert(path, 0, "inputs")
	case path[0] == LoopItem && q.Item != nil:
		return path
	}
	return nil
}

// ParametersInBlock returns each :name in the body of a DO statement that would be a parameter anywhere else. The
// body is a string, so nothing fills it in.
func (q *Query) ParametersInBlock(inputs Values) (names []string) {
	if sqltext.FirstKeyword(q.Text, PostgreSQL) != "DO" {
		return nil
	}
	for _, match := range regexp.MustCompile(`[^:\w]:(\w+)`).FindAllStringSubmatch(q.Text, -1) {
		if name := match[1]; q.ParameterPath(name, inputs) != nil && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// Guard is the count of rows that a statement must have.
type Guard struct {
	Min, Max int64
	Else     Template // the message if it has not; may be nil
}

// String says how many rows are expected.
func (g *Guard) String() string {
	switch {
	case g.Min == g.Max:
		return fmt.Sprint("exactly ", g.Min)
	case g.Max == math.MaxInt64:
		return fmt.Sprint("at least ", g.Min)
	case g.Min == 0:
		return fmt.Sprint("at most ", g.Max)
	}
	return fmt.Sprint("from ", g.Min, " to ", g.Max)
}

// DeclaresOutputs reports whether the manifest has outputs of its own, as against none or an implied one.
func (t *Tool) DeclaresOutputs() bool {
	return len(t.Outputs) > 0 && (t.Query == nil || !t.Query.Implied)
}
