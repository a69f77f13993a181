package cmd

import (
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"toolctl/definitions"
	"toolctl/loaders/source"
	"toolctl/runner"
	"toolctl/validation"
)

// A short command only builds a call of a built-in tool, which then goes the way of `run`. This file is what they share.

// newShortCommand gives a command the flags of `run`. Its help lists only those named, besides --format and its own.
func newShortCommand(inv *invocation, command *cobra.Command, options *runOptions, listed []string, run func(context.Context, []string) error) *cobra.Command {
	command.Flags().VisitAll(func(own *pflag.Flag) { listed = append(listed, own.Name) })
	forRows := []string{formatMarkdown, formatCSV, formatJSONL}
	formats := map[string][]string{"types": {formatMarkdown}, "get": forRows, "count": forRows, "sql": forRows}
	addRunFlags(inv, command, options, formats[command.Name()]...)
	command.Flags().VisitAll(func(flag *pflag.Flag) { flag.Hidden = flag.Name != "format" && !slices.Contains(listed, flag.Name) })
	command.RunE = func(command *cobra.Command, args []string) error {
		for _, name := range []string{"bundle", "key"} { // an unset variable must not pass for no such limit
			if flag := command.Flag(name); flag != nil && flag.Changed && strings.Trim(flag.Value.String(), "[]") == "" {
				return runner.Refuse(runner.InvalidOption, "--%s is empty. Give it a value, or leave the flag out.", name)
			}
		}
		options.command, options.given = command.Name(), map[string]any{}
		options.formatGiven = command.Flags().Changed("format") || !options.batch.wanted()
		return inv.rewordError(run(inv.catchSignals(command), args), options)
	}
	return command
}

func isShortCommand(name string) bool {
	return slices.Contains([]string{"types", "get", "count", "add", "set", "delete", "import", "sql"}, name)
}

// writeFlags are those of `run` that matter to a write.
func writeFlags(more ...string) []string {
	return append([]string{"preview", "plan", "all-changes", "yes", "reason"}, more...)
}

func builtin(name string) string { return definitions.BuiltinProvider + ":" + name }

// shortCommandFor returns the command that calls a built-in tool, with its arguments, or "".
func shortCommandFor(id string) string {
	return map[string]string{
		builtin("entity_type_list"):               "types",
		builtin("entity_field_value_definitions"): "types <type>",
		builtin("entity_list"):                    "get <type> [condition ...]",
		builtin("entity_load_by_id"):              "get <type> <id>",
		builtin("entity_aggregate"):               "count <type> [condition ...]",
		builtin("entity_create"):                  "add <type> field=value ...",
		builtin("entity_update"):                  "set <type> <id> field=value ...",
		builtin("entity_update_many"):             "set <type> --where <condition> field=value ...",
		builtin("entity_delete_by_id"):            "delete <type> <id>",
		builtin("entity_delete_many"):             "delete <type> --where <condition>",
		builtin("entity_upsert"):                  "import <type> <file>",
		builtin("sql_query"):                      "sql <statement>",
		builtin("sql_execute"):                    "sql <statement>",
	}[id]
}

// giveList adds an input, if its flag was given.
func (o *runOptions) giveList(input string, items []string) {
	if items != nil {
		trimmed := make([]string, len(items))
		for i, item := range items {
			trimmed[i] = strings.TrimSpace(item)
		}
		o.given[input] = trimmed
	}
}

func (o *runOptions) giveText(input, text string) {
	if text != "" {
		o.given[input] = text
	}
}

// givePairs adds pairs as the members of an input.
func (o *runOptions) givePairs(input string, pairs []string) error {
	for _, pair := range pairs {
		if !isPair(pair) {
			return invalidOption("Each value is written as name=value, and one argument is not.", "Put quotes around a value that holds spaces.")
		}
		o.pairs = append(o.pairs, input+"."+pair)
	}
	return nil
}

const conditionHint = "Write field=value, or field.OP=value, where OP is ne, lt, lte, gt, gte, in, contains, starts_with or is_null."

func (o *runOptions) giveConditions(conditions []string) error {
	for _, condition := range conditions {
		if name, _, _ := strings.Cut(condition, "="); !isPair(condition) || strings.ContainsAny(name, "<>!~") {
			return invalidOption(validation.Brief(condition)+" is no condition.", conditionHint)
		}
		o.pairs = append(o.pairs, conditionInput(condition)+condition)
	}
	return nil
}

// conditionInput returns what stands before a condition to make it a pair of the tool.
func conditionInput(condition string) string {
	name, _, _ := strings.Cut(condition, "=")
	if _, operator := source.CutOperator(strings.TrimRight(name, "@:")); operator != "" {
		return "where."
	}
	return "filter."
}

// cutID parts the arguments after a type. An ID such as url:a?b=c is no pair, as a field's name has no colon.
func cutID(args []string) (id *string, rest []string) {
	if len(args) == 0 {
		return nil, nil
	}
	if name, _, _ := strings.Cut(args[0], "="); !isPair(args[0]) || strings.Contains(strings.TrimRight(name, "@:"), ":") {
		return &args[0], args[1:]
	}
	return nil, args
}
