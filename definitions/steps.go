package definitions

import "fmt"

// Steps is a `steps` handler.
type Steps struct {
	Calls   []Step
	Outputs Expression
	Source  string // for the statements that name none
	Atomic  bool   // all of them run in one transaction
}

// Step is one call of another tool, or of a handler that is written in its place.
type Step struct {
	Name   string // may be empty
	Number int    // from 1
	Tool   string // the ID of the tool that it calls, or else
	Inline *Tool  // the outer tool, with this step's handler and outputs, and with its `with` among the inputs
	With   Expression

	IsUsed bool // a placeholder reads its outputs

	If, Unless, ForEach *Placeholder // each may be nil

	At Position
}

// The outputs of inline steps, and of a step that has `for_each`.
const (
	stepRows     = "rows"
	stepRow      = "row"
	stepAffected = "affected"
	stepStdout   = "stdout"
	StepResults  = "results"
)

// LoopItem is what placeholders call the current item of `for_each`.
const LoopItem = "item"

// String names the step in a message.
func (s Step) String() string {
	if s.Name == "" {
		return fmt.Sprint("Step ", s.Number)
	}
	return "Step '" + s.Name + "'"
}

// MayBeSkipped reports whether it depends on the call that the step runs at all.
func (s Step) MayBeSkipped() bool { return s.If != nil || s.Unless != nil || s.ForEach != nil }

// Expression is a JSON value that may hold placeholders. One of its parts is set, or none for null.
type Expression struct {
	Literal  any
	Template Template
	Items    []Expression
	Members  map[string]Expression

	At Position
}

// Templates returns every template in the expression.
func (e Expression) Templates() []Template {
	var templates []Template
	if e.Template != nil {
		templates = append(templates, e.Template)
	}
	for _, item := range e.Items {
		templates = append(templates, item.Templates()...)
	}
	for _, member := range e.Members {
		templates = append(templates, member.Templates()...)
	}
	return templates
}

// Finder returns the tool that a step calls. Its error is definition errors in other files, or else the message
// for the step.
type Finder func(id string) (*Tool, error)

// MayCall returns an error unless the tool declares everything that calling another can do.
func (t *Tool) MayCall(other *Tool) error {
	switch {
	case other.Operation.Modifies() && !t.Operation.Modifies():
		return fmt.Errorf("'%s' modifies, and '%s' does not say that it does. Make its operation write or trigger.", other.ID, t.ID)
	case other.Destructive && !t.Destructive:
		return fmt.Errorf("'%s' is destructive, and '%s' does not say that it is. Give it `destructive: true`.", other.ID, t.ID)
	}
	return nil
}
