package cmd

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"toolctl/runner"
	"toolctl/runner/handler"
)

// rewordError puts a tool's error in the terms of the command that was typed. JSON keeps the tool's own, but for its hint.
func (inv *invocation) rewordError(err error, options *runOptions) error {
	failure, ran := err.(*handler.Failure)
	refusal, refused := err.(*runner.Refusal)
	switch {
	case ran && options.format != formatJSON:
		failure.Message = inv.reword(options.command, failure.Message)
	case refused:
		refusal.Hint = cmp.Or(inv.reword(options.command, refusal.Hint), hintFor(refusal, options))
		if options.format != formatJSON {
			refusal.Message, refusal.Violations = inv.rewordRefusal(options.command, refusal, "\n"), nil
		}
	}
	return err
}

func (inv *invocation) rewordRefusal(command string, refusal *runner.Refusal, separator string) string {
	violations := refusal.Violations
	if violations == nil {
		return inv.reword(command, refusal.Message)
	}
	lines := make([]string, len(violations))
	for i, violation := range violations {
		lines[i] = strings.TrimPrefix(typedAs(command, violation.Path)+": ", ": ") + inv.reword(command, violation.Message)
	}
	if len(lines) > 1 && separator == "\n" {
		lines = slices.Insert(lines, 0, "Nothing was done, for these reasons:")
	}
	return strings.Join(lines, separator)
}

// typedAs returns what the command line has for an input, or "" where a message about it needs no subject.
func typedAs(command, path string) string {
	input, member, _ := strings.Cut(path, ".")
	switch input {
	case "entity_type_id", "entity_id", "sql":
		return ""
	case "fields":
		if command == "get" {
			return "--fields"
		}
		return member
	case "filter", "where", "params":
		return member
	case "sort_field":
		return "--sort"
	case "amount":
		return "--limit"
	}
	return "--" + input
}

// reword changes only toolctl's own phrases, as the text may quote a value.
func (inv *invocation) reword(command, text string) string {
	text = strings.NewReplacer(
		"repeat where.", "repeat ", "as in where.", "as in ", "Repeat the pair: where.", "Repeat the pair: ", "=A where.", "=A ",
		"from offset=", "from --offset ", "all=true", "--all", "The batch ", "The file ",
	).Replace(text)
	text = regexp.MustCompile(`Write fields\.(\S+) or fields\.`).ReplaceAllString(text, "Write $1 or ")
	return regexp.MustCompile(`[Tt]ool '`+builtin(`\w+'`)).ReplaceAllLiteralString(text, "`"+inv.Name+" "+command+"`")
}

// hintFor explains a condition that has led into a field with a dot, and a lookup that the type does not have.
func hintFor(refusal *runner.Refusal, options *runOptions) string {
	id, _ := options.given["entity_id"].(string)
	for _, v := range refusal.Violations {
		if strings.HasPrefix(v.Path, "filter.") && slices.ContainsFunc(options.pairs, func(pair string) bool { return strings.HasPrefix(pair, v.Path+".") }) {
			return conditionHint
		} else if v.Path == "entity_id" && strings.Contains(id, ":") && strings.Contains(v.Message, "has the ID") {
			return "To find a row as field:value, name the field under `lookup` in the type's file. Or else give the condition field=value."
		}
	}
	return ""
}
