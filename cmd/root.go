// Package cmd is toolctl's command line. Each command has a file, with its options, a constructor and a run function.
package cmd

import (
	"cmp"
	"io"
	"os"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"github.com/spf13/viper"

	"toolctl/cmd/internal/screen"
	"toolctl/runner"
)

// Options make a binary of one's own out of toolctl.
type Options struct {
	Name      string            // what help and suggested commands call the binary; default: toolctl
	Functions []runner.Function // tools that it has in every project
}

// invocation is what every command is given: the arguments, the streams and the global settings.
type invocation struct {
	Options
	args           []string
	alias          string // the environment that was given as @name
	stdin          io.Reader
	stdinHasData   bool // it carries a batch or an input, and so no answer
	allChanges     bool // --all-changes
	stdout, stderr *screen.Stream

	globalFlags *pflag.FlagSet
	settings    *viper.Viper
	project     *runner.Project // once a command has opened it
	helpErr     error           // Cobra gives a help function no way to return one
}

// Main runs the command that the process's arguments name, and exits.
func Main(options Options) {
	collectLessOften()
	exit(execute(options, os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}

// execute runs one command line, and returns its exit status.
func execute(options Options, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	options.Name = cmp.Or(options.Name, "toolctl")
	inv := &invocation{Options: options, args: args, stdin: stdin, stdout: screen.New(stdout), stderr: screen.New(stderr)}
	inv.takeAlias()
	root := newRootCommand(inv)
	command, err := root.ExecuteC()
	if _, worded := err.(*runner.Refusal); err != nil && command == root && !worded {
		err = unknownCommand(root, err)
	}
	if inv.project != nil {
		_ = inv.project.Close() // every write was committed before it was reported
	}
	return inv.finish(command, cmp.Or(err, inv.helpErr))
}

func newRootCommand(inv *invocation) *cobra.Command {
	root := &cobra.Command{
		Use:   inv.Name + " <command>",
		Short: "Change data safely, and run typed tools",
		Long: `toolctl shows the rows that a change will write, makes it in one transaction,
and can undo it. A job that comes back becomes a tool: a YAML file with inputs,
outputs, a permission and a handler, which people, scripts and agents run alike.`,
		Example: `  toolctl init --source shop=sqlite:shop.sqlite --writable
  toolctl get customer 3
  toolctl delete customer 3
  toolctl undo 1
  toolctl list
  toolctl run greet name=Ada`,
		Version:           version(),
		SilenceErrors:     true,
		SilenceUsage:      true,
		CompletionOptions: cobra.CompletionOptions{DisableDefaultCmd: true},
	}
	root.SetArgs(append([]string{}, inv.args...)) // for nil, Cobra would read the process's own
	root.SetOut(inv.stdout)
	root.SetErr(inv.stderr)
	root.SetUsageFunc(printUsage)
	root.SetHelpFunc(printHelp)
	root.SetFlagErrorFunc(flagError)
	inv.addSettings(root.PersistentFlags())
	addGroup(root, "Read and change data", newTypesCommand(inv), newGetCommand(inv), newCountCommand(inv), newAddCommand(inv), newSetCommand(inv),
		newDeleteCommand(inv), newImportCommand(inv), newSQLCommand(inv))
	addGroup(root, "Find and run tools", newListCommand(inv), newSearchCommand(inv), newDescribeCommand(inv), newRunCommand(inv), newExploreCommand(inv))
	addGroup(root, "Review changes", newShowCommand(inv), newApplyCommand(inv), newHistoryCommand(inv), newUndoCommand(inv))
	addGroup(root, "Build a project", newInitCommand(inv), newIntrospectCommand(inv), newLintCommand(inv), newTestCommand(inv))
	addGroup(root, "Connect an agent, a shell or an editor", newMCPCommand(inv), newCompletionCommand(inv), newSchemaCommand(inv))
	root.AddCommand(newManCommand())
	root.CompletionOptions.SetDefaultShellCompDirective(cobra.ShellCompDirectiveNoFileComp)
	addCompletions(inv, root)
	return root
}

// hasTerminal reports whether a person is at both standard input and standard error.
func (inv *invocation) hasTerminal() bool {
	return screen.IsTerminal(inv.stdin) && inv.stderr.IsTerminal()
}
