package cmd

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"toolctl/cmd/internal/rows"
	"toolctl/cmd/internal/screen"
	"toolctl/definitions/jsonvalue"
	"toolctl/definitions/suggest"
	"toolctl/runner"
	"toolctl/validation"
)

// defaultRows is how many rows `get` lists, unless it prints them for a file.
const defaultRows = 20

type getOptions struct {
	runOptions
	flags               *pflag.FlagSet
	fields, with, where []string
	sort, bundle        string
	limit, offset       int
}

func newGetCommand(inv *invocation) *cobra.Command {
	command := &cobra.Command{
		Use:        "get <type> [id | condition ...]",
		SuggestFor: []string{"select", "export", "find"},
		Short:      "List the rows that match, or show one",
		Long: `List the rows of a type in the order of their key, or show the one that has an
ID or a lookup such as email:ada@example.com. Every condition must hold:

  field=value       equals; for null, write field:=null
  field.OP=value    OP is ne, lt, lte, gt, gte, contains, starts_with or is_null
  field.in=a        is one of several; repeat it for each`,
		Example: `  toolctl get customer 3
  toolctl get customer email=ada@example.com --with invoice
  toolctl get invoice paid=false total.gt=20 --fields id,total --sort=-total
  toolctl get invoice --format=csv > invoices.csv`,
		Args: takes(1, -1, "a type, and then an ID or any conditions"),
	}
	options := getOptions{flags: command.Flags()}
	options.flags.StringSliceVar(&options.fields, "fields", nil, "show only these `fields`")
	options.flags.StringVar(&options.sort, "sort", "", "sort by this `field`, or by -field for the largest first")
	options.flags.IntVar(&options.limit, "limit", 0, "list `N` rows, or all for 0 (default 20; all for csv and jsonl)")
	options.flags.IntVar(&options.offset, "offset", 0, "skip the first `N` rows")
	options.flags.StringSliceVar(&options.with, "with", nil, "show one row, and those of these `types` that refer to it, or of all")
	addWhere(options.flags, &options.where)
	addBundle(command, &options.bundle)
	completesAs(command, "fields", "fields")
	completesAs(command, "sort", "sort_field")
	completesAs(command, "with", "with")
	return newShortCommand(inv, command, &options.runOptions, []string{"raw"}, func(ctx context.Context, args []string) error {
		return runGet(ctx, inv, &options, args)
	})
}

func runGet(ctx context.Context, inv *invocation, o *getOptions, args []string) error {
	o.given["entity_type_id"] = args[0]
	id, conditions := cutID(args[1:])
	conditions = append(conditions, o.where...)
	if id != nil && len(conditions) > 0 || id != nil && strings.ContainsAny(*id, "<>") {
		return invalidOption("Give one ID, or else conditions.", conditionHint)
	} else if err := o.giveConditions(conditions); err != nil {
		return err
	}
	if id == nil && o.with == nil {
		return getRows(ctx, inv, o)
	}
	for _, name := range []string{"sort", "limit", "offset"} {
		if o.flags.Changed(name) {
			return runner.Refuse(runner.InvalidOption, "--%s is for a list, and does not go with an ID or --with.", name)
		}
	}
	if printsOnlyRows(o.format) || o.fields != nil && o.format == formatJSON {
		return invalidOption("CSV, JSON Lines and JSON with --fields are for a list, and do not go with an ID or --with.", "To list one row, give its key as a condition, such as id=3.")
	}
	if id == nil {
		only, err := findOnly(ctx, inv, o)
		if err != nil {
			return err
		}
		id, o.pairs, o.inputs = &only, nil, nil
	} else {
		o.giveText("bundle", o.bundle)
	}
	o.id, o.given["entity_id"], o.print = builtin("entity_load_by_id"), *id, func(result *runner.Result) error { return printRow(inv, result, o) }
	o.giveList("with", o.with)
	return runTool(ctx, inv, o.runOptions)
}

func getRows(ctx context.Context, inv *invocation, o *getOptions) error {
	if !o.flags.Changed("limit") && !printsOnlyRows(o.format) {
		o.limit = defaultRows
	}
	field, descending := strings.CutPrefix(o.sort, "-")
	o.id, o.given["amount"], o.given["offset"], o.given["sort_order"] = builtin("entity_list"), o.limit, o.offset, "ASC"
	if descending {
		o.given["sort_order"] = "DESC"
	}
	o.giveText("sort_field", field)
	o.giveText("bundle", o.bundle)
	o.giveList("fields", o.fields)
	return runTool(ctx, inv, o.runOptions)
}

// findOnly returns the ID of the one row that the conditions match.
func findOnly(ctx context.Context, inv *invocation, o *getOptions) (id string, err error) {
	list := o.runOptions
	list.id, list.given, list.format, list.field, list.dryRun = builtin("entity_list"), maps.Clone(o.given), formatTable, "", false
	list.given["amount"], list.given["count"], list.given["fields"] = 1, true, []string{}
	list.giveText("bundle", o.bundle)
	tool, err := inv.tool(list.id)
	if err != nil {
		return "", err
	}
	request, err := newRequest(ctx, inv, tool, list)
	if err != nil {
		return "", err
	}
	result, err := tool.Run(ctx, request)
	if err != nil {
		return "", err
	}
	if total := jsonvalue.AsText(result.Outputs["total"]); total != "1" {
		return "", runner.Refuse(runner.InvalidOption, "--with is for one row, and %s match. Give an ID, or conditions that only one row meets.", total)
	}
	found, _ := validation.Lookup(result.Outputs, validation.Path{"results", "0", "_metadata", "id"})
	return jsonvalue.AsText(found), nil
}

// printRow prints an entity's fields, and then a table for each type that refers to it.
func printRow(inv *invocation, result *runner.Result, o *getOptions) error {
	outputs := result.Shown().Map()
	fields := outputs["field_values"].(jsonvalue.Object)
	if o.fields != nil {
		all := fields.Map()
		fields = nil
		for _, name := range o.fields {
			value, has := all[strings.TrimSpace(name)]
			if !has {
				return runner.Refuse(runner.InvalidInput, "--fields: There is no field %s. %s", validation.Brief(name), suggest.Sentence(name, slices.Sorted(maps.Keys(all))))
			}
			fields.Add(name, value)
		}
	}
	if o.format == formatMarkdown {
		printOutline(inv.stdout, fields, o.format)
	} else {
		inv.stdout.Fields(fields)
	}
	related, _ := outputs["related"].(jsonvalue.Object)
	var unrelated []string
	for _, t := range related {
		members := t.Value.(jsonvalue.Object).Map()
		items, total := members["results"].([]any), jsonvalue.AsText(members["total"])
		if len(items) == 0 {
			unrelated = append(unrelated, t.Name)
			continue
		}
		title := t.Name + ": " + total
		if fmt.Sprint(len(items)) != total {
			title = fmt.Sprintf("%s: the first %d of %s", t.Name, len(items), total)
		}
		table := rows.NewTableOrFields(inv.stdout, inv.stderr, "pipe it to less -S")
		if inv.stdout.Println("\n" + inv.stdout.Paint(screen.Heading, title)); o.format == formatMarkdown {
			inv.stdout.Println("")
			table = rows.NewTable(inv.stdout, inv.stderr, true)
		}
		rows.WriteList(table, "", slices.DeleteFunc(rows.ColumnsOf(items, ""), func(name string) bool { return name == "_metadata" }), items)
		table.End()
	}
	if unrelated != nil {
		inv.stdout.Println("")
		inv.stdout.Paragraph("None in " + strings.Join(unrelated, ", ") + ".")
	}
	return nil
}
