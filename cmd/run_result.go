package cmd

import (
	"cmp"
	"errors"
	"strconv"
	"strings"
	"syscall"

	"al.essio.dev/pkg/shellescape"

	"toolctl/cmd/internal/rows"
	"toolctl/cmd/internal/screen"
	"toolctl/definitions"
	"toolctl/definitions/jsonvalue"
	"toolctl/definitions/suggest"
	"toolctl/runner"
	"toolctl/runner/handler"
	"toolctl/validation"
)

// printOutputs prints the output that --field names, or else the whole result.
func printOutputs(inv *invocation, tool *runner.Tool, result *runner.Result, options runOptions) error {
	if options.print != nil && options.field == "" && !result.DryRun {
		err := options.print(result)
		if err == nil {
			printMessage(inv, result, options)
		}
		return err
	} else if options.field == "" || result.DryRun {
		printResult(inv, tool, result, options)
		return nil
	}
	if showsDiff(tool, result) {
		inv.status(screen.Plain, result.Message)
		printPlanned(inv, result.Preview)
	}
	return printField(inv, tool, result, options.field)
}

func printResult(inv *invocation, tool *runner.Tool, result *runner.Result, options runOptions) {
	if options.format == formatJSON {
		inv.stdout.JSON(screen.WithAllChanges(runner.Report(result, nil), result.Preview))
		return
	}
	shown := result.Shown()
	if result.DryRun {
		shown = jsonvalue.Object{{Name: "inputs", Value: shown}}
		if result.Command != nil {
			shown.Add("command", shellescape.QuoteCommand(result.Command))
		}
	}
	switch {
	case showsDiff(tool, result):
		printPreview(inv.stdout, tool, result)
	case result.Saved != nil:
		inv.stdout.Print(inv.stdout.Saved(result.Saved))
	case options.command == "" || result.DryRun: // a short command's question has shown its changes
		printOutline(inv.stdout, shown, options.format)
	}
	printMessage(inv, result, options)
}

// printOutline prints named values. In Markdown they are a table of one row.
func printOutline(stream *screen.Stream, values jsonvalue.Object, format string) {
	if format != formatMarkdown || len(values) == 0 {
		stream.Values(values)
		return
	}
	table, items := rows.NewTable(stream, nil, true), []any{values}
	rows.WriteList(table, "", rows.ColumnsOf(items, ""), items)
	table.End()
}

func printMessage(inv *invocation, result *runner.Result, options runOptions) {
	message := result.Message
	if options.command != "" {
		message = inv.reword(options.command, message)
	}
	if !errors.Is(inv.stdout.Err(), syscall.EPIPE) { // if the outputs were lost, this alone says that the tool ran
		inv.status(screen.Success, message)
		printPlanned(inv, result.Preview)
		printRecorded(inv, result.Recorded)
	}
}

// printPlanned says how to go on from a preview, which may be nil, if it has been saved.
func printPlanned(inv *invocation, preview *runner.Preview) {
	if preview != nil && preview.Plan != "" {
		inv.stderr.Println(inv.stderr.Paint(screen.Faint, screen.Line("Wrote the plan. To make the change: "+inv.suggest("apply", preview.Plan))))
	}
}

// printRecorded says how to undo a run, or why that cannot be done.
func printRecorded(inv *invocation, recorded runner.Recorded) {
	if recorded.Undoable {
		inv.stderr.Println(inv.stderr.Paint(screen.Faint, screen.Line("To take it back: "+inv.suggest("undo", recorded.Run))))
	} else if runner.IsWorthSaying(recorded.WhyNot) {
		inv.stderr.Say(screen.Warning, screen.Line("It cannot be undone: "+recorded.WhyNot+"."))
	}
}

// showsDiff reports whether a result is shown as a preview. A tool that does not modify just runs.
func showsDiff(tool *runner.Tool, result *runner.Result) bool {
	return result.Preview != nil && tool.Operation.Modifies()
}

// printPreviewForQuestion prints a preview on standard error, where the question about it follows.
func printPreviewForQuestion(inv *invocation, tool *runner.Tool, result *runner.Result) {
	printPreview(inv.stderr, tool, result)
	inv.status(screen.Plain, result.Message)
}

// printPreview leaves out the outputs of a built-in tool, which only name the entity again, and a count that the diff has.
func printPreview(stream *screen.Stream, tool *runner.Tool, result *runner.Result) {
	stream.Print(stream.Preview(result.Preview))
	if outputs := result.Shown(); len(outputs) > 0 && result.HasOutputs() && definitions.Provider(tool.ID) != definitions.BuiltinProvider {
		stream.Values(jsonvalue.Object{{Name: "outputs", Value: outputs}})
	}
}

// findField returns the definition of what --field names. It refuses one that can name nothing, before the tool has
// done its work.
func findField(tool *runner.Tool, options runOptions) (*definitions.Value, error) {
	if options.format == formatJSON {
		return nil, runner.Refuse(runner.InvalidOption, "Give --field or --json, not both.")
	}
	v := tool.Outputs.AsMap()
	for part := range strings.SplitSeq(options.field, ".") {
		if v.IsEntity() {
			v = validation.Reference()
		}
		_, notIndex := strconv.ParseUint(part, 10, 31)
		var problem string
		switch {
		case v.Items != nil && notIndex == nil:
			v = v.Items
		case v.Items != nil:
			problem = "The items of a list are numbered from 0."
		case v.Properties != nil && v.Properties.Get(part) == nil:
			problem = suggest.Sentence(part, v.Properties.Names())
		case v.Type == definitions.TypeMap || v.Type == definitions.TypeAny:
			v = v.Member(part)
		default:
			problem = "A value of type " + string(v.Type) + " has no parts."
		}
		if problem != "" {
			return nil, runner.Refuse(runner.InvalidOption, "--field: the outputs of tool '%s' have no '%s'. %s", tool.ID, part, problem)
		}
	}
	return v, nil
}

// printField prints one output for a script to capture. An optional output that is absent is an empty line.
func printField(inv *invocation, tool *runner.Tool, result *runner.Result, field string) error {
	var value any = result.Shown()
	v := tool.Outputs.AsMap()
	for part := range strings.SplitSeq(field, ".") {
		declared := v.Properties.Get(part) != nil
		next, found := validation.Lookup(value, validation.Path{part})
		switch {
		case found:
			value, v = next, cmp.Or(v.Items, v.Member(part))
			continue
		case declared || value == nil:
		case tool.Operation.Modifies(): // an error would invite a repeat of what was done
			inv.stderr.Say(screen.Warning, result.Message+" The tool succeeded, but its outputs have no '"+field+"'.")
		default:
			return handler.Fail(handler.Runtime, "Tool '%s' ran, but its outputs have no '%s'. Leave --field out to see them.", tool.ID, field)
		}
		inv.stdout.Println("")
		return nil
	}
	if text, isText := value.(string); isText {
		inv.stdout.Println(text)
	} else {
		inv.stdout.JSON(value)
	}
	return nil
}
