package validation

import (
	"cmp"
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

// fault is one of the validator's findings, placed in the definition.
type fault struct {
	kind       jsonschema.ErrorKind
	path       Path
	rank       []int              // the path as positions in declared order
	definition *definitions.Value // nil for a member that is not declared
	parent     *definitions.Value
}

func (c *Checker) explain(invalid *jsonschema.ValidationError, root any) Violations {
	faults := c.collect(nil, invalid)
	slices.SortStableFunc(faults, func(a, b fault) int {
		return cmp.Or(slices.Compare(a.rank, b.rank), slices.Compare(a.path, b.path))
	})
	violations := make(Violations, 0, len(faults))
	for _, f := range faults {
		value, _ := Lookup(root, f.path)
		if violation, stands := c.violation(f, value, len(violations) < definitions.MostSuggestions); stands {
			violations = append(violations, violation)
		}
	}
	return slices.Compact(violations)
}

func (c *Checker) collect(faults []fault, invalid *jsonschema.ValidationError) []fault {
	var names []string
	switch k := invalid.ErrorKind.(type) {
	case *kind.Schema, *kind.Group:
		faults = slices.Grow(faults, len(invalid.Causes))
		for i, cause := range invalid.Causes {
			faults = c.collect(faults, cause)
			invalid.Causes[i] = nil // there may be millions
		}
		return faults
	case *kind.Required:
		names = k.Missing
	case *kind.AdditionalProperties:
		names = k.Properties
		slices.Sort(names) // far cheaper than leaving it to the stable sort of faults
	default:
		return append(faults, c.place(invalid.ErrorKind, invalid.InstanceLocation))
	}
	faults = slices.Grow(faults, len(names))
	for _, name := range names {
		faults = append(faults, c.place(invalid.ErrorKind, Path(invalid.InstanceLocation).With(name)))
	}
	return faults
}

func (c *Checker) place(k jsonschema.ErrorKind, path Path) fault {
	f := fault{kind: k, definition: c.definition}
	for depth, step := range path {
		if f.definition.IsEntity() {
			break // a reference is judged whole
		}
		f.path, f.parent = path[:depth+1], f.definition
		var rank int
		if f.definition = f.parent.Items; f.definition != nil {
			rank, _ = strconv.Atoi(step)
		} else {
			f.definition = f.parent.Properties.Get(step)
			rank = slices.Index(f.parent.Properties, f.definition)
		}
		if rank < 0 { // undeclared members come last
			rank = len(f.parent.Properties)
		}
		f.rank = append(f.rank, rank)
	}
	return f
}

func (c *Checker) violation(f fault, value any, suggest bool) (violation Violation, stands bool) {
	v := f.definition
	violation.Path = f.path.String()
	_, tooFew := f.kind.(*kind.MinItems)
	switch {
	case v == nil:
		violation.Message = undeclared(f.path, f.parent, suggest)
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
