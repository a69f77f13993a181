package cmd

import (
	"context"

	"github.com/spf13/cobra"
)

func newCountCommand(inv *invocation) *cobra.Command {
	var options runOptions
	var bundle string
	var where []string
	command := &cobra.Command{
		Use:   "count <type> [condition ...]",
		Short: "Count and total the rows that match, in groups",
		Long: `Count the rows that match, with conditions as for "get". The sum of decimals is
exact. Each of the flags takes several fields, with commas between them.`,
		Example: `  toolctl count customer
  toolctl count invoice paid=false --by country --sum total
  toolctl count invoice --min issued --max issued`,
		Args: takes(1, -1, "a type, and then any conditions"),
	}
	lists := map[string]*[]string{}
	for name, usage := range map[string]string{"by": "group by", "sum": "add up", "avg": "average", "min": "find the least of", "max": "find the greatest of"} {
		lists[name] = command.Flags().StringSlice(name, nil, usage+" these `fields`")
		completesAs(command, name, name)
	}
	addWhere(command.Flags(), &where)
	addBundle(command, &bundle)
	return newShortCommand(inv, command, &options, nil, func(ctx context.Context, args []string) error {
		options.id, options.given["entity_type_id"] = builtin("entity_aggregate"), args[0]
		options.giveText("bundle", bundle)
		for name, fields := range lists {
			options.giveList(name, *fields)
		}
		if err := options.giveConditions(append(args[1:], where...)); err != nil {
			return err
		}
		return runTool(ctx, inv, options)
	})
}
