package program

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"toolctl/definitions"
	"toolctl/definitions/jsonvalue"
	"toolctl/runner/handler"
	"toolctl/runner/internal/job"
	"toolctl/validation"
)

const (
	inputPrefix = "INPUT_"
	useStdin    = "The tool can take it with `stdin: json`."

	// maxStringBytes is what Linux allows one argument or variable, less its closing NUL.
	maxStringBytes = 128<<10 - 1
)

// environment returns a program's variables. Where a name repeats, os/exec keeps the last.
func environment(call *job.Call, dir string) ([]string, validation.Violations) {
	scope := call.Scope
	// A tool that another tool runs must not take that one's inputs for its own. No program gets the history's key.
	env := slices.DeleteFunc(call.Access.Project.Settings.Variables.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return name == definitions.HistoryKeyVariable || strings.HasPrefix(name, inputPrefix) && !slices.Contains(call.Tool.Requires.Env, name)
	})
	env = append(env, "PWD="+dir, "TOOLCTL_ROOT="+call.Root, "TOOLCTL_CALLER_DIR="+call.Dir,
		"TOOLCTL_INVOKER="+call.Invoker, "TOOLCTL_ACCOUNT="+strconv.Itoa(call.UID))

	var violations validation.Violations
	set := func(entry string, blame func() string) {
		if problem := cannotCarry(entry); problem != "" {
			violations = append(violations, validation.Violate(blame(), "The environment cannot carry this value: %s. %s", problem, useStdin)...)
		}
		env = append(env, entry)
	}
	if call.Tool.Program.Stdin != definitions.StdinJSON {
		for _, input := range call.Tool.Inputs {
			text := jsonvalue.AsText(validation.InOrder(input, call.Inputs[input.Name]))
			set(inputPrefix+strings.ToUpper(input.Name)+"="+text, func() string { return input.Name })
		}
	}
	for _, variable := range call.Tool.Program.Env {
		set(variable.Name+"="+scope.Text(variable.Value), func() string {
			return culprit(variable.Value, func(p *definitions.Placeholder) (any, string) { return scope.Value(p), inputPath(p) })
		})
	}
	return env, violations
}

// CheckVariables refuses a program whose own text names a variable of `env` that could not be filled in.
func CheckVariables(variables definitions.Variables, program *definitions.Program) error {
	endsName := func(c rune) bool { return c != '_' && !unicode.IsLetter(c) && !unicode.IsDigit(c) }
	for _, group := range program.Arguments {
		for _, segment := range slices.Concat(group.Arguments...) {
			for name := range strings.FieldsFuncSeq(segment.Text, endsName) {
				isOwn := func(own definitions.Variable) bool { return own.Name == name }
				if unset := variables.Lacks(name); unset != "" && !slices.ContainsFunc(program.Env, isOwn) {
					return fmt.Errorf("The tool uses %s, which `env` in %s builds from the variable %s. That is not set. Export it, or write ${%[3]s:-} if it may be empty.",
						name, definitions.SettingsFile, unset)
				}
			}
		}
	}
	return nil
}

func cannotCarry(text string) string {
	switch {
	case strings.ContainsRune(text, 0):
		return "it holds a NUL character"
	case len(text) > maxStringBytes:
		return "it is over the limit of 128 KiB"
	}
	return ""
}

// culprit returns the path of the value that most likely made a template's text impossible to carry.
func culprit(template definitions.Template, bind binding) string {
	blamed, longest := "", -1
	for _, p := range template.Placeholders() {
		value, path := bind(p)
		text := jsonvalue.AsText(value)
		if strings.ContainsRune(text, 0) {
			return path
		}
		if len(text) > longest {
			blamed, longest = path, len(text)
		}
	}
	return blamed
}

// tooLargeTogether blames the largest input when the system refuses the arguments and variables as a whole.
func tooLargeTogether(call *handler.Call) error {
	blamed, longest := "", -1
	for _, input := range call.Tool.Inputs {
		if size := len(jsonvalue.AsText(call.Inputs[input.Name])); size > longest {
			blamed, longest = input.Name, size
		}
	}
	return validation.Violate(blamed, "Together, the inputs are more than a command line and environment can carry. %s", useStdin)
}
