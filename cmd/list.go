package cmd

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"toolctl/cmd/internal/screen"
	"toolctl/definitions"
	"toolctl/runner"
)

type listOptions struct {
	format, operation, unmet string
}

func newListCommand(inv *invocation) *cobra.Command {
	var options listOptions
	command := &cobra.Command{
		Use:     "list",
		Aliases: []string{"tool:list", "tools", "tlist"},
		Short:   "List the tools",
		Example: `  toolctl list
  toolctl list --operation=write --format=markdown
  toolctl list --unmet=only --json`,
		Args: takes(0, 0, "no arguments; to find a tool, use `search`"),
		RunE: func(*cobra.Command, []string) error { return runList(inv, options) },
	}
	options.addTo(command)
	return command
}

func (o *listOptions) addTo(command *cobra.Command) {
	o.unmet = "show"
	addFormat(command, &o.format, formatMarkdown)
	addChoice(command, &o.operation, "operation", "only tools of this `kind`", definitions.Operations()...)
	addChoice(command, &o.unmet, "unmet", "the `mode` for tools whose requirements are unmet", "show", "hide", "only")
}

func runList(inv *invocation, options listOptions) error {
	tools, err := filteredTools(inv, options)
	if err != nil {
		return err
	}
	if inv.stdout.IsTerminal() && options.format != formatJSON && options.format != formatMarkdown {
		tools = forPeople(tools)
	}
	printTools(inv, tools, options.format, "No tool matches. Leave out --operation and --unmet to see them all.")
	if i := slices.IndexFunc(tools, func(tool runner.Summary) bool { return strings.HasSuffix(tool.ID, "]") }); i >= 0 {
		inv.stderr.Say(screen.Faint, "[_by_id] marks a tool that takes an entity. From a shell, run its twin: "+tools[i].Original+"_by_id.")
	}
	if inv.project.Root() == "" && options.format != formatJSON {
		inv.stderr.Say(screen.Faint, "This folder is in no project. Make one with `"+inv.Name+" init`.")
	}
	return nil
}

func filteredTools(inv *invocation, options listOptions) ([]runner.Summary, error) {
	project, caller, err := inv.openAsCaller()
	if err != nil {
		return nil, err
	}
	tools, err := project.List(caller.Account, "")
	return slices.DeleteFunc(tools, func(tool runner.Summary) bool {
		return options.operation != "" && string(tool.Operation) != options.operation ||
			options.unmet == "hide" && tool.Unmet != "" || options.unmet == "only" && tool.Unmet == ""
	}), err
}

// forPeople puts the project's own tools first, and gives a tool and its twin one row.
func forPeople(tools []runner.Summary) []runner.Summary {
	twins := map[string]runner.Summary{} // by the ID of the original
	for _, tool := range tools {
		twins[tool.Original] = tool
	}
	var own, builtin []runner.Summary
	for _, tool := range tools {
		if tool.Original != "" {
			continue
		}
		if twin, has := twins[tool.ID]; has {
			twin.ID = tool.ID + "[" + strings.TrimPrefix(twin.ID, tool.ID) + "]"
			tool = twin
		}
		if definitions.Provider(tool.ID) == definitions.BuiltinProvider {
			builtin = append(builtin, tool)
		} else {
			own = append(own, tool)
		}
	}
	return append(own, builtin...)
}

func printTools(inv *invocation, tools []runner.Summary, format, ifNone string) {
	rows := make([][]string, len(tools))
	switch {
	case format == formatJSON:
		documents := make([]any, len(tools))
		for i, tool := range tools {
			documents[i] = tool.Document()
		}
		inv.stdout.JSON(documents)
	case len(tools) == 0:
		inv.stderr.Paragraph(ifNone)
	case format == formatMarkdown:
		for i, tool := range tools {
			rows[i] = []string{"`" + tool.ID + "`", screen.Markdown(tool.Label), string(tool.Operation), screen.Markdown(notes(tool) + tool.Description)}
		}
		inv.stdout.MarkdownTable([]string{"ID", "Label", "Operation", "Description"}, rows)
	default:
		for i, tool := range tools {
			summary, _, _ := strings.Cut(tool.Description, "\n\n")
			rows[i] = []string{tool.ID, string(tool.Operation), notes(tool) + strings.Join(strings.Fields(summary), " ")}
		}
		inv.stdout.Table([]string{"ID", "OPERATION", "DESCRIPTION"}, rows)
	}
}

// notes says what a person should know before trying to run a tool.
func notes(tool runner.Summary) string {
	var notes []string
	if !tool.Allowed {
		notes = append(notes, "no access")
	}
	switch {
	case tool.Operation == "":
		notes = append(notes, "broken: "+tool.Unmet)
	case tool.Unmet != "":
		notes = append(notes, "unmet: "+tool.Unmet)
	case !tool.Runnable:
		notes = append(notes, "needs an entity")
	case tool.Destructive:
		notes = append(notes, "destructive")
	}
	if notes == nil {
		return ""
	}
	return "(" + strings.Join(notes, ", ") + ") "
}
