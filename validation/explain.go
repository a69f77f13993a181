package validation

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"

	"toolctl/definitions"
)

// standsForEntity reports whether a value skips the schema's node for an entity, to be resolved afterwards.
func (view View) standsForEntity(value any) bool {
	switch value := value.(type) {
	case *definitions.Entity:
		return true
	case string:
		return view.Handles && !view.Output && strings.HasPrefix(value, HandlePrefix)
	case map[string]any:
		return view.Output && value["id"] != nil
	}
	return false
}

// fault is one of the validator's findings, or a list whose items it has not seen, placed in the definition.
type fault struct {
	kind       jsonschema.ErrorKind
	items      func() *Checker // set, in place of a kind, for such a list
	path       Path
	rank       []int              // the path as positions in declared order
	definition *definitions.Value // nil for a member that is not declared
	parent     *definitions.Value
	more       int // how many like it follow, which no result could list
}

// appendViolations checks the value that is at a path, and adds what is wrong with it in declared order.
func (c *Checker) appendViolations(violations Violations, at Path, root any) Violations {
	var faults []fault
	if !c.plain.passes(root) {
		if invalid, ok := errors.AsType[*jsonschema.ValidationError](c.schema.Validate(root)); ok {
			faults = c.collect(nil, invalid)
		}
	}
	for _, list := range c.lists {
		if value, _ := Lookup(root, list.path); value != nil {
			f := c.place(nil, list.path)
			f.items = list.items
			faults = append(faults, f)
		}
	}
	slices.SortStableFunc(faults, func(a, b fault) int {
		return cmp.Or(slices.Compare(a.rank, b.rank), slices.Compare(a.path, b.path))
	})
	var previous Violation
	for _, f := range faults {
		value, _ := Lookup(root, f.path)
		f.path = slices.Concat(at, f.path)
		if f.items != nil {
			items, _ := value.([]any)
			for i, item := range items {
				violations = f.items().appendViolations(violations, f.path.With(strconv.Itoa(i)), item)
			}
		} else if violation, stands := c.violation(f, value, len(violations) < maxViolations); stands && violation != previous {
			violations, previous = violations.Add(violation), violation
		}
	}
	return violations
}

func (c *Checker) collect(faults []fault, invalid *jsonschema.ValidationError) []fault {
	var names []string
	more := 0
	switch k := invalid.ErrorKind.(type) {
	case *kind.Schema, *kind.Group:
		for _, cause := range invalid.Causes {
			faults = c.collect(faults, cause)
		}
		return faults
	case *kind.Required:
		names = k.Missing
	case *kind.AdditionalProperties:
		slices.Sort(k.Properties)
		names = k.Properties[:min(len(k.Properties), maxViolations)]
		more = len(k.Properties) - len(names)
	default:
		return append(faults, c.place(invalid.ErrorKind, invalid.InstanceLocation))
	}
	for _, name := range names {
		faults = append(faults, c.place(invalid.ErrorKind, Path(invalid.InstanceLocation).With(name)))
	}
	faults[len(faults)-1].more = more
	return faults
}

func (c *Checker) place(k jsonschema.ErrorKind, path Path) fault {
	f := fault{kind: k, definition: c.definition}
	for depth, step := range path {
		if f.definition.IsEntity() {
			break // a reference is judged whole
		}
		f.path, f.parent = path[:depth+1], f.definition
		f.definition = f.parent.Properties.Get(step)
		rank := slices.Index(f.parent.Properties, f.definition)
		if rank < 0 { // undeclared members come last
			rank = len(f.parent.Properties)
		}
		f.rank = append(f.rank, rank)
	}
	return f
}

func (c *Checker) violation(f fault, value any, withSuggestion bool) (violation Violation, stands bool) {
	v := f.definition
	violation.Path, violation.more = f.path.String(), f.more
	_, tooFew := f.kind.(*kind.MinItems)
	switch {
	case v == nil:
		violation.Message = undeclared(f.path, f.parent, withSuggestion)
	case v.Locked:
		violation.Message = fmt.Sprintf("The %s input is locked and cannot be changed.", v.Name)
	case v.IsEntity() && c.view.standsForEntity(value):
		return violation, false
	case c.view.Output && value == nil:
		violation.Message = missing(v)
	case v.IsEntity(),
		v.Leaf().IsEntity() && !c.view.Output && (value == nil || tooFew && c.view.Invoker != "" && !c.view.Handles):
		violation = c.view.NotAnEntity(f.path, v)
	case value == nil:
		violation.Message, violation.NeedsEntity = missing(v), v.Contains((*definitions.Value).IsEntity)
	default:
		violation.Message = unfit(f.kind, v, value)
	}
	return violation, true
}
