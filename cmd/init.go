package cmd

import (
	"cmp"
	"context"
	"embed"
	"errors"
	"io/fs"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"
	"github.com/spf13/cobra"

	"toolctl/cmd/internal/screen"
	"toolctl/definitions"
	"toolctl/definitions/jsonvalue"
	"toolctl/loaders/source"
	"toolctl/runner"
)

//go:embed starter
var starter embed.FS

type initOptions struct {
	format   string
	source   string
	writable bool
}

// starterProject is what init writes, and what to try on it.
type starterProject struct {
	files   []projectFile
	skipped []source.SkippedTable
	next    []string
}

type projectFile struct {
	name, text string
	remark     string
}

func newInitCommand(inv *invocation) *cobra.Command {
	var options initOptions
	command := &cobra.Command{
		Use:   "init",
		Short: "Start a project in this folder",
		Long: `Start a project: its settings, the entity type node, two tools to learn from and
a rule that keeps the store out of git. Files that exist are left as they are.

With --source, the project has an entity type for each table of a database, in
place of the examples, and its history is on. The types are read-only unless you
add --writable. Write a password in the URL as ${VAR}, in single quotes.`,
		Example: `  toolctl init
  toolctl init -C ops
  toolctl init --source shop=sqlite:shop.sqlite --writable
  toolctl init --source 'shop=postgres://app:${PASSWORD}@localhost/shop'`,
		Args: takes(0, 0, "no arguments; to start a project elsewhere, use -C"),
		RunE: func(command *cobra.Command, _ []string) error {
			if options.source == "" && (options.writable || command.Flags().Changed("source")) {
				return runner.Refuse(runner.InvalidOption, "Name the database, as in --source shop=sqlite:shop.sqlite.")
			}
			return runInit(command.Context(), inv, options)
		},
	}
	command.Flags().StringVar(&options.source, "source", "", "start from the tables of a database, given as `NAME=URL`")
	addWritable(command, &options.writable)
	addFormat(command, &options.format)
	return command
}

func runInit(ctx context.Context, inv *invocation, options initOptions) (err error) {
	root := cmp.Or(inv.settings.GetString("project"), ".")
	project := exampleProject()
	if options.source != "" {
		if project, err = sourceProject(ctx, root, options); err != nil {
			return err
		}
	}
	written, kept := []string{}, []string{}
	for _, file := range append(project.files, projectFile{name: ignoreFile}) {
		if file.name == ignoreFile {
			err = ignoreStore(root)
		} else {
			err = createFile(root, file.name, file.text)
		}
		switch {
		case errors.Is(err, fs.ErrExist):
			kept = append(kept, file.name)
		case err != nil:
			return cannotWrite(root, file.name, err)
		default:
			written = append(written, file.name)
			if options.format != formatJSON {
				inv.stdout.Say(screen.Plain, "wrote "+file.name+file.remark)
			}
		}
	}
	if options.source != "" {
		inv.rememberFields(ctx)
	}
	if options.format == formatJSON {
		report := jsonvalue.Object{{Name: "success", Value: true}, {Name: "written", Value: written}, {Name: "kept", Value: kept}}
		if options.source != "" {
			report.Add("skipped", append([]source.SkippedTable{}, project.skipped...))
		}
		inv.stdout.JSON(report)
		return nil
	}
	for _, name := range kept {
		inv.stdout.Println("kept  " + name)
	}
	printSkipped(inv, project.skipped)
	if options.writable && slices.ContainsFunc(kept, func(name string) bool { return strings.HasPrefix(name, "entities/") }) {
		inv.stderr.Say(screen.Plain, writableHint)
	}
	next := slices.Concat([]string{inv.Name}, project.next)
	if root != "." {
		next = append(next, "-C", root)
	}
	inv.stderr.Println("Try: " + screen.Line(shellescape.QuoteCommand(next)))
	return nil
}

func exampleProject() starterProject {
	project := starterProject{next: []string{"run", "greet", "name=Ada"}}
	for _, name := range []string{definitions.SettingsFile, "entities/node.yaml", "tools/greet.yaml", "tools/word_count.yaml"} {
		text, _ := starter.ReadFile("starter/" + name)
		project.files = append(project.files, projectFile{name: name, text: string(text)})
	}
	return project
}
