package definitions

import "fmt"

// Steps is a `steps` handler.
type Steps struct {
	Calls   []Step
	Outputs Expression
}

// Step is one call of another tool.
type Step struct {
	Name string
	Tool string
	With Expression
}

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
