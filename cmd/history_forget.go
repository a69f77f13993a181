package cmd

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"toolctl/cmd/internal/screen"
	"toolctl/definitions/jsonvalue"
	"toolctl/definitions/plural"
	"toolctl/runner"

	"github.com/spf13/cobra"
)

type forgetOptions struct {
	entity, format string
	yes            bool
}

func newForgetCommand(inv *invocation) *cobra.Command {
	var options forgetOptions
	command := &cobra.Command{
		Use:   "forget [run]",
		Short: "Erase the values that a run recorded",
		Long: `Erase the changes, inputs and message of a run from the store, or those of every
run that changed an entity. Who ran what and when is kept. A run that has been
forgotten cannot be undone.`,
		Example: `  toolctl history forget 12
  toolctl history forget --entity=customer:2 --yes`,
		Args: takes(0, 1, "the ID of one run, or --entity"),
		RunE: func(command *cobra.Command, args []string) error {
			if (len(args) == 0) == (options.entity == "") {
				return runner.Refuse(runner.InvalidOption, "Give either the ID of a run, or --entity=TYPE:ID.")
			}
			return runForget(inv.catchSignals(command), inv, args, options)
		},
	}
	command.Flags().StringVar(&options.entity, "entity", "", "every run that changed this `type:id`")
	addYes(command.Flags(), &options.yes)
	addFormat(command, &options.format)
	return command
}

func runForget(ctx context.Context, inv *invocation, args []string, options forgetOptions) error {
	history, err := inv.history()
	if err != nil {
		return err
	}
	runs, err := runsToForget(ctx, history, args, options.entity)
	if err = cmp.Or(history.MayForget(runs), err); err != nil {
		return err
	}
	ids, message := make([]string, len(runs)), "No recorded run matches."
	for i, run := range runs {
		ids[i] = run.ID
	}
	if len(runs) > 0 {
		named := plural.List("run", ids)
		if err := confirmForget(ctx, inv, runs, options.yes); err != nil {
			return err
		} else if err := history.Forget(ctx, runs); err != nil {
			return err
		}
		message = "Erased the values of " + named + "." + copiesLeft(runs, ids)
	}
	if options.format == formatJSON {
		inv.stdout.JSON(jsonvalue.Object{{Name: "success", Value: true}, {Name: "message", Value: message}, {Name: "forgotten", Value: ids}})
	} else {
		inv.status(screen.Success, message)
	}
	return nil
}

// copiesLeft names the runs that hold the same values, because one is the undo of the other.
func copiesLeft(runs []*runner.Run, forgotten []string) string {
	var others []string
	for _, run := range runs {
		for _, id := range append(strings.Split(run.Undoes, ","), run.UndoneBy) {
			if id != "" && !slices.Contains(forgotten, id) {
				others = append(others, id)
			}
		}
	}
	if others == nil {
		return ""
	}
	return " An undo holds the same values as its run, so forget " + plural.List("run", others) + " too."
}

func runsToForget(ctx context.Context, history *runner.History, args []string, entity string) ([]*runner.Run, error) {
	if len(args) > 0 {
		run, err := history.Run(ctx, args[0])
		if err != nil {
			return nil, err
		}
		return []*runner.Run{run}, nil
	}
	var filter runner.HistoryFilter
	if err := filterByEntity(&filter, entity); err != nil {
		return nil, err
	}
	return history.List(ctx, filter)
}

func confirmForget(ctx context.Context, inv *invocation, runs []*runner.Run, yes bool) error {
	if yes {
		return nil
	} else if !inv.canAsk() {
		return runner.Refuse(runner.ConfirmationRequired, "Forgetting cannot be taken back, and there is no terminal to ask on. Pass --yes to go on.")
	}
	printRuns(inv.stderr, runs)
	inv.stderr.Say(screen.Warning, "A run that is forgotten loses all its changes from the history, and cannot be undone.")
	return askToConfirm(ctx, inv, "Forget "+plural.Count(len(runs), "run")+"?", nil)
}
