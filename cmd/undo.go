package cmd

import (
	"context"

	"github.com/spf13/cobra"

	"toolctl/cmd/internal/screen"
	"toolctl/runner"
)

// maxChangesShown is how many changes an undo shows before it asks. It offers to show more.
const maxChangesShown = 1000

type undoOptions struct {
	run, format, reason string
	preview, yes        bool
}

func newUndoCommand(inv *invocation) *cobra.Command {
	var options undoOptions
	command := &cobra.Command{
		Use:   "undo <run>",
		Short: "Take back a recorded run",
		Long: `Take back what a recorded run changed, in one transaction. It restores updated
fields, deletes what was created, and makes again what was deleted.

An undo is exact, or it is refused. It never overwrites later work. It is
recorded too, so it can be undone in turn.`,
		Example: `  toolctl undo 12
  toolctl undo 12 --preview
  toolctl @prod undo 12 --yes --reason='wrong file'`,
		Args: takes(1, 1, "the ID of a run, as `history` lists them"),
		RunE: func(command *cobra.Command, args []string) error {
			options.run = args[0]
			return runUndo(inv.catchSignals(command), inv, options)
		},
	}
	addPreview(command.Flags(), &options.preview)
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
	request := runner.Request{Caller: caller, Inputs: map[string]any{"run": options.run}, Preview: options.preview, Reason: options.reason}
	request.Waiting = waitNotice(inv.stderr, inv.stderr.Raw)
	if !options.yes {
		request.Approve = func(ctx context.Context, proposal *runner.Proposal) error {
			return confirmUndo(ctx, inv, tool, proposal, caller.Account, options.run)
		}
	}
	result, err := tool.Run(ctx, request)
	if err == nil {
		printResult(inv, tool, result, options.format)
	}
	return err
}

// confirmUndo shows the changes first. That also finds a conflict before anyone is asked.
func confirmUndo(ctx context.Context, inv *invocation, tool *runner.Tool, proposal *runner.Proposal, as runner.Account, id string) error {
	if !inv.canAsk() {
		return runner.Refuse(runner.ConfirmationRequired, "An undo changes data, and there is no terminal to ask on. "+
			"Pass --preview to see what it would change, or --yes to make it.")
	}
	history, err := inv.project.History(as)
	if err != nil {
		return err
	}
	run, err := history.Run(ctx, id)
	if err != nil {
		return err
	}
	inv.stderr.Values(runFacts(run))
	preview := previewOf(inv, tool, proposal)
	if run.Counts.Total() <= maxChangesShown {
		inv.stderr.Println("\n" + inv.stderr.Paint(screen.Heading, "The undo would make these changes:"))
		if err := preview(ctx); err != nil {
			return err
		}
		preview = nil
	}
	question := "Undo run " + run.ID
	if run.Environment != "" {
		question += " in '" + run.Environment + "'"
	}
	return askToConfirm(ctx, inv, question+"?", preview)
}
