package cmd

import (
	"context"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"toolctl/cmd/internal/mcpserver"
	"toolctl/cmd/internal/screen"
	"toolctl/definitions"
	"toolctl/runner"
	"toolctl/runner/connector"
	"toolctl/runner/handler"
)

func newMCPCommand(inv *invocation) *cobra.Command {
	var tools []string
	command := &cobra.Command{
		Use:   "mcp",
		Short: "Serve tools to an agent over MCP",
		Long: `Serve tools over the Model Context Protocol, on standard input and output. The
server runs as one account, and passes entities as handles.

Choose the tools with --tools or the mcp.tools setting. With neither, only tools
that do not modify are offered. A person must approve each destructive call, or
the calls that the mcp.approve setting names.`,
		Example: `  toolctl mcp
  toolctl mcp --user=agent --tools='blog:*,tool_belt:entity_list'`,
		Args: takes(0, 0, "no arguments; choose tools with --tools"),
		RunE: func(command *cobra.Command, _ []string) error {
			if command.Flags().Changed("tools") && len(tools) == 0 {
				return runner.Refuse(runner.InvalidOption, "--tools is empty. Name some tools, or leave the flag out.")
			}
			return runMCP(inv.catchSignals(command), inv, tools)
		},
	}
	command.Flags().StringSliceVar(&tools, "tools", nil, "offer these `IDs`; a trailing * matches any ending")
	return command
}

func runMCP(ctx context.Context, inv *invocation, tools []string) error {
	project, caller, err := inv.openAsCaller()
	if err != nil {
		return err
	}
	server, err := mcpserver.New(project, inv.Name, version(), connector.Options{
		Account: caller.Account, Tools: tools, Stderr: inv.stderr.Raw, Program: caller.Program, Flags: caller.Flags,
	})
	if err != nil {
		return err
	}
	warnOfUnoffered(inv, server.Connector, tools)

	os.Stdout = os.Stderr // what a Go function prints must not reach the client
	if err := server.Serve(ctx, inv.stdin, inv.stdout); err != nil && ctx.Err() == nil {
		return handler.Fail(handler.Runtime, "The MCP session ended: %w.", err)
	}
	return context.Cause(ctx)
}

// warnOfUnoffered tells whoever set the server up why the agent will not see what they named.
func warnOfUnoffered(inv *invocation, c *connector.Connector, patterns []string) {
	if inv.project.Root() == "" {
		inv.stderr.Say(screen.Warning, "This folder is in no project, so there are only the built-in tools. Name one with --project.")
	}
	if len(patterns) == 0 {
		patterns = inv.project.AgentTools()
	}
	if len(patterns) == 0 {
		return
	}
	functions := c.Functions()
	for _, pattern := range patterns {
		if !slices.ContainsFunc(functions, func(f connector.Function) bool { return definitions.Matches(pattern, f.Tool.ID) }) {
			inv.stderr.Say(screen.Warning, "'"+pattern+"' matches no sound tool that this account may run. See `"+inv.Name+" list`.")
		}
	}
}
