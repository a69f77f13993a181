package cmd

import (
	"context"
	"os"

	"github.com/spf13/cobra"

	"toolctl/definitions"
	"toolctl/loaders/source"
	"toolctl/runner"
)

func newShowCommand(inv *invocation) *cobra.Command {
	var format string
	command := &cobra.Command{
		Use:   "show <plan>",
		Short: "Print a plan, for someone to review",
		Long: `Print the call that a plan makes, and every row that it changes, with no value
cut short. This reads only the file, or -, so it needs no project or database.`,
		Example: `  toolctl show fix.plan
  toolctl show fix.plan --format=markdown > review.md`,
		Args: takes(1, 1, "one file that --plan has written"),
		RunE: func(command *cobra.Command, args []string) error {
			return runShow(inv.catchSignals(command), inv, args[0], format)
		},
	}
	addFormat(command, &format, formatMarkdown)
	return command
}

func runShow(ctx context.Context, inv *invocation, path, format string) error {
	plan, err := readPlan(ctx, inv, path)
	if err != nil {
		return err
	}
	defer plan.Close()
	switch format {
	case formatJSON:
		inv.stdout.PlanJSON(plan)
		return nil
	case formatMarkdown:
		return inv.stdout.PlanMarkdown(plan)
	}
	return inv.stdout.Plan(plan, &source.DiffLimit{All: true})
}

func readPlan(ctx context.Context, inv *invocation, path string) (*runner.Plan, error) {
	return unlessInterrupted(ctx, func() (*runner.Plan, error) {
		if path == "-" {
			return runner.ReadPlan("Standard input", inv.stdin)
		}
		file, err := os.Open(path)
		if err != nil {
			refusal := runner.Refuse(runner.InvalidOption, "The plan %s cannot be read: %w.", path, definitions.WithoutPath(err))
			refusal.Hint = "A plan is a file that --plan has written. To see a row, use `" + inv.Name + " get`; to see a run, `" + inv.Name + " history`."
			return nil, refusal
		}
		defer file.Close()
		return runner.ReadPlan("The file "+path, file)
	})
}
