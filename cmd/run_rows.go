package cmd

import (
	"slices"
	"strings"

	"toolctl/cmd/internal/rows"
	"toolctl/definitions"
	"toolctl/definitions/jsonvalue"
	"toolctl/definitions/plural"
	"toolctl/runner"
	"toolctl/runner/handler"
	"toolctl/validation"
)

// rowOutput is the list among a tool's outputs that is printed as rows, and how.
type rowOutput struct {
	path    validation.Path
	item    *definitions.Value
	printer rows.Printer
}

func printsOnlyRows(format string) bool { return format == formatCSV || format == formatJSONL }

// chooseRows returns nil where the outputs are printed as an outline or as JSON.
func chooseRows(inv *invocation, tool *runner.Tool, options runOptions) (*rowOutput, error) {
	if options.format == formatJSON || options.print != nil && !printsOnlyRows(options.format) || !options.formatGiven && !inv.stdout.IsTerminal() {
		return nil, nil
	}
	field, _ := findField(tool, options) // it has been checked
	lists := slices.DeleteFunc(slices.Clone(tool.Outputs), func(v *definitions.Value) bool { return v.Items == nil })
	out, refusal := &rowOutput{}, ""
	switch {
	case options.field != "" && (field.Items != nil || field.Type == definitions.TypeAny):
		out.path, out.item = strings.Split(options.field, "."), field.Item()
	case options.field != "":
		refusal = "--field=" + options.field + " is of type " + field.TypeName() + ". Name a list."
	case len(lists) == 1:
		out.path, out.item = validation.Path{lists[0].Name}, lists[0].Items
	case len(lists) > 1:
		refusal = "tool '" + tool.ID + "' has several lists. Name one with --field: " + strings.Join(lists.Names(), ", ") + "."
	default:
		refusal = "no output of tool '" + tool.ID + "' is a list. Use --json."
	}
	if refusal != "" && printsOnlyRows(options.format) {
		return nil, runner.Refuse(runner.InvalidOption, "--format=%s prints rows, and %s", options.format, refusal)
	}
	if refusal != "" {
		return nil, nil
	}
	switch options.format {
	case formatCSV:
		out.printer = rows.NewCSV(inv.stdout, inv.stderr, options.raw)
	case formatJSONL:
		out.printer = rows.NewJSONLines(inv.stdout, inv.stderr)
	default:
		out.printer = rows.NewTable(inv.stdout, inv.stderr, options.format == formatMarkdown)
		if options.command != "" && options.format == formatTable {
			out.printer = rows.NewTableOrFields(inv.stdout, inv.stderr, "pipe it to less -S, or add --format=csv")
		}
	}
	return out, nil
}

// stream asks the tool to give the rows to the printer as it reads them.
func (o *rowOutput) stream(options runOptions) *runner.RowStream {
	format := options.format
	if len(o.path) > 1 {
		return nil
	}
	return &runner.RowStream{
		Output: o.path[0], Writer: o.printer, Held: !printsOnlyRows(format),
		Flat: format != formatJSONL, Cells: format == formatCSV, Revisions: format == formatCSV && !options.raw,
		Compact: options.command != "" && !printsOnlyRows(format),
	}
}

// print ends the rows, and prints what else belongs with them in the format.
func (o *rowOutput) print(inv *invocation, tool *runner.Tool, result *runner.Result, options runOptions) error {
	isTable, shown := !printsOnlyRows(options.format), result.Shown()
	if !o.printer.Started() {
		value, _ := validation.Lookup(shown, o.path)
		items, isList := value.([]any)
		columns := o.columns(result, items)
		switch {
		case isTable && (!isList || len(columns) == 0):
			return printOutputs(inv, tool, result, options)
		case !isList && value != nil:
			return handler.Fail(handler.Runtime, "Tool '%s' ran, but its '%s' is no list, so it has no rows. %s", tool.ID, o.path, result.Message)
		}
		if options.format == formatJSONL {
			rows.WriteItems(o.printer, items)
		} else {
			rows.WriteList(o.printer, o.path[len(o.path)-1], columns, items)
		}
	}
	o.printer.End()
	if showsDiff(tool, result) && isTable {
		inv.stdout.Print("\n" + inv.stdout.Preview(result.Preview))
	} else if result.Saved != nil {
		inv.stdout.Print("\n" + inv.stdout.Saved(result.Saved))
	}
	others := slices.DeleteFunc(shown, func(output jsonvalue.Member) bool { return output.Name == o.path[0] })
	if isTable && options.field == "" && options.command == "" && len(others) > 0 {
		inv.stdout.Println("")
		printOutline(inv.stdout, others, options.format)
	}
	printMessage(inv, result, options)
	return nil
}

// columns returns the declared columns, or else those that the tool or the items themselves have.
func (o *rowOutput) columns(result *runner.Result, items []any) []string {
	declared := o.item
	if declared.IsEntity() {
		declared = validation.Reference()
	}
	switch {
	case declared.Properties != nil:
		return declared.Properties.Names()
	case declared.Type != definitions.TypeMap && declared.Type != definitions.TypeAny:
		return o.path[len(o.path)-1:]
	case len(items) == 0:
		return result.Columns(o.path.String())
	}
	return rows.ColumnsOf(items, o.path[len(o.path)-1])
}

// abort prints the whole rows that were read before a failure, and says that they are not all.
func (o *rowOutput) abort(inv *invocation, err error) error {
	count, printed := o.printer.Abort()
	if failure, ran := err.(*handler.Failure); ran && inv.stdout.Err() != nil { // which is reported in its own words
		return handler.Fail(failure.Category, "The output is incomplete.")
	} else if ran && printed {
		failure.Message += " The output is incomplete: it ends after " + plural.Count(count, "row") + "."
		failure.RolledBack = false // the tool does not modify, so there is no need to say so
	}
	return err
}
