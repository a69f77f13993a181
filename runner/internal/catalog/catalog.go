// Package catalog finds a project's tools: manifests, tools written in Go, and the twins of both.
package catalog

import (
	"slices"
	"strings"
	"sync"

	"toolctl/definitions"
	"toolctl/definitions/suggest"
	"toolctl/runner/internal/entities"
	"toolctl/runner/internal/job"
	"toolctl/runner/internal/toolbelt"
	"toolctl/runner/internal/undo"
	"toolctl/validation"
)

// Catalog reads each tool when it is asked for. It is safe for concurrent use.
type Catalog struct {
	Files      *definitions.Project
	Registry   *entities.Registry
	registered sync.Map // ID to *job.GoTool
}

// Register adds a tool written in Go, and reports whether its ID was still free.
func (c *Catalog) Register(id string, tool *job.GoTool) bool {
	_, taken := c.registered.LoadOrStore(id, tool)
	return !taken
}

// RegisteredIDs returns the IDs given to Register, in no particular order.
func (c *Catalog) RegisteredIDs() (ids []string) {
	for id := range c.registered.Range {
		ids = append(ids, id.(string))
	}
	return ids
}

func (c *Catalog) goTool(id string) *job.GoTool {
	if registered, ok := c.registered.Load(id); ok {
		return registered.(*job.GoTool)
	}
	return toolbelt.Find(id)
}

func (c *Catalog) goToolIDs(prefix string) []string {
	return slices.DeleteFunc(append(toolbelt.IDs(), c.RegisteredIDs()...), func(id string) bool { return !strings.HasPrefix(id, prefix) })
}

// Tool reads a tool or a twin. It returns fs.ErrNotExist, or definition errors along with what could be read.
func (c *Catalog) Tool(id string) (*Tool, error) { return c.newResolver().tool(id) }

// Undo returns the tool that takes back a recorded run. It is apart from all others, so that its ID stays free.
func (c *Catalog) Undo() (*Tool, error) {
	goTool := undo.Tool()
	definition, err := c.Files.Signature(undo.ID, []byte(goTool.Manifest))
	if err != nil {
		return nil, err
	}
	t := &Tool{Tool: definition, Handler: goTool.Handler, catalog: c}
	t.deriveFields()
	return t, validation.Settle(t.Inputs).Err()
}

// Tools reads every sound tool, twins included, in order of ID.
func (c *Catalog) Tools() (tools []*Tool) {
	for _, id := range c.declaredIDs() {
		if tool, err := c.newResolver().declared(id); err == nil {
			tools = append(tools, c.withTwin(tool)...)
		}
	}
	slices.SortFunc(tools, func(a, b *Tool) int { return strings.Compare(a.ID, b.ID) })
	return tools
}

// withTwin adds the tool's twin, unless it has none or a manifest takes its place.
func (c *Catalog) withTwin(tool *Tool) []*Tool {
	if tool.HasTwin() && !c.declares(tool.InsteadID()) {
		return []*Tool{tool, tool.twin()}
	}
	return []*Tool{tool}
}

func (c *Catalog) declares(id string) bool { return c.goTool(id) != nil || c.Files.HasTool(id) }

// declaredIDs returns every ID in order, twins aside.
func (c *Catalog) declaredIDs() []string {
	ids := c.goToolIDs("")
	for _, file := range c.Files.ToolFiles("") {
		if definitions.IsToolID(file.ID) {
			ids = append(ids, file.ID)
		}
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

// Suggest returns the hint for an ID that no tool has.
func (c *Catalog) Suggest(id string) string {
	const maxSuggested = 3
	ids := c.declaredIDs()
	near := suggest.Nearest(strings.ReplaceAll(id, "/", ":"), ids)
	for _, other := range ids {
		if !slices.Contains(near, other) && (strings.HasSuffix(other, ":"+id) || strings.HasPrefix(other, id+":")) {
			near = append(near, other)
		}
	}
	switch {
	case slices.ContainsFunc(c.Files.ToolFiles(id), func(file definitions.File) bool { return file.ID == id }):
		return "Rename its file: each part of an ID " + definitions.IDRule + "."
	case len(near) > 0:
		return "Did you mean " + strings.Join(near[:min(len(near), maxSuggested)], " or ") + "?"
	case c.Files.Root == "":
		return "This folder is in no project, so there are only the built-in tools. Make one with `toolctl init`, or name one with --project."
	}
	return "See the tools with `toolctl list`, or find one with `toolctl search`."
}
