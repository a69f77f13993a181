package cmd

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"toolctl/completions"
)

// tabPress is a command line at the moment of a TAB. Its flags have been parsed.
type tabPress struct {
	command *cobra.Command
	args    []string
	typed   string
}

// offer answers a TAB.
type offer func(tabPress) []completions.Candidate

// addCompletions says what TAB offers for a command, its flags and its children. It reads nothing until TAB is pressed.
func addCompletions(inv *invocation, command *cobra.Command) {
	if !command.HasParent() {
		command.ValidArgsFunction = offerAliases(inv).complete
	}
	if isShortCommand(command.Name()) {
		command.ValidArgsFunction = inProject(inv, offerShortArguments).complete
	}
	switch command.Name() {
	case "run":
		command.ValidArgsFunction = inProject(inv, inv.offerRunArguments).complete
	case "describe", "explore":
		command.ValidArgsFunction = inProject(inv, offerOneTool).complete
	case "test":
		command.ValidArgsFunction = inProject(inv, offerTestedTools).complete
	case "history", "forget", "undo":
		command.ValidArgsFunction = inProject(inv, offerRuns).completeInOrder
	case "show", "apply":
		command.ValidArgsFunction = offer(func(tab tabPress) []completions.Candidate { return completions.Files(tab.typed) }).complete
	case "introspect":
		command.ValidArgsFunction = offerSourceThenTables(inv).complete
	}
	register := func(flag *pflag.Flag) {
		if values := flagValues(inv, flag); values != nil {
			_ = command.RegisterFlagCompletionFunc(flag.Name, values.complete) // it fails only if the flag has one
		}
		if inv.completing() { // Cobra would show the backquotes that mark the name of the flag's value
			_, flag.Usage = pflag.UnquoteUsage(flag)
		}
	}
	command.Flags().VisitAll(register)
	command.PersistentFlags().VisitAll(register)
	for _, child := range command.Commands() {
		addCompletions(inv, child)
	}
}

// flagValues returns nil for a flag whose values cannot be known.
func flagValues(inv *invocation, flag *pflag.Flag) offer {
	if flag, isChoice := flag.Value.(*choice); isChoice {
		return func(tabPress) (words []completions.Candidate) {
			for _, word := range flag.choices {
				words = append(words, completions.Candidate{Word: word})
			}
			return words
		}
	}
	if input := flag.Annotations[inputAnnotation]; input != nil {
		return inProject(inv, offerInput(input[0]))
	}
	switch flag.Name {
	case "where":
		return inProject(inv, offerConditions)
	case "env":
		return fromSettings(inv, completions.Environments)
	case "user", "by":
		return fromSettings(inv, completions.UserNames)
	case "uid":
		return fromSettings(inv, completions.UIDs)
	case "tool":
		return inProject(inv, offerTools)
	case "tools":
		return inProject(inv, offerToolList)
	case "field":
		return inProject(inv, inv.offerOutputs)
	case "input":
		return inProject(inv, inv.offerInputFlag)
	}
	switch kind, _ := pflag.UnquoteUsage(flag); strings.ToLower(kind) {
	case "folder":
		return func(tab tabPress) []completions.Candidate { return completions.Folders(tab.typed) }
	case "file", "path":
		return func(tab tabPress) []completions.Candidate { return completions.Files(tab.typed) }
	}
	return nil
}

func (o offer) complete(command *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	var lines []string
	directive := cobra.ShellCompDirectiveNoFileComp
	for _, candidate := range completions.Matching(typed, o(tabPress{command, args, typed})) {
		lines = append(lines, candidate.String())
		if candidate.Unfinished() {
			directive |= cobra.ShellCompDirectiveNoSpace
		}
	}
	return lines, directive
}

func (o offer) completeInOrder(command *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	lines, directive := o.complete(command, args, typed)
	return lines, directive | cobra.ShellCompDirectiveKeepOrder
}

// inProject offers nothing unless the project and account that the line names are sound.
func inProject(inv *invocation, within func(completions.Project, tabPress) []completions.Candidate) offer {
	return func(tab tabPress) []completions.Candidate {
		project, caller, err := inv.openAsCaller()
		if err != nil {
			return nil
		}
		return within(completions.Project{Runner: project, Account: caller.Account}, tab)
	}
}

