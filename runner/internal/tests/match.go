// Package tests judges the `tests` in manifests: it matches what each expects against the JSON result of its call.
package tests

import (
	"fmt"
	"maps"
	"slices"
	"strconv"

	"toolctl/definitions"
	"toolctl/definitions/jsonvalue"
	"toolctl/validation"
)

// ResultKeys returns every top-level key that runner.Report can give a test.
func ResultKeys() []string {
	return []string{
		"success", "message", "outputs", "stdout", "preview", "changes", "tables", "undoable", "why_not", "unrecorded", "policy_breach", "dry_run", "inputs", "command",
		"failure", "category", "exit_code", "rolled_back", "outcome_unknown", "error", "error_type", "violations", "instead", "hint",
	}
}

// Check returns what is wrong with the result of a test's call, which may have failed with callErr. Each value in a
// mismatch goes through mask.
func Check(tool *definitions.Tool, test definitions.Test, report jsonvalue.Object, callErr error, mask func(string) string) (problems []string) {
	const maxShown = 10
	parsed, err := jsonvalue.ParseStored(jsonvalue.Append(nil, report))
	if err != nil {
		return []string{fmt.Sprintf("The result cannot be checked: %s.", err)}
	}
	outputs, inputs := tool.Outputs.AsMap(), tool.Inputs.AsMap() // by their declared types, so that a decimal needs no quotes
	outputs.Name, inputs.Name = "outputs", "inputs"
	expected, _ := test.Expect.As(definitions.Values{outputs, inputs}.AsMap()).(map[string]any)
	result := parsed.(map[string]any)
	mismatches := Match(expected, result)
	for _, mismatch := range mismatches[:min(len(mismatches), maxShown)] {
		problems = append(problems, mismatch.Describe(mask))
	}
	if len(mismatches) > maxShown {
		problems = append(problems, fmt.Sprintf("These are the first %d of %d mismatches.", maxShown, len(mismatches)))
	}
	switch {
	case mismatches == nil:
	case callErr != nil:
		problems = append(problems, callErr.Error())
	case result["dry_run"] == true && slices.ContainsFunc(mismatches, func(m Mismatch) bool { return m.Missing && len(m.Path) == 1 }):
		problems = append(problems, "A dry run does not start the tool, so it has no outputs, changes or tables. Expect its inputs, its command or a refusal.")
	}
	return problems
}

// Mismatch is one place where a result is not as expected.
type Mismatch struct {
	Path      validation.Path
	Want, Got any
	Missing   bool // the result has nothing at Path
}

// Match returns the mismatches, in order of path. A failure that the test does not foresee is the only one, as the
// rest would follow from it.
func Match(expected, result map[string]any) []Mismatch {
	namesOutcome := slices.ContainsFunc([]string{"success", "error_type", "failure"}, func(key string) bool {
		_, named := expected[key]
		return named
	})
	if !namesOutcome && result["success"] != true {
		return []Mismatch{{Path: validation.Path{"success"}, Want: true, Got: false}}
	}
	return match(nil, expected, result)
}

func match(path validation.Path, want, got any) (mismatches []Mismatch) {
	wantMap, wantIsMap := want.(map[string]any)
	gotMap, gotIsMap := got.(map[string]any)
	wantList, wantIsList := want.([]any)
	gotList, gotIsList := got.([]any)
	switch {
	case wantIsMap && gotIsMap:
		for _, name := range slices.Sorted(maps.Keys(wantMap)) {
			if member, found := gotMap[name]; found {
				mismatches = append(mismatches, match(path.With(name), wantMap[name], member)...)
			} else {
				mismatches = append(mismatches, Mismatch{Path: path.With(name), Want: wantMap[name], Missing: true})
			}
		}
	case wantIsList && gotIsList && len(wantList) == len(gotList):
		for i := range wantList {
			mismatches = append(mismatches, match(path.With(strconv.Itoa(i)), wantList[i], gotList[i])...)
		}
	case !jsonvalue.Equal(want, got):
		return []Mismatch{{Path: path, Want: want, Got: got}}
	}
	return mismatches
}

// Describe gives the path and both values, each of which goes through mask.
func (m Mismatch) Describe(mask func(string) string) string {
	got := "nothing"
	if !m.Missing {
		got = describe(m.Got, mask)
	}
	return fmt.Sprintf("%s: expected %s, got %s.", m.Path, describe(m.Want, mask), got)
}

// describe masks before it shortens, as a part of a secret would not be found.
func describe(value any, mask func(string) string) string {
	text := mask(jsonvalue.Encode(value))
	switch value := value.(type) {
	case []any:
		return fmt.Sprintf("%s (length %d)", shorten(text), len(value))
	case map[string]any:
		return shorten(text)
	}
	return text
}

func shorten(text string) string {
	const maxCharacters = 300
	if start := fmt.Sprintf("%.*s", maxCharacters, text); start != text {
		return start + "…"
	}
	return text
}
