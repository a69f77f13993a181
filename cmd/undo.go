package cmd

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"toolctl/cmd/internal/screen"
	"toolctl/definitions/plural"
	"toolctl/runner"
)

// maxChangesShown is how many changes an undo shows before it asks. It offers to show more.
const maxChangesShown = 1000

type undoOptions struct {
	run, format, reason, plan string
	volatile                  []string
	preview, yes, skipChanged bool
}

func newUndoCommand(inv *invocation) *cobra.Command {
	var options undoOptions
	command := &cobra.Command{
		Use:        "undo <run>...",
		SuggestFor: []string{"rollback", "revert"},
		Short:      "Take back recorded runs",
		Long: `Take back what recorded runs changed, in one transaction. It restores updated
fields, deletes what was created, and makes again what was deleted, whether a
built-in tool, a statement, a cascade or a trigger wrote the row.

An undo never overwrites later work: it is refused, or with --skip-changed it
leaves those rows out. It is recorded too, so it can be undone in turn.`,
		Example: `  toolctl undo 12
  toolctl undo 12 --preview
  toolctl undo 5-7 --skip-changed
  toolctl @prod undo 12 --yes --reason='wrong file'`,
		Args: takes(1, -1, "the IDs of runs, as `history` lists them, or a range such as 5-7"),
		RunE: func(command *cobra.Command, args []string) error {
			options.run = strings.Join(args, " ")
			return runUndo(inv.catchSignals(command), inv, options)
		},
	}
	addPreview(command.Flags(), &options.preview, &options.plan)
	command.Flags().BoolVar(&options.skipChanged, "skip-changed", false, "leave out the rows that have changed since, and undo the rest")
	addAllChanges(command.Flags(), inv)
	addVolatile(command.Flags(), &options.volatile)
	addYes(command.Flags(), &options.yes)
	addReason(command.Flags(), &options.reason)
	addFormat(command, &options.format)
	return command
}

func runUndo(ctx context.Context, inv *invocation, options undoOptions) error {
	project, caller, err := inv.openAsCaller()
	if err != nil {
		return err
	}
	tool, err := project.Undo()
	if err != nil {
		return err
	}
	request := runner.Request{Caller: caller, Inputs: map[string]any{"run": options.run}, Preview: options.preview, Plan: options.plan, Reason: options.reason}
	if options.skipChanged {
		request.Inputs["skip_changed"] = true
	}
	request.Waiting, request.Volatile = waitNotice(inv.stderr, inv.stderr.Raw), options.volatile
	request.Abridge = !inv.allChanges
	if !options.yes {
		request.Approve = func(ctx context.Context, proposal *runner.Proposal) error {
			return confirmUndo(ctx, inv, tool, proposal)
		}
	}
	result, err := tool.Run(ctx, request)
	if err == nil {
		printResult(inv, tool, result, runOptions{format: options.format})
	}
	return err
}

// confirmUndo shows the changes first. That also finds a conflict before anyone is asked.
func confirmUndo(ctx context.Context, inv *invocation, tool *runner.Tool, proposal *runner.Proposal) error {
	if !inv.canAsk() {
		return runner.Refuse(runner.ConfirmationRequired, "An undo changes data, and there is no terminal to ask on. "+
			"Pass --preview to see what it would change, or --yes to make it.")
	}
	history, err := inv.history()
	if err != nil {
		return err
	}
	ids, total := proposal.Undoes(), 0
	runs := make([]*runner.Run, len(ids))
	for i, id := range ids {
		if runs[i], err = history.Run(ctx, id); err != nil {
			return err
		}
		total += runs[i].Counts.Total()
	}
	if len(runs) == 1 {
		inv.stderr.Values(runFacts(runs[0]))
	} else {
		printRuns(inv.stderr, runs)
	}
	preview := previewOf(inv, tool, proposal)
	if total <= maxChangesShown {
		inv.stderr.Println("\n" + inv.stderr.Paint(screen.Heading, "The undo would make these changes:"))
		if err := preview(ctx); err != nil {
			return err
		}
		preview = nil
	}
	question := "Undo " + plural.List("run", ids)
	if proposal.Environment != "" {
		question += " in '" + proposal.Environment + "'"
	}
	return askToConfirm(ctx, inv, question+"?", preview)
}
