package validation

import (
	"fmt"
	"strings"

	"toolctl/definitions"
)

// Violation is one fault in a value.
type Violation struct {
	Path    string `json:"path"`    // such as tags.1
	Message string `json:"message"` // says what is allowed

	NeedsEntity bool  `json:"-"` // an entity belongs at or under Path, and the caller gave none
	Cause       error `json:"-"` // what lay behind it, if anything

	more int // how many violations after it were only counted
}

// maxViolations is how many violations a result lists.
const maxViolations = 100

// Violations are the faults in one value, in declared order.
type Violations []Violation

// Add appends violations up to maxViolations, and only counts the rest.
func (vs Violations) Add(others ...Violation) Violations {
	for _, other := range others {
		if len(vs) < maxViolations {
			vs = append(vs, other)
		} else {
			vs[len(vs)-1].more += 1 + other.more
		}
	}
	return vs
}

// More returns how many violations were counted and not kept.
func (vs Violations) More() (more int) {
	for _, v := range vs {
		more += v.more
	}
	return more
}

func (vs Violations) Error() string { return vs.Describe("Input") }

// Describe words the violations as sentences, each naming its path after noun.
func (vs Violations) Describe(noun string) string {
	var text strings.Builder
	for _, v := range vs {
		fmt.Fprintf(&text, " %s %s: %s", noun, v.Path, v.Message)
	}
	if more := vs.More(); more > 0 {
		fmt.Fprintf(&text, " And %d more.", more)
	}
	return strings.TrimPrefix(text.String(), " ")
}

// Unwrap returns the causes.
func (vs Violations) Unwrap() []error {
	var causes []error
	for _, v := range vs {
		if v.Cause != nil {
			causes = append(causes, v.Cause)
		}
	}
	return causes
}

// Err returns the violations as an error, or nil if there are none.
func (vs Violations) Err() error {
	if len(vs) == 0 {
		return nil
	}
	return vs
}

// Violate returns one violation as an error.
func Violate(path, format string, args ...any) Violations {
	return Violations{{Path: path, Message: fmt.Sprintf(format, args...)}}
}

// HandlePrefix starts every handle.
const HandlePrefix = "handle:"

// NotAnEntity returns the violation for something else where an entity belongs.
func (view View) NotAnEntity(path Path, entity *definitions.Value) Violation {
	if view.Output {
		return Violation{Path: path.String(), Message: `Must be an entity, written as {"entity_type": "...", "id": "..."}.`}
	}
	message := fmt.Sprintf("The %s input must be an entity.", entity.Label)
	if view.Invoker != "" && !view.Handles {
		message += fmt.Sprintf(" The %s invoker cannot pass entities; use a tool that takes an entity type and ID instead.", view.Invoker)
	}
	return Violation{Path: path.String(), Message: message, NeedsEntity: true}
}
