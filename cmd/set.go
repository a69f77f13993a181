package cmd

import (
	"context"

	"github.com/spf13/cobra"
)

func newSetCommand(inv *invocation) *cobra.Command {
	var options targetOptions
	command := &cobra.Command{
		Use:        "set <type> [id] field=value ...",
		SuggestFor: []string{"update", "edit"},
		Short:      "Change one row, or all that match",
		Long: `Change some fields of the row that has an ID, or of every row that meets each
--where. A condition is written as for "get". A change to many rows shows its
preview and asks, and then saves only what it showed.`,
		Example: `  toolctl set customer 3 city=Paris phone:=null
  toolctl set order --where status=pending status=on_hold --expect 3000
  toolctl set product --all discount=0 --preview
  toolctl set event --where region:=null region=eu --chunk 5000 --pause 100ms`,
		Args: takes(1, -1, "a type, an ID or --where, and then the new values"),
	}
	options.addTo(command)
	return newShortCommand(inv, command, &options.runOptions, writeFlags(), func(ctx context.Context, args []string) error {
		id, values := cutID(args[1:])
		if err := options.choose(args[0], id, "entity_update", "entity_update_many"); err != nil {
			return err
		}
		if len(values)+len(options.inputs) == 0 && !options.batch.wanted() {
			return invalidOption("There is nothing to set. Add field=value.", "Each --where takes one condition, and every other pair is a new value.")
		}
		if err := options.givePairs("fields", values); err != nil {
			return err
		}
		return runTool(ctx, inv, options.runOptions)
	})
}
