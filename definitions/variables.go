package definitions

import (
	"cmp"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
)

// Variables are the environment variables that settings, requirements and programs see: the process's own, between
// two layers from the settings. The zero Variables are the process's alone.
type Variables struct {
	defaults, overrides layer
}

type layer map[string]variable

type variable struct {
	value string
	// lacks is an unset variable that a value in `env` is built from. The value then counts as unset, and hides the
	// weaker layers. Only what uses it is refused.
	lacks string
}

func (v Variables) find(name string) (found variable, declared bool) {
	if found, declared = v.overrides[name]; declared {
		return found, true
	}
	if value, set := os.LookupEnv(name); set {
		return variable{value: value}, true
	}
	found, declared = v.defaults[name]
	return found, declared
}

// Lookup returns a variable's value, and whether it is set.
func (v Variables) Lookup(name string) (value string, set bool) {
	found, declared := v.find(name)
	return found.value, declared && found.lacks == ""
}

// Lacks returns the unset variable that keeps this one of `env` from having a value, or "".
func (v Variables) Lacks(name string) string {
	found, _ := v.find(name)
	return found.lacks
}

// Environ returns NAME=value entries for a program. Where a name repeats, the last holds.
func (v Variables) Environ() []string {
	return slices.DeleteFunc(slices.Concat(v.defaults.entries(), os.Environ(), v.overrides.entries()), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return v.Lacks(name) != ""
	})
}

func (l layer) entries() (list []string) {
	for _, name := range slices.Sorted(maps.Keys(l)) {
		list = append(list, name+"="+l[name].value)
	}
	return list
}

// Expand replaces each ${VAR} and ${VAR:-default}. Unset names the first variable that has no value and no default.
func (v Variables) Expand(text string) (expanded, unset string) {
	if !strings.Contains(text, "${") {
		return text, ""
	}
	expanded = regexp.MustCompile(`\$\{\w+(:-[^}]*)?\}`).ReplaceAllStringFunc(text, func(reference string) string {
		name, fallback, hasFallback := strings.Cut(reference[len("${"):len(reference)-len("}")], ":-")
		found, declared := v.find(name)
		switch {
		case found.lacks != "":
			unset = cmp.Or(unset, found.lacks)
		case hasFallback && found.value == "":
			return fallback
		case !declared:
			unset = cmp.Or(unset, name)
		}
		return found.value
	})
	return expanded, unset
}
