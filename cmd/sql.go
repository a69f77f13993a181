package cmd

import (
	"context"
	"unicode/utf8"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"toolctl/definitions"
	"toolctl/runner"
)

type sqlOptions struct {
	runOptions
	flags        *pflag.FlagSet
	file, source string
	write        bool
}

func newSQLCommand(inv *invocation) *cobra.Command {
	command := &cobra.Command{
		Use:   "sql <statement> [name=value ...]",
		Short: "Run SQL, with a preview and an undo if it writes",
		Long: `Run SQL on a database. A pair gives the value of a :name in it.

A query runs read-only. Anything else shows its preview and asks, and several
statements run in one transaction. A change of schema has no preview or undo.`,
		Example: `  toolctl sql "select name, email from customer where id = :id" id=3
  toolctl sql "delete from customer where email like '%@test.example'"
  toolctl @prod sql -f fix.sql --expect 12 --reason='ticket 81'`,
	}
	options := sqlOptions{flags: command.Flags()}
	options.flags.StringVarP(&options.file, "file", "f", "", "read the statements from this `file`, or -")
	options.flags.StringVar(&options.source, "source", "", "the database's `name`, if there are several")
	options.flags.BoolVar(&options.write, "write", false, "run a query as a write, as for a function that changes rows")
	addExpect(options.flags)
	completesAs(command, "source", "source")
	return newShortCommand(inv, command, &options.runOptions, writeFlags(), func(ctx context.Context, args []string) error {
		return runSQL(ctx, inv, &options, args)
	})
}

func runSQL(ctx context.Context, inv *invocation, o *sqlOptions, args []string) error {
	project, err := inv.open()
	if err != nil {
		return err
	}
	var text string
	switch {
	case o.flags.Changed("file"):
		reader := inputReader{stdin: inv.stdin, room: definitions.MaxInputBytes}
		content, err := unlessInterrupted(ctx, func() ([]byte, error) { return reader.file(o.file, "--file="+o.file) })
		if err != nil && ctx.Err() == nil {
			return runner.Refuse(runner.InvalidOption, "%w", err)
		} else if err != nil {
			return err
		}
		text, o.stdinTaken = string(content), reader.stdinTaken
	case len(args) == 0:
		return invalidOption("`"+inv.Name+" sql` takes a statement in quotes, or -f and a file.", "See `"+inv.Name+" sql --help`.")
	default:
		text, args = args[0], args[1:]
	}
	if !utf8.ValidString(text) {
		return runner.Refuse(runner.InvalidOption, "The SQL is not UTF-8 text. Save the file as UTF-8, or set the terminal to it.")
	}
	if o.givePairs("params", args) != nil {
		return invalidOption("After the statement, each argument must be name=value.", "Put quotes around the whole statement, and around a value that holds spaces.")
	}
	o.id, o.given["sql"] = builtin("sql_execute"), text
	if !o.write && project.LooksLikeRead(o.source, text) {
		o.id = builtin("sql_query")
	}
	if o.giveText("source", o.source); o.id == builtin("sql_query") && o.flags.Changed("expect") {
		return runner.Refuse(runner.InvalidOption, "--expect is for a statement that writes, and this is a query.")
	}
	o.giveExpect(o.flags)
	return runTool(ctx, inv, o.runOptions)
}
