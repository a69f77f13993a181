package cmd

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"toolctl/definitions"
	"toolctl/loaders/source"
	"toolctl/runner"
)

func newApplyCommand(inv *invocation) *cobra.Command {
	var options runOptions
	command := &cobra.Command{
		Use:   "apply <plan> [secret=value ...]",
		Short: "Make the change that a plan shows, once",
		Long: `Make a plan's call again, in one transaction, and commit only if it changes what
the plan shows. The run is always recorded, and a plan applies once, unless that
run is undone. A plan holds no secret input, so give each again as a pair.`,
		Example: `  toolctl @prod set order --where status=pending status=on_hold --plan fix.plan
  toolctl show fix.plan
  toolctl @prod apply fix.plan
  toolctl @prod apply rotate.plan token@=- --yes --reason='ticket 81'`,
		Args: takes(1, -1, "a file that --plan has written"),
		RunE: func(command *cobra.Command, args []string) error {
			options.pairs = args[1:]
			return runApply(inv.catchSignals(command), inv, args[0], options)
		},
	}
	command.Flags().StringVar(&options.timeout, "timeout", "", "end the call after this `time`, such as 30s")
	addAllChanges(command.Flags(), inv)
	addYes(command.Flags(), &options.yes)
	addReason(command.Flags(), &options.reason)
	addFormat(command, &options.format)
	return command
}

func runApply(ctx context.Context, inv *invocation, path string, options runOptions) error {
	project, err := inv.open()
	if err != nil {
		return err
	}
	plan, err := readPlan(ctx, inv, path)
	if err != nil {
		return err
	}
	defer plan.Close()
	for _, pair := range options.pairs {
		if !isPair(pair) {
			return invalidOption("After the plan, each argument must be name=value.", "To apply several plans, run `"+inv.Name+" apply` once for each.")
		}
	}
	if path == "-" {
		options.stdinTaken = "The plan"
	}
	// The pairs are read as those of a tool whose every input is secret, so that no message quotes one.
	inputs := definitions.Values{}
	for _, pair := range options.pairs {
		inputs = append(inputs, &definitions.Value{Name: pair[:strings.IndexAny(pair, ".@:=")], Secret: true})
	}
	request, err := newRequest(ctx, inv, &runner.Tool{Tool: &definitions.Tool{Inputs: inputs}}, options)
	if err != nil {
		return err
	}
	if request.Approve != nil {
		request.Approve = func(ctx context.Context, proposal *runner.Proposal) error {
			return confirmPlan(ctx, inv, plan, proposal)
		}
	}
	result, err := project.Apply(ctx, plan, request)
	if err == nil && options.format == formatJSON {
		inv.stdout.JSON(runner.Report(result, nil))
	} else if err == nil {
		if definitions.Provider(plan.Tool) != definitions.BuiltinProvider && result.HasOutputs() {
			inv.stdout.Values(result.Shown())
		}
		printMessage(inv, result, options)
	}
	return err
}

func confirmPlan(ctx context.Context, inv *invocation, plan *runner.Plan, proposal *runner.Proposal) error {
	if !inv.canAsk() {
		return runner.Refuse(runner.ConfirmationRequired, "A plan changes data, and there is no terminal to ask on. Pass --yes to apply it.")
	}
	if err := inv.stderr.Plan(plan, &source.DiffLimit{All: inv.allChanges}); err != nil {
		return err
	}
	question := "Apply it"
	if proposal.Environment != "" {
		question += " in '" + proposal.Environment + "'"
	}
	return askToConfirm(ctx, inv, question+"?", nil)
}
