package runner

import (
	"context"
	"errors"
	"io/fs"
	"time"

	"toolctl/definitions"
	"toolctl/runner/internal/catalog"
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

// WatchTools calls changed within about a second of a manifest being added, edited or removed, until ctx ends.
func (p *Project) WatchTools(ctx context.Context, changed func()) {
	last := p.catalog.ManifestsVersion()
	go func() {
		for tick := time.Tick(time.Second); ctx.Err() == nil; <-tick {
			if version := p.catalog.ManifestsVersion(); version != last {
				last = version
				changed()
			}
		}
	}()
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