func fromSettings(inv *invocation, read func(root string) []completions.Candidate) offer {
	return func(tabPress) []completions.Candidate {
		root, _ := inv.projectRoot()
		return read(root)
	}
}

func offerAliases(inv *invocation) offer {
	return func(tab tabPress) []completions.Candidate {
		if !strings.HasPrefix(tab.typed, "@") {
			return nil
		}
		return completions.Prefixed("@", fromSettings(inv, completions.Environments)(tab))
	}
}

func offerSourceThenTables(inv *invocation) offer {
	return func(tab tabPress) []completions.Candidate {
		root, _ := inv.projectRoot()
		if len(tab.args) == 0 {
			return completions.Databases(root)
		}
		environment, _ := inv.environment()
		return completions.Tables(tab.command.Context(), root, environment, tab.args[0], tab.args[1:])
	}
}

func offerOneTool(project completions.Project, tab tabPress) []completions.Candidate {
	if len(tab.args) > 0 {
		return nil
	}
	return withShortNames(project.Tools, tab.typed)
}

func offerTools(project completions.Project, tab tabPress) []completions.Candidate {
	return project.Tools(tab.typed)
}

func offerTestedTools(project completions.Project, tab tabPress) []completions.Candidate {
	return project.TestedTools(tab.typed)
}

func offerRuns(project completions.Project, tab tabPress) []completions.Candidate {
	isUndo := tab.command.Name() == "undo"
	if len(tab.args) > 0 && !isUndo {
		return nil
	}
	return slices.DeleteFunc(project.Runs(tab.command.Context(), isUndo), func(run completions.Candidate) bool { return slices.Contains(tab.args, run.Word) })
}

func offerToolList(project completions.Project, tab tabPress) []completions.Candidate {
	last := strings.LastIndex(tab.typed, ",") + 1
	return completions.Prefixed(tab.typed[:last], project.Tools(tab.typed[last:]))
}

// withShortNames adds the built-in tools without their provider, once the start of such a name has been typed.
func withShortNames(tools func(typed string) []completions.Candidate, typed string) []completions.Candidate {
	candidates := tools(typed)
	if typed == "" {
		return candidates
	}
	for _, tool := range tools(builtin(typed)) {
		tool.Word = strings.TrimPrefix(tool.Word, builtin(""))
		if !slices.ContainsFunc(candidates, func(own completions.Candidate) bool { return own.Word == tool.Word }) {
			candidates = append(candidates, tool)
		}
	}
	return candidates
}

func (inv *invocation) offerRunArguments(project completions.Project, tab tabPress) []completions.Candidate {
	if len(tab.args) == 0 {
		return withShortNames(project.RunnableTools, tab.typed)
	}
	tool, err := inv.tool(tab.args[0])
	if err != nil {
		return nil
	}
	var flags []string
	if flag := tab.command.Flag("input"); flag != nil {
		if values, isList := flag.Value.(pflag.SliceValue); isList {
			flags = values.GetSlice()
		}
	}
	values, pairs := cutValues(tab.args[1:])
	byPosition, earlier := inputsByPosition(tool, nil, len(values)+1), slices.Concat(flags, pairs)
	for i, value := range values {
		if byPosition[i] != nil {
			earlier = append(earlier, byPosition[i].Name+"="+value)
		}
	}
	candidates := completions.Matching(tab.typed, project.Inputs(tab.command.Context(), tool.ID, earlier, tab.typed))
	if next := byPosition[len(values)]; candidates == nil && next != nil && len(pairs) == 0 { // no name fits, so it is a value
		candidates = project.InputsUnder(tab.command.Context(), tool.ID, earlier, next.Name+"=", tab.typed)
	}
	return candidates
}

func (inv *invocation) offerInputFlag(project completions.Project, tab tabPress) []completions.Candidate {
	if path, isFile := strings.CutPrefix(tab.typed, "@"); isFile {
		return completions.Prefixed("@", completions.Files(path))
	}
	if len(tab.args) == 0 {
		return nil
	}
	return inv.offerRunArguments(project, tab)
}

func (inv *invocation) offerOutputs(project completions.Project, tab tabPress) []completions.Candidate {
	if len(tab.args) == 0 {
		return nil
	} else if tab.command.Name() == "add" {
		return project.Outputs(builtin("entity_create"), tab.typed)
	}
	tool, err := inv.tool(tab.args[0])
	if err != nil {
		return nil
	}
	return project.Outputs(tool.ID, tab.typed)
}
