package definitions

import "slices"

// Index finds the members of maps by name.
//
// Deprecated: Use Values.Get.
type Index map[*Value]*memberRanks

type memberRanks struct{}

// Find returns a declared member and its place in declared order, or nil and a place after them all.
func (Index) Find(parent *Value, name string) (member *Value, rank int) {
	if i := slices.Index(parent.Properties.Names(), name); i >= 0 {
		return parent.Properties[i], i
	}
	return nil, len(parent.Properties)
}
