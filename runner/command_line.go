package runner

import (
	"cmp"
	"maps"
	"slices"

	"toolctl/definitions"
	"toolctl/runner/internal/cmdline"
	"toolctl/validation"
)

// CommandLine returns the shell line that repeats a request, through the twin if it holds entities. It returns ""
// if the shell has no way to make the call.
func (t *Tool) CommandLine(request Request) string {
	c := t.newCall(request)
	if c.admit() != nil {
		return ""
	}
	return c.commandLine(c.given)
}

// CommandLine returns the shell line that makes the same call, with a type and an ID in place of each handle. It
// returns "" if the shell has no way to make it.
func (p *Proposal) CommandLine() string {
	c := p.call
	if ids := p.Undoes(); ids != nil { // a shell is another invoker, so it has no way to an agent's own undo
		shell := c.suggestionShell()
		return cmdline.Write(append([]string{cmp.Or(shell.Program, "toolctl"), "undo"}, ids...), definitions.Values{}.AsMap(), map[string]any{}, shell.Flags)
	} else if c.tool.Base != nil {
		return c.commandLineOfCalls()
	} else if c.tool.Handler.ShellCall != nil {
		id, inputs := c.tool.Handler.ShellCall(c.inputs())
		target, _ := c.project.catalog.Tool(id) // a built-in one
		return c.suggestionShell().Run(id, target.Inputs, inputs)
	}
	if slices.ContainsFunc(p.Subjects, (*definitions.Entity).IsUnsaved) {
		return ""
	}
	inputs := maps.Clone(c.inputs())
	if c.tool.IsTwin() {
		inputs = maps.Clone(c.checked)
	}
	maps.DeleteFunc(inputs, func(name string, _ any) bool { // defaults go without saying
		_, given := c.given[name]
		return !given
	})
	return c.commandLine(inputs)
}

func (c *call) commandLine(inputs map[string]any) string {
	if validation.Entities(c.tool.InputMap, validation.Coerce(c.tool.InputMap, inputs)) == nil {
		return c.suggestionShell().Run(c.tool.ID, c.tool.Inputs, inputs)
	}
	if instead := c.steer(inputs); instead != nil {
		return instead.Command
	}
	return ""
}

// steer returns the call that does, by type and ID, what this one could not do with an entity.
func (c *call) steer(inputs map[string]any) *Instead {
	target := c.tool.Alternative()
	if target == nil {
		return nil
	}
	return &Instead{Tool: target.ID, Command: c.suggestionShell().Steer(c.tool, target, inputs)}
}

// suggestionShell keeps the flags without which a pasted line would do what the caller only meant to try.
func (c *call) suggestionShell() cmdline.Shell {
	shell := c.shell(c.access)
	if c.Reason != "" {
		shell.Flags = append(slices.Clip(shell.Flags), "--reason="+c.Reason)
	}
	for _, field := range c.Volatile {
		shell.Flags = append(slices.Clip(shell.Flags), "--volatile="+field)
	}
	if c.DryRun {
		shell.Flags = append(slices.Clip(shell.Flags), "--dry-run")
	} else if c.Plan != "" {
		shell.Flags = append(slices.Clip(shell.Flags), "--plan="+c.Plan)
	} else if c.Preview {
		shell.Flags = append(slices.Clip(shell.Flags), "--preview")
	}
	return shell
}
