package cmd

import (
	"context"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"toolctl/cmd/internal/screen"
	"toolctl/definitions/jsonvalue"
	"toolctl/runner"
	"toolctl/validation"
)

func newTypesCommand(inv *invocation) *cobra.Command {
	var options runOptions
	var bundle string
	command := &cobra.Command{
		Use:        "types [type]",
		SuggestFor: []string{"tables"},
		Short:      "List the entity types, or the fields of one",
		Long: `List the types that the account may view, a line each. With a type, list its
fields with their keys, defaults and references, and what refers to it.`,
		Example: `  toolctl types
  toolctl types customer`,
		Args: takes(0, 1, "at most one type"),
	}
	addBundle(command, &bundle)
	return newShortCommand(inv, command, &options, nil, func(ctx context.Context, args []string) error {
		options.id, options.print = builtin("entity_type_list"), func(result *runner.Result) error { return printTypes(inv, result, options.format) }
		if options.giveText("bundle", bundle); len(args) > 0 {
			options.id, options.given["entity_type_id"] = builtin("entity_field_value_definitions"), args[0]
			options.print = func(result *runner.Result) error { return printFields(inv, result, options.format) }
		}
		err := runTool(ctx, inv, options)
		if err == nil {
			inv.rememberFields(ctx, args...)
		}
		return err
	})
}

func addBundle(command *cobra.Command, bundle *string) {
	command.Flags().StringVar(bundle, "bundle", "", "take only the bundle with this `ID`, in a type that has several")
	completesAs(command, "bundle", "bundle")
}

// rememberFields lets TAB complete the fields of these types or, with none, of all. It does not wait long for a server.
func (inv *invocation) rememberFields(ctx context.Context, ids ...string) {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	project, caller, err := inv.openAsCaller()
	if err != nil {
		return
	}
	if entities, err := project.Entities(caller.Account); err == nil {
		entities.RememberFields(ctx, ids...)
	}
}

func printTypes(inv *invocation, result *runner.Result, format string) error {
	var rows [][]string
	for _, member := range jsonvalue.Sorted(result.Outputs["entity_types"].(map[string]any)) {
		t, access := member.Value.(map[string]any), "read-only"
		if t["writable"] == true {
			access = "writable"
		}
		label := jsonvalue.AsText(t["label"])
		if bundles := slices.Sorted(maps.Keys(t["bundles"].(map[string]any))); !slices.Equal(bundles, []string{member.Name}) {
			label += " (bundles: " + strings.Join(bundles, ", ") + ")"
		}
		rows = append(rows, []string{member.Name, access, label})
	}
	printListing(inv.stdout, format, []string{"TYPE", "ACCESS", "LABEL"}, rows)
	return nil
}

func printFields(inv *invocation, result *runner.Result, format string) error {
	var rows [][]string
	for _, field := range result.Shown()[0].Value.(jsonvalue.Object) {
		definition := field.Value.(map[string]any)
		rows = append(rows, []string{field.Name, jsonvalue.AsText(definition["type"]), strings.Join(fieldNotes(definition), ", ")})
	}
	printListing(inv.stdout, format, []string{"FIELD", "TYPE", "NOTES"}, rows)
	keys, _ := result.Outputs["referenced_by"].([]any)
	rows = nil
	for _, key := range keys {
		var fields []string
		for _, field := range key.(map[string]any)["fields"].([]any) {
			fields = append(fields, jsonvalue.AsText(field))
		}
		rows = append(rows, []string{jsonvalue.AsText(key.(map[string]any)["entity_type"]), strings.Join(fields, ", ")})
	}
	if rows != nil {
		inv.stdout.Println("")
		printListing(inv.stdout, format, []string{"REFERENCED BY", "THROUGH"}, rows)
	}
	return nil
}

func fieldNotes(definition map[string]any) (notes []string) {
	for _, mark := range []string{"key", "unique", "generated", "required"} {
		if definition[mark] == true {
			notes = append(notes, mark)
		}
	}
	add := func(prefix string, path ...string) {
		if value, found := validation.Lookup(definition, path); found {
			notes = append(notes, prefix+jsonvalue.AsText(value))
		}
	}
	add("→ ", "references")
	add("→ ", "references_field")
	if sql, has := definition["default_sql"].(string); has { // less the casts that PostgreSQL adds to text
		notes = append(notes, "default "+regexp.MustCompile(`'::[\w .]+(\)?)$`).ReplaceAllString(sql, "'$1"))
	}
	add("default ", "value_schema", "default")
	if choices, has := validation.Lookup(definition, validation.Path{"value_schema", "enum"}); has {
		notes = append(notes, "one of "+validation.ListChoices(slices.DeleteFunc(slices.Clone(choices.([]any)), func(choice any) bool { return choice == nil })))
	}
	return notes
}

func printListing(out *screen.Stream, format string, heading []string, rows [][]string) {
	if format != formatMarkdown {
		out.Table(heading, rows)
		return
	}
	for _, row := range rows {
		for i, cell := range row {
			row[i] = screen.Markdown(cell)
		}
	}
	out.MarkdownTable(heading, rows)
}
