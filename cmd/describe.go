package cmd

import (
	"cmp"
	"strings"

	"github.com/spf13/cobra"

	"toolctl/cmd/internal/screen"
	"toolctl/definitions"
	"toolctl/runner"
)

type describeOptions struct {
	id, format string
}

func newDescribeCommand(inv *invocation) *cobra.Command {
	var options describeOptions
	command := &cobra.Command{
		Use:     "describe <id>",
		Aliases: []string{"tool:info", "tinfo"},
		Short:   "Show a tool's inputs, outputs, permission and an example",
		Example: `  toolctl describe entity_create
  toolctl describe greet --json`,
		Args: takes(1, 1, "the ID of one tool"),
		RunE: func(_ *cobra.Command, args []string) error {
			options.id = args[0]
			return runDescribe(inv, options)
		},
	}
	addFormat(command, &options.format, formatMarkdown)
	return command
}

func runDescribe(inv *invocation, options describeOptions) error {
	tool, err := inv.tool(options.id)
	if err != nil {
		return err
	}
	caller, err := inv.caller()
	if err != nil {
		return err
	}
	description, err := tool.Describe(caller)
	switch {
	case err != nil:
		return err
	case options.format == formatJSON:
		inv.stdout.JSON(description.Document())
	case options.format == formatMarkdown:
		printMarkdownDescription(inv.stdout, description)
	default:
		printDescription(inv.stdout, description)
	}
	return nil
}

type fact struct{ name, text string }

func facts(d *runner.Description) []fact {
	operation, permission := string(d.Operation), cmp.Or(d.Permission, "none needed")
	if d.Destructive {
		operation += ", destructive"
	} else if d.NeedsConfirmation {
		operation += ", needs confirmation in this environment"
	}
	if !d.Allowed {
		permission += " (this account lacks it)"
	}
	facts := []fact{{"Operation", operation}, {"Permission", permission}}
	if d.Unmet != "" {
		facts = append(facts, fact{"Unmet", d.Unmet})
	}
	if d.Instead != "" {
		facts = append(facts, fact{"From a shell", "use " + d.Instead + ", which takes an entity's type and ID"})
	}
	if command := shortCommandFor(d.ID); command != "" {
		facts = append(facts, fact{"Short command", command})
	}
	return facts
}

type valueSection struct {
	name   string
	values definitions.Values
}

func valueSections(d *runner.Description) []valueSection {
	return []valueSection{{"Inputs", d.Inputs}, {"Outputs", d.Outputs}}
}

func printDescription(out *screen.Stream, d *runner.Description) {
	title := out.Paint(screen.Heading, d.ID)
	if !strings.HasPrefix(d.Label, cmp.Or(d.Original, d.ID)) {
		title += "  " + screen.Line(d.Label)
	}
	out.Println(title)
	out.Paragraph(d.Description)
	out.Println("")
	for _, fact := range facts(d) {
		out.Paragraph(fact.name + ": " + fact.text)
	}
	for _, section := range valueSections(d) {
		out.Println("\n" + out.Paint(screen.Heading, section.name))
		if len(section.values) == 0 {
			out.Println("  none")
		}
		for name, v := range flattened("", section.values) {
			out.Entry(name, strings.Join(append([]string{typeInWords(v)}, rules(v)...), ", "), v.Description)
		}
	}
	out.Println("\n" + out.Paint(screen.Heading, "Example") + "\n  " + screen.Line(d.Example()))
}

func printMarkdownDescription(out *screen.Stream, d *runner.Description) {
	out.Println("# " + screen.Markdown(d.Label) + "\n\n" + screen.Markdown(d.Description) + "\n\n- ID: `" + d.ID + "`")
	for _, fact := range facts(d) {
		out.Println("- " + fact.name + ": " + screen.Markdown(fact.text))
	}
	for _, section := range valueSections(d) {
		var rows [][]string
		for name, v := range flattened("", section.values) {
			rows = append(rows, []string{screen.Markdown(name), typeInWords(v), screen.Markdown(strings.Join(rules(v), ", ")), screen.Markdown(v.Description)})
		}
		out.Println("\n## " + section.name + "\n")
		if rows == nil {
			out.Println("None.")
		} else {
			out.MarkdownTable([]string{"Name", "Type", "Rules", "Description"}, rows)
		}
	}
	out.Println("\n## Example\n\n" + screen.CodeBlock("sh", d.Example()))
}
