package cmd

import (
	"context"

	"github.com/spf13/cobra"
)

func newAddCommand(inv *invocation) *cobra.Command {
	var options runOptions
	var bundle string
	command := &cobra.Command{
		Use:        "add <type> [field=value ...]",
		SuggestFor: []string{"insert", "create"},
		Short:      "Create a row",
		Long: `Create a row, and print it as it was stored. A field that is left out gets its
default. Write field@=file for a value from a file, and field:=JSON for JSON.`,
		Example: `  toolctl add customer name=Alan email=alan@example.com
  toolctl add customer name=Alan --field created_entity.id`,
		Args: takes(1, -1, "a type, and then its values"),
	}
	command.Flags().StringVar(&bundle, "bundle", "", "the `ID` of its bundle, in a type that has several")
	completesAs(command, "bundle", "bundle")
	return newShortCommand(inv, command, &options, writeFlags("field"), func(ctx context.Context, args []string) error {
		options.id, options.given["entity_type_id"] = builtin("entity_create"), args[0]
		options.giveText("bundle", bundle)
		if err := options.givePairs("fields", args[1:]); err != nil {
			return err
		}
		return runTool(ctx, inv, options)
	})
}
