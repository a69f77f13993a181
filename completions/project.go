package completions

import (
	"cmp"
	"slices"
	"strings"

	"toolctl/definitions"
	"toolctl/runner"
	"toolctl/validation"
)

// Project is a project as one account sees it. Its methods may offer more than was typed: see Matching.
type Project struct {
	Runner  *runner.Project
	Account runner.Account
}

// Tools offers the ID of any tool.
func (p Project) Tools(typed string) []Candidate { return p.tools(typed, false) }

// RunnableTools offers the IDs of the tools that need no entity passed to them.
func (p Project) RunnableTools(typed string) []Candidate { return p.tools(typed, true) }

func (p Project) tools(typed string, onlyRunnable bool) []Candidate {
	tools, _ := p.Runner.List(p.Account, typed)
	var ids []Candidate
	for _, tool := range tools {
		if tool.Runnable || !onlyRunnable {
			ids = append(ids, Candidate{tool.ID, cmp.Or(tool.Description, tool.Label)})
		}
	}
	return ids
}

// TestedTools offers the IDs of the tools that have tests.
func (p Project) TestedTools(typed string) []Candidate {
	tests, _ := p.Runner.Tests(p.Account, typed+"*")
	tested := map[string]bool{}
	for _, test := range tests {
		tested[test.Tool] = true
	}
	return slices.DeleteFunc(p.Tools(typed), func(tool Candidate) bool { return !tested[tool.Word] })
}

// Outputs offers the next part of a path into a tool's outputs.
func (p Project) Outputs(toolID, typed string) []Candidate {
	tool, err := p.Runner.Tool(toolID)
	if err != nil {
		return nil
	}
	parents, _ := splitPath(typed)
	v := tool.Outputs.AsMap()
	for _, name := range parents {
		if v = cmp.Or(v.Items, v.Member(name)); v.IsEntity() {
			v = validation.Reference()
		}
	}
	var paths []Candidate
	for _, output := range v.Properties {
		path := joinPath(parents, output.Name)
		paths = append(paths, Candidate{path, describe(output)})
		if output.IsEntity() || len(output.Properties) > 0 {
			paths = append(paths, Candidate{path + ".", "A part of it"})
		}
	}
	return paths
}

func describe(v *definitions.Value) string { return cmp.Or(v.Description, v.Label) }

func splitPath(path string) (parents []string, name string) {
	parts := strings.Split(path, ".")
	return parts[:len(parts)-1], parts[len(parts)-1]
}

func joinPath(parents []string, name string) string {
	if len(parents) == 0 {
		return name
	}
	return strings.Join(parents, ".") + "." + name
}
