package cmd

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
)

const helpWidth = 80

// addGroup adds commands that help lists under one title.
func addGroup(root *cobra.Command, title string, commands ...*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: title, Title: title})
	for _, command := range commands {
		command.GroupID = title
	}
	root.AddCommand(commands...)
}

// commandsIn returns the commands of a group.
func commandsIn(root *cobra.Command, group *cobra.Group) []*cobra.Command {
	return slices.DeleteFunc(slices.Clone(root.Commands()), func(command *cobra.Command) bool { return command.GroupID != group.ID })
}

// printHelp starts with what a command is for, and examples of it.
func printHelp(command *cobra.Command, _ []string) {
	_, _ = fmt.Fprint(command.OutOrStdout(), command.Short+".\n\n"+command.UsageString()) // the stream keeps its error
}

// printUsage replaces Cobra's own, which does not wrap the flags. A template could, but would keep the linker from
// dropping unused methods.
func printUsage(command *cobra.Command) error {
	var sections []string
	add := func(title, lines string) {
		if lines = strings.TrimRight(lines, "\n "); lines != "" {
			sections = append(sections, title+":\n"+lines+"\n")
		}
	}
	add("Examples", command.Example)
	add("Usage", "  "+command.UseLine())
	add("Aliases", "  "+strings.Join(command.Aliases, ", "))
	if command.Long != "" {
		sections = append(sections, command.Long+"\n")
	}
	for _, group := range command.Groups() {
		var lines strings.Builder
		for _, child := range commandsIn(command, group) {
			fmt.Fprintf(&lines, "  %-*s %s\n", child.NamePadding(), child.Name(), child.Short)
		}
		add(group.Title, lines.String())
	}
	add("Flags", command.LocalFlags().FlagUsagesWrapped(helpWidth))
	add("Global flags", command.InheritedFlags().FlagUsagesWrapped(helpWidth))
	if command.HasSubCommands() {
		sections = append(sections, "For more about a command, run `"+command.Name()+" <command> --help`.\n")
	}
	_, err := fmt.Fprint(command.OutOrStderr(), strings.Join(sections, "\n"))
	return err
}
