package runner

import (
	"cmp"
	"slices"
	"strings"

	"toolctl/definitions"
)

// Test is one of the `tests` in a manifest. A broken manifest counts as one test, which fails.
type Test struct {
	Tool, Name string // Tool is the ID that the manifest declares

	declared definitions.Test
	target   *Tool // the tool, or its twin
	broken   error
}

// Tests returns the tests of the tools that the patterns name, or with none, of every tool. They are in order of
// ID, and then as declared. A pattern is an ID that may end in *. The error is a *Refusal.
func (p *Project) Tests(as Account, patterns ...string) (tests []Test, err error) {
	if p.Root() == "" {
		return nil, noProject()
	}
	listed, err := p.List(as, "")
	if err != nil {
		return nil, err
	}
	if len(patterns) == 0 {
		patterns = []string{"*"}
	}
	var ids []string
	for _, pattern := range patterns {
		matched, err := p.declaredMatches(listed, pattern)
		if err != nil {
			return nil, err
		}
		ids = append(ids, matched...)
	}
	slices.Sort(ids)
	for _, id := range slices.Compact(ids) {
		tests = append(tests, p.testsOf(id)...)
	}
	return tests, nil
}

// declaredMatches returns the IDs that a pattern matches, with each twin's replaced by its original's.
func (p *Project) declaredMatches(listed []Summary, pattern string) (ids []string, err error) {
	for _, tool := range listed {
		if definitions.Matches(pattern, tool.ID) {
			ids = append(ids, cmp.Or(tool.Original, tool.ID))
		}
	}
	if ids != nil {
		return ids, nil
	}
	if strings.Contains(pattern, "*") {
		refusal := Refuse(ToolNotFound, "No tool matches '%s'.", pattern)
		refusal.Hint = "A * may stand only at the end of an ID. See the tools with `toolctl list`."
		return nil, refusal
	}
	if _, err := p.Tool(pattern); definitions.Mistakes(err) == nil {
		return nil, err
	}
	return []string{pattern}, nil // the twin of a broken manifest, which is not listed
}

func (p *Project) testsOf(id string) (tests []Test) {
	tool, err := p.Tool(id)
	if err != nil {
		return []Test{{Tool: id, Name: "the manifest is valid", broken: err}}
	}
	if other := tool.tool.Alternative(); other != nil && other.Original.ID == id {
		tool = &Tool{other.Tool, p, other}
	}
	for _, test := range tool.Tests {
		tests = append(tests, Test{Tool: id, Name: test.Name, declared: test, target: tool})
	}
	return tests
}
