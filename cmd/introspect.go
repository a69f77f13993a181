package cmd

import (
	"context"
	"errors"
	"io/fs"
	"strings"

	"github.com/spf13/cobra"

	"toolctl/cmd/internal/screen"
	"toolctl/definitions"
	"toolctl/definitions/plural"
	"toolctl/loaders/source"
	"toolctl/runner"
)

func newIntrospectCommand(inv *invocation) *cobra.Command {
	var format string
	var options runner.IntrospectOptions
	command := &cobra.Command{
		Use:   "introspect <source> [table ...]",
		Short: "Write an entity type for each table of a database",
		Long: `Write a file under entities/ for each table and view of a source that has none,
or only for those named. Nothing is overwritten. Columns named like a password,
secret or token are hidden. A table that cannot be read is skipped, and a
partition gets a type only if you name it.`,
		Example: `  toolctl introspect shop
  toolctl introspect shop Customer Invoice --writable`,
		Args: takes(1, -1, "a source, and then any tables"),
		RunE: func(command *cobra.Command, args []string) error {
			options.Source, options.Tables = args[0], args[1:]
			return runIntrospect(command.Context(), inv, options, format)
		},
	}
	addWritable(command, &options.Writable)
	addFormat(command, &format)
	return command
}

const writableHint = "--writable changes no type that exists. To make one writable, add `writable: true` to its file."

func addWritable(command *cobra.Command, writable *bool) {
	command.Flags().BoolVar(writable, "writable", false, "let tools change the rows of each table that has a key")
}

func runIntrospect(ctx context.Context, inv *invocation, options runner.IntrospectOptions, format string) error {
	root, err := inv.projectRoot()
	if err != nil {
		return err
	}
	if options.Environment, err = inv.environment(); err != nil {
		return err
	}
	types, skipped, err := runner.Introspect(ctx, root, options)
	if err != nil {
		return err
	}
	report := introspectReport{Success: true, Written: []string{}, Skipped: append([]source.SkippedTable{}, skipped...)}
	for _, t := range types {
		name, text := t.TableFile()
		switch err := createFile(root, name, text); {
		case errors.Is(err, fs.ErrExist):
			report.Skipped = append(report.Skipped, source.SkippedTable{Table: t.Table, Reason: name + " exists."})
		case err != nil:
			return cannotWrite(root, name, err)
		default:
			report.Written = append(report.Written, t.ID)
			if format != formatJSON {
				inv.stdout.Say(screen.Plain, "wrote "+name+describeHidden(t))
			}
		}
	}
	inv.rememberFields(ctx)
	report.Message = "Wrote " + plural.Count(len(report.Written), "entity type") + ", and skipped " + plural.Count(len(report.Skipped), "table") + "."
	if format == formatJSON {
		inv.stdout.JSON(report)
		return nil
	}
	printSkipped(inv, report.Skipped)
	if options.Writable && len(report.Skipped) > 0 {
		inv.stderr.Say(screen.Plain, writableHint)
	}
	inv.stderr.Say(screen.Plain, report.Message)
	return nil
}

type introspectReport struct {
	Success bool                  `json:"success"`
	Message string                `json:"message"`
	Written []string              `json:"written"`
	Skipped []source.SkippedTable `json:"skipped"`
}

func describeHidden(t *definitions.EntityType) string {
	if t.Hidden == nil {
		return ""
	}
	return screen.Line(" (hides " + strings.Join(t.Hidden, ", ") + ")")
}

func printSkipped(inv *invocation, skipped []source.SkippedTable) {
	for _, table := range skipped {
		inv.stdout.Say(screen.Plain, screen.Line("skipped "+table.Table+": "+table.Reason))
	}
}
