package cmd

import (
	"iter"
	"strings"

	"toolctl/definitions"
	"toolctl/definitions/jsonvalue"
	"toolctl/validation"
)

// flattened yields each value and, after it, its members, by their paths.
func flattened(prefix string, values definitions.Values) iter.Seq2[string, *definitions.Value] {
	return func(yield func(string, *definitions.Value) bool) {
		for _, v := range values {
			path := prefix + v.Name
			if !yield(path, v) {
				return
			}
			for list := v; list.Items != nil; list = list.Items {
				path += ".*"
			}
			for name, member := range flattened(path+".", v.Leaf().Properties) {
				if !yield(name, member) {
					return
				}
			}
		}
	}
}

func typeInWords(v *definitions.Value) string {
	if v.Items != nil {
		return "list of " + typeInWords(v.Items)
	}
	return v.TypeName()
}

// rules says in words what a value's schema says in keywords.
func rules(v *definitions.Value) []string {
	var rules []string
	switch {
	case v.Default != nil && v.Contains((*definitions.Value).IsSecret):
		rules = append(rules, "has a default")
	case v.Default != nil:
		rules = append(rules, "default "+jsonvalue.Encode(v.Default))
	case v.Required():
		rules = append(rules, "required")
	default:
		rules = append(rules, "optional")
	}
	if v.Locked {
		rules = append(rules, "locked")
	}
	if v.Secret {
		rules = append(rules, "secret")
	}
	return append(rules, constraints(v)...)
}

func constraints(v *definitions.Value) []string {
	var rules []string
	bound := func(bounds definitions.Bounds, unit string) {
		if bounds.Max == "1" || bounds.Max == "" && bounds.Min == "1" {
			unit = strings.TrimSuffix(unit, "s")
		}
		switch {
		case bounds.Min != "" && bounds.Max != "":
			rules = append(rules, string(bounds.Min)+" to "+string(bounds.Max)+unit)
		case bounds.Min != "":
			rules = append(rules, "at least "+string(bounds.Min)+unit)
		case bounds.Max != "":
			rules = append(rules, "at most "+string(bounds.Max)+unit)
		}
	}
	if v.Items != nil {
		bound(v.Count, " items")
		for _, rule := range constraints(v.Items) {
			rules = append(rules, "each "+rule)
		}
		return rules
	}
	bound(v.Count, " members")
	bound(v.Length, " characters")
	bound(v.Range, "")
	if v.Pattern != "" {
		rules = append(rules, "matching "+v.Pattern)
	}
	if v.Bundles != nil {
		rules = append(rules, "of the bundle "+strings.Join(v.Bundles, " or "))
	}
	if v.Choices != nil {
		rules = append(rules, "one of: "+validation.ListChoices(v.Choices))
	}
	return rules
}
