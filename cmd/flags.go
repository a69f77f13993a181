package cmd

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"toolctl/definitions/suggest"
	"toolctl/runner"
)

// choice is a flag that takes one of a few words.
type choice struct {
	value   *string
	choices []string
}

func (c *choice) String() string { return *c.value }
func (c *choice) Type() string   { return "string" }

func (c *choice) Set(value string) error {
	if !slices.Contains(c.choices, value) {
		return errors.New("Use one of: " + strings.Join(c.choices, ", "))
	}
	*c.value = value
	return nil
}

// addChoice adds a flag whose default is what value holds.
func addChoice(command *cobra.Command, value *string, name, usage string, choices ...string) {
	command.Flags().Var(&choice{value, choices}, name, usage+": "+strings.Join(choices, ", "))
}

// The values of --format.
const (
	formatTable    = "table"
	formatMarkdown = "markdown"
	formatCSV      = "csv"
	formatJSONL    = "jsonl"
	formatJSON     = "json"
)

// addFormat adds --format, with table, json and any others. The global --json sets it too.
func addFormat(command *cobra.Command, format *string, others ...string) {
	*format = formatTable
	addChoice(command, format, "format", "the output's `format`", slices.Concat([]string{formatTable}, others, []string{formatJSON})...)
	command.PreRun = func(*cobra.Command, []string) {
		if shorthand, _ := command.Flags().GetBool("json"); shorthand {
			*format = formatJSON
		}
	}
}

func addPreview(flags *pflag.FlagSet, preview *bool, plan *string) {
	flags.BoolVar(preview, "preview", false, "show what would change, and save nothing")
	flags.Func("plan", "preview it, and write that to this `file`, to apply later", func(path string) error {
		if path == "" || strings.HasPrefix(path, "-") { // an unset variable must not make it a real run
			return errors.New("Give the name of a file")
		}
		*plan = path
		return nil
	})
}

// addAllChanges is for a command that may print a diff.
func addAllChanges(flags *pflag.FlagSet, inv *invocation) {
	flags.BoolVar(&inv.allChanges, "all-changes", false, "show every changed row, not the first 20 of each table")
}

func addVolatile(flags *pflag.FlagSet, fields *[]string) {
	flags.StringSliceVar(fields, "volatile", nil, "let this `table.field` differ from the preview that you saw")
}

func addYes(flags *pflag.FlagSet, yes *bool) {
	flags.BoolVarP(yes, "yes", "y", false, "do not ask for confirmation")
}

func addReason(flags *pflag.FlagSet, reason *string) {
	flags.StringVar(reason, "reason", "", "record this `text` in the history, as the reason")
}

// asksForJSON reads the raw arguments, since an error in one flag must be JSON even if --json comes after it.
func asksForJSON(args []string) bool {
	for i, arg := range args {
		value, hasValue := strings.CutPrefix(arg, "--json=")
		on, _ := strconv.ParseBool(value)
		switch {
		case arg == "--":
			return false
		case arg == "--json", hasValue && on, arg == "--format=json", arg == formatJSON && i > 0 && args[i-1] == "--format":
			return true
		}
	}
	return false
}

// flagError rewords the flag parser's errors. It does not repeat an unknown flag's value, which may be a secret.
func flagError(command *cobra.Command, err error) error {
	message, hint := "A flag is malformed. Write it as --name=value.", "See `"+command.CommandPath()+" --help`."
	if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok {
		name := unknown.GetSpecifiedName()
		message = "Unknown flag --" + name + "."
		var names []string
		command.Flags().VisitAll(func(flag *pflag.Flag) { names = append(names, flag.Name) })
		if unknown.GetSpecifiedShortnames() != "" {
			message = "Unknown flag -" + name + "."
		} else if near := suggest.Nearest(name, names); len(near) > 0 {
			hint = "Did you mean --" + near[0] + "?"
		}
	} else if missing, ok := errors.AsType[*pflag.ValueRequiredError](err); ok {
		message = "--" + missing.GetFlag().Name + " needs a value."
	} else if invalid, ok := errors.AsType[*pflag.InvalidValueError](err); ok {
		message = fmt.Sprintf("--%s cannot be '%s'. %s.", invalid.GetFlag().Name, invalid.GetValue(), allowedBy(invalid))
	}
	return invalidOption(message, hint)
}

// unknownCommand rewords Cobra's error, which has any suggestions in its text.
func unknownCommand(root *cobra.Command, err error) error {
	message, suggestions, _ := strings.Cut(err.Error(), "\n\nDid you mean this?")
	hint := "See `" + root.Name() + " --help`. To run a tool, use `" + root.Name() + " run <id>`."
	if names := strings.Fields(suggestions); len(names) > 0 {
		hint = "Did you mean " + strings.Join(names, " or ") + "?"
	}
	return invalidOption(strings.ToUpper(message[:1])+message[1:]+".", hint)
}

func invalidOption(message, hint string) *runner.Refusal {
	refusal := runner.Refuse(runner.InvalidOption, "%s", message)
	refusal.Hint = hint
	return refusal
}

func allowedBy(invalid *pflag.InvalidValueError) string {
	switch invalid.GetFlag().Value.Type() {
	case "bool":
		return "It takes no value"
	case "int":
		return "Use a whole number"
	}
	return invalid.Unwrap().Error()
}

// takes checks the number of a command's arguments. A negative maxArgs is no limit.
func takes(minArgs, maxArgs int, what string) cobra.PositionalArgs {
	return func(command *cobra.Command, args []string) error {
		if len(args) >= minArgs && (maxArgs < 0 || len(args) <= maxArgs) {
			return nil
		}
		return invalidOption("`"+command.CommandPath()+"` takes "+what+".", "Usage: "+command.UseLine())
	}
}
