package cmd

import (
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"toolctl/runner"
)

// targetOptions say which rows `set` or `delete` is for.
type targetOptions struct {
	runOptions
	flags  *pflag.FlagSet
	where  []string
	all    bool
	bundle string
}

func (o *targetOptions) addTo(command *cobra.Command) {
	o.flags = command.Flags()
	addWhere(o.flags, &o.where)
	o.flags.BoolVar(&o.all, "all", false, "take every row")
	addExpect(o.flags)
	addChunks(o.flags)
	addBundle(command, &o.bundle)
}

func addWhere(flags *pflag.FlagSet, conditions *[]string) {
	flags.StringArrayVar(conditions, "where", nil, "take the rows that meet this `condition`; repeat it for more")
}

func addExpect(flags *pflag.FlagSet) {
	flags.Int("expect", 0, "change nothing unless exactly `N` rows match")
}

func (o *runOptions) giveExpect(flags *pflag.FlagSet) {
	if flags.Changed("expect") {
		o.given["expect"], _ = flags.GetInt("expect")
	}
}

// choose picks the tool for one row or that for many.
func (o *targetOptions) choose(entityType string, id *string, one, many string) error {
	o.given["entity_type_id"] = entityType
	if err := o.readChunks(o.flags); err != nil {
		return err
	}
	switch takesMany := o.where != nil || o.all; {
	case id != nil && takesMany:
		return invalidOption("Give an ID, or else --where or --all, not both.", "Put quotes around a condition or a value that holds spaces.")
	case id == nil && !takesMany && !o.batch.wanted():
		return invalidOption("Which rows? Give an ID, --where CONDITION or, for every row, --all.", "Nothing was changed.")
	case !takesMany && (o.flags.Changed("expect") || o.flags.Changed("bundle")):
		return runner.Refuse(runner.InvalidOption, "--expect and --bundle go with --where or --all, and not with an ID.")
	case !takesMany:
		if o.id = builtin(one); id != nil {
			o.given["entity_id"] = *id
		}
		return nil
	}
	if o.id = builtin(many); o.all {
		o.given["all"] = true
	}
	o.giveText("bundle", o.bundle)
	o.giveExpect(o.flags)
	return o.giveConditions(o.where)
}
