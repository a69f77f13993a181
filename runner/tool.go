package runner

import (
	"context"
	"errors"
	"io/fs"
	"slices"

	"toolctl/definitions"
	"toolctl/runner/internal/catalog"
	"toolctl/runner/internal/cmdline"
	"toolctl/validation"
)

// Tool is a tool that has been read and found sound. It can run any number of times, concurrently too, without
// reading its manifest again.
type Tool struct {
	*definitions.Tool

	project *Project
	tool    *catalog.Tool
}

// Tool reads the tool of that ID. The error is a *Refusal.
func (p *Project) Tool(id string) (*Tool, error) {
	tool, err := p.catalog.Tool(id)
	if errors.Is(err, fs.ErrNotExist) {
		refusal := Refuse(ToolNotFound, "Tool '%s' not found.", id)
		refusal.Hint = p.catalog.Suggest(id)
		return nil, refusal
	} else if err != nil {
		return nil, refuse(err)
	}
	return &Tool{tool.Tool, p, tool}, nil
}

// IsCurrent reports whether reading the tool again is sure to give the same. It compares the manifest's text, which
// takes far less time. For a tool that depends on other files it is false.
func (t *Tool) IsCurrent() bool { return t.tool.IsCurrent() }

// Tools reads every sound tool, twins included, in order of ID.
func (p *Project) Tools() (tools []*Tool) {
	for _, tool := range p.catalog.Tools() {
		tools = append(tools, &Tool{tool.Tool, p, tool})
	}
	return tools
}

// FunctionName returns the name that models and MCP clients know a tool by, since theirs may hold no colon.
func FunctionName(id string) string { return catalog.FunctionName(id) }

// Run reads a tool and runs it once. The error is a *Refusal if nothing was done, and otherwise a *handler.Failure.
func (p *Project) Run(ctx context.Context, id string, request Request) (*Result, error) {
	tool, err := p.Tool(id)
	if err != nil {
		return nil, err
	}
	return tool.Run(ctx, request)
}

// Run makes one call. The error is a *Refusal if nothing was done, and otherwise a *handler.Failure.
func (t *Tool) Run(ctx context.Context, request Request) (*Result, error) {
	return t.newCall(request).run(ctx)
}

func (t *Tool) newCall(request Request) *call {
	return &call{Request: request, project: t.project, tool: t.tool}
}

// CommandLine returns the shell line that repeats a request, through the twin if it holds entities. It returns ""
// if the shell has no way to make the call.
func (t *Tool) CommandLine(request Request) string {
	c := t.newCall(request)
	if c.admit() != nil {
		return ""
	}
	if inputs := t.Inputs.AsMap(); validation.Entities(inputs, validation.Coerce(inputs, c.given)) == nil {
		return c.suggestionShell().Run(t.ID, t.Inputs, c.given)
	}
	if instead := c.steer(); instead != nil {
		return instead.Command
	}
	return ""
}

// steer returns the call that does, by type and ID, what this one could not do with an entity.
func (c *call) steer() *Instead {
	target := c.tool.Alternative()
	if target == nil {
		return nil
	}
	return &Instead{Tool: target.ID, Command: c.suggestionShell().Steer(c.tool, target, c.given)}
}

// suggestionShell keeps the flags without which a pasted line would do what the caller only meant to try.
func (c *call) suggestionShell() cmdline.Shell {
	shell := c.shell(c.access)
	if c.Reason != "" {
		shell.Flags = append(slices.Clip(shell.Flags), "--reason="+c.Reason)
	}
	if c.DryRun {
		shell.Flags = append(slices.Clip(shell.Flags), "--dry-run")
	} else if c.Preview {
		shell.Flags = append(slices.Clip(shell.Flags), "--preview")
	}
	return shell
}
