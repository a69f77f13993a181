package cmd

import (
	"context"

	"github.com/spf13/cobra"
)

func newDeleteCommand(inv *invocation) *cobra.Command {
	var options targetOptions
	command := &cobra.Command{
		Use:        "delete <type> [id]",
		SuggestFor: []string{"remove", "rm"},
		Short:      "Delete one row, or all that match",
		Long: `Delete the row that has an ID, or every row that meets each --where. A condition
is written as for "get". It shows its preview, cascades and all, and asks.`,
		Example: `  toolctl delete invoice 4
  toolctl delete invoice --where total=0 --where issued.lt=2024-01-01
  toolctl delete session --all --yes`,
		Args: takes(1, -1, "a type, and an ID or --where"),
	}
	options.addTo(command)
	return newShortCommand(inv, command, &options.runOptions, writeFlags(), func(ctx context.Context, args []string) error {
		id, rest := cutID(args[1:])
		if len(rest) > 0 {
			return invalidOption("`"+command.CommandPath()+"` takes one ID, or else conditions.", "Put --where before each condition. For several IDs, repeat --where id.in=ID.")
		}
		if err := options.choose(args[0], id, "entity_delete_by_id", "entity_delete_many"); err != nil {
			return err
		}
		return runTool(ctx, inv, options.runOptions)
	})
}
